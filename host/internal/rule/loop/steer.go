package loop

import (
	"errors"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/rule/session"
)

// Resumption is what a person changes when resuming a loop. Zero fields change nothing.
type Resumption struct {
	Reviewers []session.Name
	MaxRounds int
	Ruling    string
	// AsIs, if set, is the checkout as the person has accepted it.
	AsIs *Anchor
}

// Resume sets a loop going again. It drops the jobs of reviewers who are no longer wanted.
func (l *Loop) Resume(r Resumption) error {
	rounds := l.MaxRounds
	if r.MaxRounds > 0 {
		rounds = r.MaxRounds
	}
	switch {
	case l.Status == Passed || l.Status == Cancelled:
		return fmt.Errorf("%s is %s, and cannot be resumed", l.ID, l.Status)
	case l.Status == NotPassed && rounds <= l.Round():
		return fmt.Errorf("%s has spent its rounds: give it more with --max-loop %d", l.ID, l.Round()+1)
	case rounds < l.Round():
		return fmt.Errorf("%s is in round %d already", l.ID, l.Round())
	case l.Phase == AwaitingRuling && r.Ruling == "":
		return errors.New(`the loop waits for your ruling: give it with --ruling "..."`)
	case l.Phase != AwaitingRuling && r.Ruling != "":
		return errors.New("the loop waits for no ruling")
	case r.AsIs != nil && (l.Status != Paused || l.Phase != Freezing):
		return errors.New("--as-is answers a pause at which the work could not be frozen, and the loop is at none")
	}
	if r.AsIs != nil {
		l.Start = *r.AsIs
		if l.Idle {
			l.Found = ""
		}
	}
	spent := l.Status == NotPassed
	l.Status, l.Reason, l.MaxRounds = Running, "", rounds
	if len(r.Reviewers) > 0 {
		l.Team.Reviewers = r.Reviewers
		l.Steps = slices.DeleteFunc(l.Steps, func(s Step) bool {
			drop := !s.Done && s.Kind.Judges() && !slices.Contains(r.Reviewers, s.To)
			if drop && s.Job != "" {
				l.Dropped = append(l.Dropped, s.Job)
			}
			return drop
		})
	}
	switch round := l.Rounds[l.Round()-1]; {
	case r.Ruling != "":
		l.Rulings = append(l.Rulings, r.Ruling)
		l.ask(Comply, l.Team.Creator)
	case round.Tree != "" && round.Failure == "":
		l.review()
	case spent:
		l.nextRound()
	}
	return nil
}

// Cancel ends a loop for good.
func (l *Loop) Cancel(reason string) error {
	if !l.Open() {
		return fmt.Errorf("%s has already ended: it is %s", l.ID, l.Status)
	}
	l.Status, l.Reason = Cancelled, reason
	for _, s := range l.Steps {
		if !s.Done && s.Job != "" {
			l.Dropped = append(l.Dropped, s.Job)
		}
	}
	return nil
}
