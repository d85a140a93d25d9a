package cli

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
)

// answerWait is how long a person who has attached gets to deal with an agent's first dialogs.
const answerWait = 15 * time.Minute

// usher takes a person to the pane of an agent that has stopped at a dialog, and back.
type usher struct {
	out      *printer
	streams  Streams
	environ  []string
	sessions *launch.Launcher
}

func (f *factory) usher(sessions *launch.Launcher) usher {
	return usher{out: f.out, streams: f.streams, environ: f.environ, sessions: sessions}
}

// pastDialogs offers the pane if err says that the agent waits at a dialog, and then carries on.
func (u usher) pastDialogs(ctx context.Context, s session.Session, err error) (session.Session, error) {
	waiting, ok := errors.AsType[*launch.NotReadyError](err)
	if !ok || !waiting.NeedsPerson() || !u.streams.canAsk() {
		return s, err
	}
	command, attachErr := attachment(ctx, s, u.environ)
	if attachErr != nil {
		return s, errors.Join(err, attachErr)
	}
	u.out.say("%s is asking: %s", s.Name, text.Line(waiting.Look.Detail, 400))
	u.out.say("You can answer in its pane, and mam brings you back once the agent is ready. To leave sooner, press %s.",
		command.Leave)
	if !confirm(ctx, u.streams, "Attach now?", true) {
		return s, err
	}
	detach, attachErr := u.visit(ctx, s, command)
	if attachErr != nil {
		return s, errors.Join(err, attachErr)
	}
	defer detach()
	return u.sessions.Await(ctx, s, answerWait, true)
}

// visit attaches until the returned function is called, or the person detaches.
func (u usher) visit(ctx context.Context, s session.Session, command mux.Command) (detach func(), err error) {
	restore, err := u.streams.Terminal.Save()
	if err != nil {
		return nil, err
	}
	visiting, leave := context.WithCancel(ctx)
	client := exec.CommandContext(visiting, command.Argv[0], command.Argv[1:]...)
	client.Env = command.Environ
	client.Stdin = u.streams.In
	// Standard output may be a pipe that is waiting for the result.
	client.Stdout = u.streams.Err
	client.Stderr = u.streams.Err
	client.Cancel = func() error { return client.Process.Signal(syscall.SIGTERM) }
	client.WaitDelay = 2 * time.Second
	if err := client.Start(); err != nil {
		leave()
		return nil, err
	}
	left := make(chan struct{})
	go func() {
		defer close(left)
		_ = client.Wait() // how the client ended says nothing about the agent
		restore()
		if visiting.Err() == nil && command.Back == nil && s.Run.Agent.Life() != proc.Gone {
			u.out.say("Waiting for %s to be ready; `mam attach %[1]s` shows it again.", s.Name)
		}
	}()
	return func() {
		leave()
		<-left
		goBack(ctx, command)
	}, nil
}

// goBack returns a person whose own client was switched to a pane.
func goBack(ctx context.Context, command mux.Command) {
	if command.Back == nil {
		return
	}
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	back := exec.CommandContext(bounded, command.Back[0], command.Back[1:]...)
	back.Env = command.Environ
	_ = back.Run() // the person may have gone elsewhere by now
}
