package job

import (
	"fmt"
	"time"
)

// tickLost keeps a queued job waiting while its session has lost its agent, since a resume brings that back.
func (c *Change) tickLost(f Facts) (Ending, bool) {
	if c.Delivery.Hindrance != Lost {
		c.unpause()
		// The time that it waited before, or that the machine was off, is no time in which to resume.
		c.Delivery.Hindrance, c.Clocks.NextSince = Lost, time.Time{}
		c.Notify(fmt.Sprintf("waiting: the agent of %s has exited; `mam resume %[1]s` reopens it", c.To))
	}
	if c.Clocks.NextSince.IsZero() {
		c.Clocks.NextSince = c.Now.Wall
	}
	if c.Now.Wall.Sub(c.Clocks.NextSince) < c.Terms.Queue || f.Watched < min(c.Terms.Queue, firstLook) {
		return Ending{}, false
	}
	detail := fmt.Sprintf("the agent of %s has exited, and was not resumed within %s", c.To, c.Terms.Queue)
	return Because(TargetNotFound, detail), true
}
