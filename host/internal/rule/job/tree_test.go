package job_test

import (
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

func TestADelegationThatWouldWaitOnItselfIsFound(t *testing.T) {
	const person session.ID = 0
	at := func(s session.ID, id, parent job.ID) job.Job {
		return job.Job{ID: id, Session: s, Parent: parent, Ending: job.Ending{Status: job.Running}}
	}
	cancelled := at(2, "b", "")
	cancelled.Status, cancelled.Delivery.Interrupt = job.Cancelled, true
	// In each case job a delegates.
	for name, c := range map[string]struct {
		active []job.Job
		to     session.ID
		want   bool
	}{
		"its own session":           {[]job.Job{at(1, "a", "")}, 1, true},
		"a free session":            {[]job.Job{at(1, "a", "")}, 2, false},
		"a busy session":            {[]job.Job{at(1, "a", ""), at(2, "b", "")}, 2, false},
		"behind its own child":      {[]job.Job{at(1, "a", ""), at(2, "b", "a")}, 2, false},
		"behind its sibling":        {[]job.Job{at(3, "p", ""), at(1, "a", "p"), at(2, "b", "p")}, 2, false},
		"its parent's session":      {[]job.Job{at(2, "p", ""), at(1, "a", "p")}, 2, true},
		"its grandparent's session": {[]job.Job{at(3, "g", ""), at(2, "p", "g"), at(1, "a", "p")}, 3, true},
		"behind its queued parent":  {[]job.Job{at(2, "b", ""), at(2, "p", ""), at(1, "a", "p")}, 2, true},
		"two that swap work":        {[]job.Job{at(1, "a", ""), at(2, "b", ""), at(1, "c", "b")}, 2, true},
		"a ring of three": {
			[]job.Job{at(1, "a", ""), at(2, "b", ""), at(3, "c", ""), at(3, "d", "b"), at(1, "e", "c")}, 2, true,
		},
		"a waiter further back": {
			[]job.Job{at(2, "b", ""), at(3, "c", "b"), at(3, "p", ""), at(1, "a", "p")}, 2, false,
		},
		"a cancelled job":            {[]job.Job{at(1, "a", ""), cancelled, at(1, "c", "b")}, 2, false},
		"the person, who has a job":  {[]job.Job{at(person, "p", ""), at(1, "a", "p")}, person, false},
		"through the person's child": {[]job.Job{at(2, "b", ""), at(person, "p", "b"), at(1, "a", "p")}, 2, true},
		"a circle of others":         {[]job.Job{at(1, "a", ""), at(2, "b", ""), at(2, "c", "b")}, 2, false},
	} {
		if got := job.WaitsOnItself(c.active, "a", c.to); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
