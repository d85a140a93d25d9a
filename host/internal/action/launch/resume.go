package launch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Resumption is what a resume found to do.
type Resumption string

// The outcomes of a resume.
const (
	Reopened       Resumption = "reopened"
	AlreadyRunning Resumption = "already_running"
	// NeverUsed is a session whose conversation never had a message, so that there was nothing to reopen.
	NeverUsed Resumption = "never_used"
)

var errRunning = errors.New("already running")

// ContendedError refuses a session to which another command has got first.
type ContendedError struct{ error }

// Resume reopens a session's conversation with the same agent home and arguments, or refuses.
func (l *Launcher) Resume(ctx context.Context, s session.Session) (session.Session, Resumption, error) {
	before := s
	s, err := l.markStarting(ctx, s)
	if errors.Is(err, errRunning) {
		return s, AlreadyRunning, nil
	}
	if err != nil {
		return s, "", err
	}
	s, how, err := l.reopen(ctx, s)
	if err != nil {
		status := session.Exited
		if before.Status == session.Stopped {
			status = session.Stopped
		}
		return s, "", errors.Join(fmt.Errorf("resume %s: %w", s.Name, err), l.retire(ctx, s, status, before.Reason))
	}
	s, err = l.Await(ctx, s, l.Config.StartTimeout, false)
	return s, how, err
}

func (l *Launcher) markStarting(ctx context.Context, s session.Session) (session.Session, error) {
	self, err := proc.Self()
	if err != nil {
		return s, err
	}
	return l.Registry.ChangeSession(ctx, s.ID, func(tx *registry.Tx, now *session.Session) error {
		if err := tx.Unfenced(ctx, registry.SessionFence(now.Workspace, now.Name)); err != nil {
			return err
		}
		switch alive := now.Run.Agent.Life() != proc.Gone; {
		case now.Owner.Life() != proc.Gone:
			const busy = "%s is %s in another mam command (pid %d): try again when that has finished"
			return ContendedError{fmt.Errorf(busy, now.Name, now.Status, now.Owner.PID)}
		case now.Status == session.Stopped && now.Reason == session.CheckoutReturned:
			return fmt.Errorf("%s worked for the backlog, in a checkout that other tasks use now, so it stays closed: "+
				"`mam task show ID` has its reports", now.Name)
		case alive && now.Status == session.Running:
			return errRunning
		case alive:
			const halfStopped = "the agent of %s still runs (pid %d): finish stopping it with `mam stop %[1]s`"
			return fmt.Errorf(halfStopped, now.Name, now.Run.Agent.PID)
		}
		now.Become(session.Starting, "", time.Now().UTC())
		now.Owner, now.Resumed = self, true
		return tx.LapseReset(ctx, now.ID)
	})
}

func (l *Launcher) reopen(ctx context.Context, s session.Session) (session.Session, Resumption, error) {
	server, err := ChooseServer(l.Config, s.Run.Server.Kind, l.Caller)
	if err != nil {
		return s, "", err
	}
	// The agent may have left proof that it went on in a conversation that mam has not recorded.
	s, err = l.Panes.Pin(ctx, s)
	if err != nil {
		return s, "", err
	}
	if err := l.clear(ctx, s); err != nil {
		return s, "", err
	}
	s, how, err := l.checkConversation(ctx, s)
	if err != nil {
		return s, "", err
	}
	s, err = l.start(ctx, s, server, how == Reopened)
	return s, how, err
}

func (l *Launcher) checkConversation(ctx context.Context, s session.Session) (session.Session, Resumption, error) {
	c := s.Conversation()
	unused := !c.Stored && (!l.tookAJob(ctx, s) && !s.Adopted || len(s.Conversations) > 1)
	if c.ID == "" {
		if unused {
			return s, NeverUsed, nil
		}
		return s, "", errors.New("mam could never prove which conversation it held, and will not guess: " +
			"create a new session")
	}
	agent, err := l.Panes.Adapter(ctx, s)
	if err != nil {
		return s, "", err
	}
	// The session is recorded as starting by now.
	// A purge that comes later sees that, and one that came earlier has its fence up.
	if err := l.Panes.Free(ctx, agent, c.ID, s.ID); err != nil {
		return s, "", err
	}
	found, err := agent.Verify(ctx, sdk.VerifyRequest{ID: c.ID, Folder: s.Spec.Folder})
	if !agent.Description.SeesRecords() {
		found.Exists = !unused
	}
	switch {
	case err != nil:
		return s, "", err
	case !found.Exists && !unused:
		return s, "", fmt.Errorf("its conversation %s is no longer stored, "+
			"and mam will not open a blank one in its place: create a new session", c.ID)
	}
	if !found.Exists {
		return s, NeverUsed, nil
	}
	s, err = l.Panes.Record(ctx, s, sdk.Discovery{ID: c.ID, Stored: true})
	return s, Reopened, err
}

// tookAJob reports whether a line that mam typed may have reached the agent's conversation.
func (l *Launcher) tookAJob(ctx context.Context, s session.Session) bool {
	return slices.ContainsFunc(s.Typed, func(line session.TypedLine) bool {
		j, err := l.Registry.Job(ctx, job.ID(line.Job))
		return err != nil || j.Delivery.Taken
	})
}
