package loop

import (
	"time"

	"mam.local/mam/host/internal/ground/text"
)

// A task's work can outlast its agents and its base. Neither spends a round.

// Suspend forgets the open steps' jobs, which have been called off. The steps are asked again.
func (l *Loop) Suspend() {
	for i, s := range l.Steps {
		if !s.Done && s.Job != "" {
			l.Steps[i].Job, l.Steps[i].Resumed = "", true
		}
	}
}

// Relief is set on a step that was taken from an earlier agent.
type Relief struct {
	// Handover says what happened to that one.
	Handover string `json:"handover,omitempty"`
	// Replaced counts the agents that have crashed at the step, or the like. It is asked again no sooner than
	// NotBefore, and of the Shunned agent only if no other is free.
	Replaced  int       `json:"replaced,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	Shunned   string    `json:"shunned,omitempty"`
}

// Relieve gives up on the job of step i, and asks the step again.
func (l *Loop) Relieve(i int, r Relief) {
	again := l.Steps[i].again()
	again.Retry, again.Relief = l.Steps[i].Retry, r
	l.Steps[i].Done, l.Steps[i].Failure = true, r.Handover
	l.Steps = append(l.Steps, again)
}

// Carried is work that has been merged onto a later base.
type Carried struct {
	Base      string
	Conflicts []string
	// Failure is set if there are none and the validation has failed on the result, with what it printed.
	Failure, Output string
}

// Carry begins a round on a later base, in which all is validated and reviewed again.
func (l *Loop) Carry(c Carried) {
	ended := l.present()
	ended.Failure, ended.Output = c.Failure, c.Output
	l.Rounds, l.Refrozen = append(l.Rounds, Round{}), 0
	l.MaxRounds++
	l.Status, l.Base, l.Conflicts, l.Since = Running, c.Base, c.Conflicts, l.Round()
	switch {
	case len(c.Conflicts) > 0:
		l.Rounds[l.Round()-2].Failure = "it conflicts with later work in " + text.Some(c.Conflicts)
		l.ask(Resolve, l.Team.Creator)
	case c.Failure != "":
		l.ask(Repair, l.Team.Creator)
	default:
		l.Phase = Freezing
	}
}
