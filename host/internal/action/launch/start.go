package launch

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// start runs the agent of a session that this process has marked as starting.
// The pane is recorded before the agent is handed to it, so no crash leaves an agent that mam does not know.
func (l *Launcher) start(
	ctx context.Context, s session.Session, server mux.Server, resume bool,
) (session.Session, error) {
	if err := l.ensureWorktree(ctx, s); err != nil {
		return s, err
	}
	s = AsConfigured(l.Config, s)
	order, plan, err := l.plan(ctx, s, resume)
	if err != nil {
		return s, err
	}
	if err := mailbox.Prepare(s.Spec.Folder); err != nil {
		return s, fmt.Errorf("prepare the folder for jobs: %w", err)
	}
	s.Run = session.Run{Server: server, Keys: plan.Keys}
	if s.Resumed {
		s.Run.Resumer = s.Owner
	}
	s.Run.Dir, err = keeper.NewDir(l.Registry.Dir())
	if err != nil {
		return s, err
	}
	agent, err := l.Panes.Adapter(ctx, s)
	if err != nil {
		return s, err
	}
	s.Run.Mam = l.reporter(agent)
	if l.hooks(agent) {
		signals := spool.In(s.Run.Dir)
		order.Environ = append(order.Environ, spool.Variable+"="+string(signals))
		if err := signals.Make(); err != nil {
			return s, err
		}
	}
	m := pane.Mux(s)
	starting, cancel := context.WithTimeout(ctx, max(l.Config.StartTimeout, mux.LeastStart))
	defer cancel()
	if err := m.Start(starting, keeper.ServerEnviron(l.Caller)); err != nil {
		return s, err
	}
	s.Run.Pane, err = m.Open(starting, mux.Spec{
		Group: filepath.Base(s.Workspace), Label: string(s.Name), Folder: s.Spec.Folder,
		Argv: []string{l.Mam, proc.KeeperCommand, s.Run.Dir},
	})
	if err != nil {
		return s, err
	}
	own, err := proc.Find(s.Run.Pane.PID)
	if err != nil {
		return s, fmt.Errorf("the new pane closed at once: %w", err)
	}
	s.Run.Keeper = own.ID
	if _, err := l.advance(ctx, s, func(*session.Session) {}); err != nil {
		return s, err
	}
	s.Run.Agent, err = keeper.Hand(ctx, s.Run.Dir, s.Run.Keeper, order)
	if err != nil {
		return s, err
	}
	return l.advance(ctx, s, func(now *session.Session) {
		if !resume {
			now.Follow(sdk.Discovery{ID: plan.Conversation, Origin: sdk.OriginHere}, time.Now().UTC())
		}
		now.Become(session.Running, "", time.Now().UTC())
	})
}

// advance stores a starting session's run, unless someone has stopped the session meanwhile.
func (l *Launcher) advance(
	ctx context.Context, s session.Session, change func(*session.Session),
) (session.Session, error) {
	changed, err := l.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		if now.Status != session.Starting || now.Owner != s.Owner {
			return errors.New("it was stopped while it was starting")
		}
		now.Run, now.Spec.Options = s.Run, s.Spec.Options
		change(now)
		return nil
	})
	if err != nil {
		return s, err
	}
	return changed, nil
}

func (l *Launcher) plan(ctx context.Context, s session.Session, resume bool) (keeper.Order, sdk.LaunchPlan, error) {
	agent, err := l.Panes.Adapter(ctx, s)
	if err != nil {
		return keeper.Order{}, sdk.LaunchPlan{}, err
	}
	// The entry's variables may hold keys, so they are read afresh and never stored.
	caller := l.Config.Agent(s.Spec.Agent).Over(l.Caller)
	command, err := pane.Command(agent, s.Spec.Command, caller)
	if err != nil {
		return keeper.Order{}, sdk.LaunchPlan{}, err
	}
	req := l.launchRequest(s, resume)
	req.MamCommand = text.Quote(l.reporter(agent))
	if l.hooks(agent) {
		req.Hook = spool.Hook(l.Mam)
	}
	plan, err := l.planWithTools(ctx, agent.Launch, req, caller)
	if err != nil {
		return keeper.Order{}, sdk.LaunchPlan{}, err
	}
	restored := adapter.Restore(agent.Description, caller, s.Spec.Vars)
	environ := keeper.AgentEnviron(restored, l.Plugins.Markers(ctx), plan.Env)
	return keeper.Order{
		Session: string(s.Name), Folder: s.Spec.Folder,
		Argv:       append(command, plan.Args...),
		Environ:    append(environ, config.SessionVariable+"="+string(s.Name)),
		Conditions: proc.Inherited(),
	}, plan, nil
}

func (l *Launcher) hooks(agent *adapter.Agent) bool {
	return l.Config.Hooks && agent.Description.Can(sdk.CanSignal)
}

// reporter returns the program that an agent's briefs name.
func (l *Launcher) reporter(agent *adapter.Agent) string {
	if !agent.Description.Can(sdk.ReportsApart) {
		return l.Mam
	}
	apart := filepath.Join(filepath.Dir(l.Mam), sdk.Reporter)
	if _, err := exec.LookPath(apart); err != nil {
		return l.Mam
	}
	return apart
}

func (l *Launcher) launchRequest(s session.Session, resume bool) sdk.LaunchRequest {
	return sdk.LaunchRequest{
		Session: string(s.Name), Folder: s.Spec.Folder, Mailboxes: filepath.Join(s.Spec.Folder, job.Mailboxes),
		Conversation: s.Conversation().ID, Resume: resume,
		Permissions: s.Spec.Permissions, Model: s.Spec.Model, Args: s.Spec.Args,
		Mam: l.Mam,
	}
}
