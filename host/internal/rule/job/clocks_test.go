package job_test

import (
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
)

func acknowledged() *job.Change {
	c := running()
	c.Hear(job.Event{Kind: job.Started})
	return c
}

func TestEachClockRunsOutOnTime(t *testing.T) {
	with := func(c *job.Change, h job.Hindrance, fault string) *job.Change {
		c.Delivery.Hindrance, c.MailboxFault = h, fault
		return c
	}
	for name, c := range map[string]struct {
		job   *job.Change
		life  proc.Life
		after time.Duration
		label job.Label
	}{
		"queue":        {pending(), proc.Alive, 10 * time.Minute, job.SessionBusy},
		"dialog":       {with(pending(), job.Dialog, ""), proc.Alive, 10 * time.Minute, job.AgentBlocked},
		"budget":       {acknowledged(), proc.Alive, time.Hour, job.WallClockTimeout},
		"life unknown": {acknowledged(), proc.Unknown, time.Hour, job.WallClockTimeout},
		"never taken":  {running(), proc.Alive, 2 * time.Minute, job.DeadlineTimeout},
		"stopped":      {acknowledged(), proc.Stopped, 2 * time.Minute, job.DeadlineTimeout},
		"no mailbox":   {with(acknowledged(), "", "gone"), proc.Alive, 2 * time.Minute, job.DeadlineTimeout},
	} {
		// The machine sleeps, or its clock is set back, and neither counts.
		for _, skip := range []time.Duration{0, 8 * time.Hour, -8 * time.Hour} {
			j, facts := *c.job, job.Facts{Life: c.life, Watched: 24 * time.Hour}
			j.Tick(facts)
			j.Now.Wall = j.Now.Wall.Add(skip)
			pass(&j, c.after-1)
			if e, due := j.Tick(facts); due || j.Due().Sub(j.Now.Wall) != 1 {
				t.Errorf("%s, skip %s: early: %+v, due at %s", name, skip, e, j.Due())
			}
			pass(&j, 1)
			if e, due := j.Tick(facts); !due || e.Label != c.label {
				t.Errorf("%s, skip %s: %+v", name, skip, e)
			}
		}
	}
}

func TestDeathEndsAJobAtOnce(t *testing.T) {
	for _, c := range []struct {
		job    *job.Change
		facts  job.Facts
		status job.Status
		label  job.Label
	}{
		{pending(), job.Facts{Life: proc.Alive, Closed: "stopped"}, job.Cancelled, job.TargetNotFound},
		{running(), job.Facts{Life: proc.Gone}, job.Error, job.AgentExited},
		{running(), job.Facts{Life: proc.Gone, Closed: "stopped"}, job.Cancelled, ""},
	} {
		if e, due := c.job.Tick(c.facts); !due || e.Status != c.status || e.Label != c.label {
			t.Errorf("%s with %+v: %+v", c.job.Status, c.facts, e)
		}
	}
}

func TestTimeWithNoSupervisorCountsOnlyAgainstTheBudget(t *testing.T) {
	for _, c := range []*job.Change{pending(), running()} {
		facts := job.Facts{Life: proc.Alive, Watched: time.Second}
		c.Tick(facts)
		pass(c, 30*time.Minute)
		if e, due := c.Tick(facts); due {
			t.Errorf("%s: %+v", c.Status, e)
		}
		pass(c, 30*time.Minute)
		if _, due := c.Tick(facts); due != (c.Status == job.Running) {
			t.Errorf("%s after an hour: due %v", c.Status, due)
		}
	}
}

func TestOverdueAllowsTheGraceAndASleep(t *testing.T) {
	c := running()
	pass(c, time.Hour+time.Minute)
	c.Now.Wall = c.Now.Wall.Add(8 * time.Hour)
	if c.Overdue(c.Now) {
		t.Error("overdue within the grace")
	}
	pass(c, 1)
	if !c.Overdue(c.Now) {
		t.Error("not overdue after the grace")
	}
}

func TestTheTimeThatAMachineWasOffIsNoTimeInWhichToResume(t *testing.T) {
	c, lost := pending(), job.Facts{Life: proc.Gone, Watched: time.Hour}
	c.Tick(job.Facts{Life: proc.Alive})
	for _, boot := range []string{"second", "third"} {
		c.Now.Wall, c.Now.Boot = c.Now.Wall.Add(100*c.Terms.Queue), boot
		c.Wake()
		if e, due := c.Tick(lost); due {
			t.Fatalf("at the %s boot: %+v", boot, e)
		}
	}
	pass(c, c.Terms.Queue)
	if e, _ := c.Tick(lost); e.Label != job.TargetNotFound || len(c.Notices) != 1 {
		t.Errorf("%+v, after %d notices", e, len(c.Notices))
	}
}
