package clean

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/backlog"
)

// spentSession is one of the backlog's that goes, with the purge that has to come first, if any.
type spentSession struct {
	session.Session
	purge *purge.Report
}

const whyUnasked = "only --conversations erases a conversation, and mam finds it by its session"

// surveySessions leaves out the user's own, which `mam stop` removes.
func (s *survey) surveySessions(ctx context.Context) error {
	for _, agent := range s.allAgents {
		if !backlog.Owns(s.Registry.Dir(), agent) {
			continue
		}
		concerned, why := !s.named.some(), ""
		switch id, _, _ := strings.Cut(string(agent.Name), "-"); {
		case !agent.OfBacklog():
		case id == backlog.StepSessions:
			why = when(slices.ContainsFunc(s.steps, func(m registry.Mirror) bool {
				return m.Step.Session == agent.Name
			}), whyOpen)
		default:
			concerned, why = s.ofTask(id)
		}
		if concerned {
			s.surveySession(ctx, agent, cmp.Or(why, when(!agent.Finished(), whyOpen), s.tooNew(agent.Changed)))
		}
	}
	return context.Cause(ctx)
}

func (s *survey) surveySession(ctx context.Context, agent session.Session, why string) {
	spent := spentSession{Session: agent}
	var bytes int64
	switch talked := len(agent.Conversations)+len(agent.Typed) > 0; {
	case why != "" || !talked:
	case !s.request.Conversations:
		why = whyUnasked
	case s.usedSince(ctx, agent):
		why = "the conversation has been used since its session ended: `mam conversation purge ID` erases one"
	default:
		report, kept, err := s.Purger.PlanSession(ctx, agent)
		if err := cmp.Or(err, leftOver(agent, report, kept)); err != nil {
			why = err.Error()
		}
		for _, item := range report.Planned {
			bytes += item.Bytes
		}
		spent.purge = &report
	}
	items := fate{s.note(Session, string(agent.Name), s.sizes.Sessions[agent.ID], why)}
	// The size of them all goes with the newest.
	for _, c := range slices.Backward(agent.Conversations) {
		items, bytes = append(items, s.note(Conversation, string(c.ID), bytes, why)), 0
	}
	if why == "" {
		s.sessions = append(s.sessions, doomed[spentSession]{items, spent})
	}
}

// usedSince reports whether someone has gone on with a session's conversation, by the agent's own means.
func (s *survey) usedSince(ctx context.Context, agent session.Session) bool {
	query := purge.Query{Agent: agent.Spec.Agent, Folder: agent.Spec.Folder}
	if _, asked := s.listings[query]; !asked {
		s.listings[query], _ = s.Purger.List(ctx, query) // the purge names an agent that cannot be asked
	}
	return slices.ContainsFunc(s.listings[query], func(c purge.Listed) bool {
		// An agent may write as it exits.
		return c.Session == agent.Name && c.Updated.After(agent.Changed.Add(time.Minute))
	})
}

// leftOver fails if a purge leaves anything to which the session is the way.
func leftOver(s session.Session, report purge.Report, kept []purge.Kept) error {
	const way = "`mam stop %s --purge-conversation --dry-run` says more, and `mam stop %[1]s --forget` accepts that"
	switch {
	case len(report.Residue) > 0:
		return fmt.Errorf("a purge leaves something: %s. %s", report.Residue[0].Reason, fmt.Sprintf(way, s.Name))
	case len(kept) > 0:
		return fmt.Errorf("a purge keeps %s: %s. %s", kept[0].ID, kept[0].Reason, fmt.Sprintf(way, s.Name))
	}
	return nil
}

func (c Cleaner) removeSession(ctx context.Context, s spentSession) error {
	if s.purge != nil {
		report, kept, err := c.Purger.EraseSession(ctx, s.Session, s.purge)
		if err := errors.Join(err, leftOver(s.Session, report, kept)); err != nil {
			return err
		}
	}
	return c.Purger.Forget(ctx, s.Session)
}
