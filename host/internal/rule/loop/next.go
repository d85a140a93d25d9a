package loop

import (
	"fmt"
	"slices"

	"mam.local/mam/host/internal/rule/session"
)

// Begin starts the first round.
func (l *Loop) Begin() {
	l.Status, l.Rounds = Running, []Round{{}}
	if l.Plan {
		l.ask(Plan, l.planner())
	} else {
		l.ask(Implement, l.Team.Creator)
	}
}

// planner is the creator itself when the team has no other.
func (l Loop) planner() session.Name {
	if l.Team.Planner == "" {
		return l.Team.Creator
	}
	return l.Team.Planner
}

func (l *Loop) ask(kind Kind, to session.Name) {
	l.Phase, l.Steps = Stepping, append(l.Steps, Step{Kind: kind, To: to, Round: l.Round()})
}

// Pause stops the loop until a person resumes it. Jobs that are under way go on, and count afterwards.
func (l *Loop) Pause(reason string) {
	if l.Status == Running {
		l.Status, l.Reason = Paused, reason
	}
}

// Finish takes in how the job of step i came out, and decides what follows.
func (l *Loop) Finish(i int, o Outcome) {
	s := &l.Steps[i]
	s.Done, s.Failure = true, o.Failure
	again := s.again()
	if o.Failure != "" {
		// A step with no result spends no round.
		again.Retry = !s.Retry && !o.Withdrawn
		if !again.Retry {
			l.Pause(fmt.Sprintf("the %s by %s gave no result (job %s): %s", s.Kind, s.To, s.Job, o.Failure))
		}
		l.Steps = append(l.Steps, again)
		return
	}
	s.Reading = Read(o.Report)
	if !s.Kind.Judges() {
		s.Reading.Verdict = ""
		l.after(*s)
		return
	}
	if s.Reading.Verdict == "" {
		if s.Kind == AskVerdict {
			l.Pause(fmt.Sprintf("%s gave no verdict, also when asked for one (job %s)", s.To, s.Job))
			again.Kind = reviewKind(s.Disputed)
		} else {
			again.Kind = AskVerdict
		}
		l.Steps = append(l.Steps, again)
		return
	}
	review, reviewed := l.last(func(r Step) bool { return r.To == s.To && r.Kind.Judges() && r.Kind != AskVerdict })
	if reviewed && s.Kind == AskVerdict {
		s.Reading.Replan = s.Reading.Replan || review.Reading.Replan
		s.Reading.Accepts = s.Reading.Accepts || review.Reading.Accepts
	}
	l.review()
}

func (s Step) again() Step {
	return Step{Kind: s.Kind, To: s.To, Round: s.Round, Tree: s.Tree, Disputed: s.Disputed}
}

func reviewKind(disputed bool) Kind {
	if disputed {
		return Reconsider
	}
	return Review
}

// after decides what follows a step that is no review.
func (l *Loop) after(s Step) {
	switch s.Kind {
	case Plan, Revise:
		if l.TalksLeft > 0 {
			l.TalksLeft--
			l.ask(Challenge, l.Team.Creator)
		} else {
			l.ask(Implement, l.Team.Creator)
		}
	case Challenge:
		if s.Reading.Accepts {
			l.ask(Implement, l.Team.Creator)
		} else {
			l.ask(Revise, l.planner())
		}
	case Replan:
		l.ask(Fix, l.Team.Creator)
	case Arbitrate:
		l.ask(Comply, l.Team.Creator)
	default:
		l.Phase = Freezing
	}
}

// review asks each reviewer that has no verdict on this round, once the work is validated, and concludes
// the round when all have one.
func (l *Loop) review() {
	if l.gateIsDue() && l.Phase != Stepping {
		l.Phase = Gating
		return
	}
	round, waiting := l.Round(), false
	for _, reviewer := range l.Team.Reviewers {
		if _, ok := l.VerdictOf(reviewer, round); ok {
			continue
		}
		waiting = true
		if !slices.ContainsFunc(l.Steps, func(s Step) bool { return !s.Done && s.To == reviewer }) {
			disputed := l.disputes(reviewer)
			l.Steps = append(l.Steps, Step{
				Kind: reviewKind(disputed), To: reviewer, Round: round, Tree: l.Rounds[round-1].Tree,
				Disputed: disputed,
			})
		}
	}
	l.Phase = Stepping
	switch {
	case waiting:
	case len(l.objections(round)) == 0:
		l.Phase = Confirming
	default:
		l.nextRound()
	}
}

// disputes reports whether the creator's last answer to this reviewer's findings was a rebuttal that
// is still to be considered.
func (l Loop) disputes(reviewer session.Name) bool {
	fix, ok := l.lastOf(Fix, Comply)
	if !ok || fix.Kind != Fix || !fix.Reading.RebutsReviewer(reviewer, l.Team.Reviewers) {
		return false
	}
	verdict, ok := l.last(func(s Step) bool { return s.To == reviewer && s.Reading.Verdict != "" })
	return ok && verdict.Round < fix.Round && verdict.Reading.Verdict == NotPass
}

// nextRound follows a round that did not pass, or ends the loop if that was the last.
func (l *Loop) nextRound() {
	ended := l.Rounds[l.Round()-1]
	objections := l.objections(l.Round())
	if l.Round() >= l.MaxRounds {
		l.Status, l.Reason = NotPassed, fmt.Sprintf("round %d, the last, did not pass", l.Round())
		if ended.Failure != "" {
			l.Reason += ": " + ended.Failure
		}
		return
	}
	l.Rounds, l.Refrozen = append(l.Rounds, Round{}), 0
	upheld := slices.DeleteFunc(slices.Clone(objections), func(s Step) bool { return !s.Disputed || s.Reading.Accepts })
	plannerIsParty := l.planner() == l.Team.Creator ||
		slices.ContainsFunc(upheld, func(s Step) bool { return s.To == l.Team.Planner })
	switch {
	case ended.Tree == "":
		l.ask(Repair, l.Team.Creator)
	case ended.Failure != "":
		l.Phase = Freezing
	case len(upheld) > 0 && !plannerIsParty:
		l.ask(Arbitrate, l.Team.Planner)
	case len(upheld) > 0:
		l.Phase = AwaitingRuling
		const deadlock = "%s and %s still disagree, and there is no planner to rule between them"
		l.Pause(fmt.Sprintf(deadlock, l.Team.Creator, upheld[0].To))
	case slices.ContainsFunc(objections, func(s Step) bool { return s.Reading.Replan }):
		l.ask(Replan, l.planner())
	default:
		l.ask(Fix, l.Team.Creator)
	}
}
