package job_test

import (
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
)

func TestAJobWhoseDispatchKeepsBreakingTheLinkEndsWithinItsBudget(t *testing.T) {
	c := pending()
	c.Route, c.Terms.Budget, c.Terms.Queue = job.ToRemote, 50*time.Second, 50*time.Second
	c.Contact(job.Progression{Worker: "one that has answered", Stamp: 1})
	for spent := 5 * time.Second; spent <= c.Terms.Budget; spent += 5 * time.Second {
		c.Link("no answer")
		pass(c, 5*time.Second)
		c.Link("")
		ending, due := c.Tick(job.Facts{Life: proc.Alive, Watched: time.Hour})
		if due != (spent == c.Terms.Budget) || due && ending.Label != job.WallClockTimeout {
			t.Fatalf("after %s: %+v, due: %v", spent, ending, due)
		}
	}
}
