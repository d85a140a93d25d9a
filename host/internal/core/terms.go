package core

import (
	"cmp"

	"mam.local/mam/host/internal/job"
)

// Terms fills in the limits that a caller left at zero. Every job's are resolved here.
func (c *Core) Terms(asked job.Terms) job.Terms {
	budget := cmp.Or(asked.Budget, c.Config.JobTimeout)
	return job.Terms{
		Budget: budget,
		Idle:   cmp.Or(asked.Idle, c.Config.IdleTimeout),
		Queue:  cmp.Or(asked.Queue, budget),
		Grace:  c.Config.WaitGrace,
	}
}
