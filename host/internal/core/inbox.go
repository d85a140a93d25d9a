package core

import (
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow/answer"
)

// Inbox returns what lists and answers needs for this caller. It needs Connect.
func (c *Core) Inbox() answer.Inbox {
	return answer.Inbox{
		Registry: c.Registry, Jobs: c.Jobs, Sessions: c.Sessions, Panes: c.Console, Loops: c.Loops, Backlog: c.Backlog,
		Terms: c.Terms(job.Terms{}),
	}
}
