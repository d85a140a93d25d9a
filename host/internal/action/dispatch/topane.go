package dispatch

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Panes is what the route to a pane needs of [pane.Console].
type Panes interface {
	Look(ctx context.Context, s session.Session) session.Look
	Send(ctx context.Context, s session.Session, last session.Look, key sdk.Stroke, fits func(session.Look) bool) error
	ClearOwnLine(ctx context.Context, s session.Session, last session.Look) error
	Interrupt(ctx context.Context, s session.Session, last session.Look) error
	Halt(ctx context.Context, s session.Session, last session.Look) error
	Label(ctx context.Context, s session.Session)
	Pin(ctx context.Context, s session.Session) (session.Session, error)
	Usage(ctx context.Context, s session.Session) (sdk.Usage, error)
	Denials(ctx context.Context, s session.Session) ([]sdk.Denial, error)
}

// toPane is the route to a session's agent: it types a pointer to the brief, and watches the screen.
type toPane struct {
	jobs     *Dispatcher
	registry *registry.Registry
	panes    Panes
	log      hclog.Logger
}

func (toPane) Address(ctx context.Context, v registry.View, req Request, j *job.Job) error {
	if err := v.Unfenced(ctx, registry.SessionFence(req.Workspace, req.To)); err != nil {
		return err
	}
	s, err := v.SessionNamed(ctx, req.Workspace, req.To)
	if err != nil {
		return err
	}
	switch {
	case lost(s) && !req.Owner.IsZero(): // the owner was admitted earlier, and its step waits like any queued job
	case lost(s):
		return fmt.Errorf("the agent of %s has exited: `mam resume %[1]s` reopens it", s.Name)
	case closed(s) != "":
		return fmt.Errorf("%s: `mam resume %s` reopens it", closed(s), s.Name)
	}
	j.Session, j.To, j.Agent, j.Folder = s.ID, s.Name, s.Spec.Agent, s.Spec.Folder
	j.Unattended = s.Spec.Permissions.Unattended()
	j.OfTask = s.OfBacklog() && (req.Owner.Kind == job.OfLoop || req.Lease.Held())
	return nil
}

func (r toPane) Submit(ctx context.Context, req Request) (job.Job, error) {
	return r.jobs.SubmitHere(ctx, req)
}

func (r toPane) Presence(ctx context.Context, j job.Job) (Presence, error) {
	s, err := r.session(ctx, j)
	switch {
	case j.Stage() == job.Working:
		return Presence{Life: j.Process.Life(), Closed: closed(s), Mam: s.Run.Mam}, err
	case s.Status == session.Exited:
		return Presence{Life: proc.Gone}, err
	}
	return Presence{Life: life(s), Closed: closed(s)}, err
}

// session reads a job's session. One that was removed reads as stopped.
func (r toPane) session(ctx context.Context, j job.Job) (session.Session, error) {
	s, err := r.registry.Session(ctx, j.Session)
	if errors.Is(err, registry.ErrNotFound) {
		return session.Session{Name: j.To, Status: session.Stopped}, nil
	}
	return s, err
}

// closed says why a session takes no jobs, if it does not.
func closed(s session.Session) string {
	switch s.Status {
	case session.Stopping, session.Stopped:
		return fmt.Sprintf("session %s was stopped", s.Name)
	case session.Exited:
		return fmt.Sprintf("the agent of %s has exited", s.Name)
	default:
		return ""
	}
}

// lost reports whether a session's agent has ended though nobody stopped it, and is not being started again.
func lost(s session.Session) bool {
	return s.Status == session.Exited || closed(s) == "" && life(s) == proc.Gone
}

// held reports whether a job has to wait for its session to be resumed, or for a resume to finish.
func held(j job.Job, s session.Session) bool {
	return j.Status == job.Pending && (j.Delivery.Hindrance == job.Lost || s.Run.Resumer.Life() != proc.Gone || lost(s))
}

// life is that of the process that a session's next job depends on.
func life(s session.Session) proc.Life {
	if s.Status == session.Starting {
		return s.Owner.Life()
	}
	return s.Run.Agent.Life()
}
