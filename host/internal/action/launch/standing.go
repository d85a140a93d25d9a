package launch

import (
	"context"
	"errors"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Standing is a session's record beside what the world shows.
type Standing struct {
	Session session.Session
	// Look is empty for a session that is recorded as having no process.
	Look  session.Look
	Drift session.Drift
	// Queue holds the session's open jobs, in order.
	Queue []job.Job
	found sdk.Discovery
}

// Lost reports whether a session's agent has ended without being asked to. It needs no multiplexer.
func Lost(s session.Session) bool {
	live := s.Status == session.Running || s.Status == session.Starting
	return s.Status == session.Exited || live && s.Run.Agent.Life() == proc.Gone && s.Owner.Life() == proc.Gone
}

// LookAtAll compares sessions with the world, and records nothing.
func (l *Launcher) LookAtAll(ctx context.Context, workspace string) ([]Standing, error) {
	sessions, err := l.Registry.Sessions(ctx, workspace)
	if err != nil {
		return nil, err
	}
	return l.LookAt(ctx, workspace, sessions)
}

// LookAt is [Launcher.LookAtAll] for some of a workspace's sessions.
func (l *Launcher) LookAt(ctx context.Context, workspace string, sessions []session.Session) ([]Standing, error) {
	jobs, err := l.Registry.Jobs(ctx, workspace, 0)
	if err != nil {
		return nil, err
	}
	queues := map[session.ID][]job.Job{}
	for _, j := range jobs {
		if j.Open() {
			queues[j.Session] = append(queues[j.Session], j)
		}
	}
	standings := make([]Standing, len(sessions))
	var live []session.Session
	var places []*Standing
	for i, s := range sessions {
		standings[i] = Standing{Session: s, Queue: queues[s.ID]}
		switch {
		case s.Finished() && s.OfBacklog(): // it cannot be resumed, so nothing that it has lost matters
		case s.AtRest() && folderMissing(s):
			standings[i].Drift = session.FolderMissing
		case s.AtRest():
			standings[i].Drift = l.missing(ctx, s)
		case s.Status == session.Starting && s.Owner.Life() != proc.Gone:
			standings[i].Look.State = sdk.StateStarting
		case s.Run.Pane.ID == "":
			standings[i].Drift = session.PaneGone
		default:
			live, places = append(live, s), append(places, &standings[i])
		}
	}
	if len(live) == 0 {
		return standings, nil
	}
	looks, findings := l.Panes.LookAtAll(ctx, live)
	for i, place := range places {
		place.Look, place.found = looks[i], findings[i].Discovery
		place.Drift = drift(live[i], looks[i], findings[i].Discovery)
	}
	return standings, nil
}

func drift(s session.Session, look session.Look, found sdk.Discovery) session.Drift {
	recorded := s.Conversation()
	switch {
	case look.Drift == "" && folderMissing(s):
		return session.FolderMissing
	case look.Drift != "" || found.ID == "" || recorded.ID == "":
		return look.Drift
	case !strings.EqualFold(string(found.ID), string(recorded.ID)):
		return session.ConversationChanged
	case recorded.Stored && !found.Stored:
		return session.ConversationMissing
	}
	return ""
}

// missing checks that a resting session could still be resumed.
func (l *Launcher) missing(ctx context.Context, s session.Session) session.Drift {
	if c := s.Conversation(); c.Stored {
		if agent, err := l.Panes.Adapter(ctx, s); err == nil && agent.Description.SeesRecords() {
			if found, err := agent.Verify(ctx, sdk.VerifyRequest{ID: c.ID}); err == nil && !found.Exists {
				return session.ConversationMissing
			}
		}
	}
	return ""
}

// Follow records the conversations that [Launcher.LookAtAll] found.
func (l *Launcher) Follow(ctx context.Context, standings []Standing) error {
	var errs []error
	for i := range standings {
		var err error
		standings[i].Session, err = l.Panes.Record(ctx, standings[i].Session, standings[i].found)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Reconcile records the drift that [Launcher.LookAtAll] found. It ends no process, and a
// session that could not be seen has no drift, so nothing is concluded of it.
func (l *Launcher) Reconcile(ctx context.Context, standings []Standing) error {
	errs := []error{l.Follow(ctx, standings)}
	for i, st := range standings {
		s := st.Session
		known := st.Drift == "" || st.Drift == session.ConversationChanged || s.Reason == string(st.Drift)
		if known || s.Finished() || s.Owner.Life() != proc.Gone {
			continue
		}
		changed, err := l.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
			switch {
			case now.Status != s.Status || now.Owner != s.Owner || now.Run.Agent != s.Run.Agent:
			case !s.AtRest() && s.Run.Agent.Life() == proc.Gone:
				now.Become(session.Exited, string(st.Drift), time.Now().UTC())
			default:
				now.Reason = string(st.Drift)
			}
			return nil
		})
		errs = append(errs, err)
		if err == nil {
			standings[i].Session = changed
		}
	}
	return errors.Join(errs...)
}
