package loop

import "mam.local/mam/host/internal/ground/text"

// A task's work can outlast its agents and its base. Neither spends a round.

// Suspend forgets the open steps' jobs, which have been called off. The steps are asked again.
func (l *Loop) Suspend() {
	for i, s := range l.Steps {
		if !s.Done && s.Job != "" {
			l.Steps[i].Job, l.Steps[i].Resumed = "", true
		}
	}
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
