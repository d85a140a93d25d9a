package task

import (
	"cmp"
	"fmt"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/sdk"
)

// Mishap is a reason to take a step from its agent. None is the work's fault, so none spends a round.
type Mishap struct {
	// What says what has happened, after the agent's name.
	What string `json:"what"`
	// Outage is set if the account is at fault, so that a fresh agent on it would fare no better.
	Outage account.Outage `json:"outage,omitzero"`
	// Counts is set if the mishap is one of the few that a step may have. Outages are bounded by their waits.
	Counts bool `json:"counts,omitempty"`
	// Passing is set if the agent should soon go on by itself. It then keeps the step, unless another is free.
	Passing bool `json:"passing,omitempty"`
}

// SatOut reports whether an agent keeps a step although another is free. A short limit that the work itself brings on
// would otherwise send the step back and forth, and each agent would begin again.
func (m Mishap) SatOut(step loop.Step) bool {
	return m.Passing && m.Counts && m.Outage.Cause == account.Limit && step.Replaced > 0
}

// MaxReplacements is how often one step is given to a fresh agent after a mishap that counts.
const MaxReplacements = 5

const (
	// ownRetries is how long an agent that retries by itself is left to it.
	ownRetries = time.Minute
	// shortLimit is the longest limit that is sat out in the same conversation.
	shortLimit = 10 * time.Minute
)

// Relieve has step i of the task's loop asked of a fresh agent. The first comes at once, and later ones after a wait
// that doubles, and of another agent if there is one. If the step has had too many, the task fails.
func (t *Task) Relieve(l *loop.Loop, i int, m Mishap, now time.Time) {
	step := l.Steps[i]
	r := loop.Relief{Handover: text.Line(step.Agent+" "+m.What, 300), Replaced: step.Replaced}
	if m.Counts {
		r.Replaced++
	}
	if m.Passing { // its account may be back before the next agent is chosen
		r.Shunned = step.Agent
	}
	if m.Counts && r.Replaced > 1 {
		r.NotBefore, r.Shunned = now.Add(time.Second<<(r.Replaced-1)), step.Agent
	}
	l.Relieve(i, r)
	if r.Replaced > MaxReplacements {
		t.Fail(fmt.Sprintf("its %s has lost %d agents, the last because %s", step.Kind, r.Replaced, r.Handover))
	}
}

// Diagnose returns what has befallen the job of a step, if anything has. lost says that its agent has gone, and that
// nobody had stopped it.
func Diagnose(j job.Job, lost bool, now time.Time) (Mishap, bool) {
	switch {
	case j.Status == job.Completed, j.Stage() == job.Finishing, j.By == job.ByAgent, j.By == job.ByCancel && !lost:
		return Mishap{}, false
	case j.Trouble.ContextFull:
		return Mishap{What: "has filled its context", Counts: true}, true
	}
	if m, ok := diagnoseAccount(j, now); ok {
		m.Outage.Detail, m.Outage.Since = j.Trouble.Detail, cmp.Or(m.Outage.Since, now)
		m.What, m.Passing = m.Outage.Words(), m.Passing && j.Open() && !lost
		return m, true
	}
	switch {
	case lost && j.Status != job.Running, j.Label == job.AgentExited:
		return Mishap{What: "has crashed (" + cmp.Or(j.Detail, "before it had the brief") + ")", Counts: true}, true
	case j.OutOfTime(), j.Label == job.SessionBusy:
		return Mishap{What: "hangs (" + j.Detail + ")", Counts: true}, true
	case j.Open() && j.Watch.Episode == stall.Idle && j.Watch.Told:
		return Mishap{What: "hangs (it is idle, and has not reported)", Counts: true}, true
	}
	return Mishap{}, false
}

func diagnoseAccount(j job.Job, now time.Time) (Mishap, bool) {
	// An error that comes back each time the agent has got to work is about the task, and no wait would end it.
	trouble, worked := j.Trouble, !j.Acknowledged.IsZero()
	givenUp := trouble.TurnEnded || !j.Open() || now.Sub(trouble.Since) >= ownRetries
	switch left := j.Pause.Until.Sub(now); {
	case j.Paused():
		o := limitOf(j)
		long := o.Stated && left > shortLimit
		return Mishap{Outage: o, Counts: worked && !long, Passing: o.Stated && !long}, givenUp || left >= ownRetries
	case trouble.State == sdk.StateNeedsLogin:
		return Mishap{Outage: account.Outage{Cause: account.Login}, Counts: worked}, true
	case trouble.State == sdk.StateAPIError:
		passing := j.Watch.Retries <= stall.MaxRetries
		return Mishap{Outage: account.Outage{Cause: account.Down}, Counts: worked, Passing: passing}, givenUp
	}
	return Mishap{}, false
}

// limitOf returns the limit at which a job is paused. A reset that had passed when it was named says nothing.
func limitOf(j job.Job) account.Outage {
	o := account.Outage{Cause: account.Limit, Since: j.Pause.Since, Stated: j.Pause.Until.After(j.Pause.Since)}
	if o.Stated {
		o.Until = j.Pause.Until
	}
	return o
}
