// Package top is the live dashboard: a front end, beside the command line, that shows one
// workspace and acts on it. Whatever can wait on the world runs apart from the keys.
//
// It styles text with package ansi, because importing lipgloss runs `tmux info` at the
// start of every command on a terminal in tmux, and waits for it without a bound.
package top

import (
	"context"
	"io"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/supervisor"
)

// Dashboard shows a board live, and acts on its rows.
type Dashboard struct {
	Board      Board
	Jobs       Jobs
	Loops      Loops
	Backlog    Backlog
	Panes      Panes
	Supervisor supervisor.Starter
	// RefuseInPane fails for a command that is the user's alone, if the dashboard runs in a session's pane.
	RefuseInPane func(command string) error
	// Environ is the caller's whole environment.
	Environ []string
}

// Jobs is what the keys need of a dispatcher.
type Jobs interface {
	Cancel(ctx context.Context, id job.ID, reason string) (job.Job, error)
	Extend(ctx context.Context, j job.Job, by time.Duration) (job.Job, error)
}

// Loops is what the keys need of the loops' driver.
type Loops interface {
	Cancel(ctx context.Context, id loop.ID) (loop.Loop, error)
}

// Backlog is what the keys need of a workspace's backlog.
type Backlog interface {
	Hold(ctx context.Context, ids []task.ID) error
	Release(ctx context.Context, ids []task.ID, ruling string) error
	Cancel(ctx context.Context, ids []task.ID) error
	Retry(ctx context.Context, ids []task.ID) error
	Diff(ctx context.Context, t task.Task, w io.Writer) error
}

// Panes is what the keys need of pane.Console.
type Panes interface {
	Look(ctx context.Context, s session.Session) session.Look
}

// Run shows the dashboard on a terminal until the person leaves.
func (d Dashboard) Run(ctx context.Context, in io.Reader, out io.Writer) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	// Left to detect the colours, the library would ask a tmux that may be frozen, and take only NO_COLOR=1.
	colours := colorprofile.Env(d.Environ)
	if config.Environ(d.Environ).Get("NO_COLOR") != "" {
		colours = min(colours, colorprofile.ASCII)
	}
	program := tea.NewProgram(&model{Dashboard: d, ctx: watching},
		tea.WithInput(in), tea.WithOutput(out), tea.WithColorProfile(colours),
		tea.WithContext(ctx), tea.WithoutSignalHandler())
	_, err := program.Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
