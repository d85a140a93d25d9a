// Package top is the live dashboard: a front end, beside the command line, that shows one
// workspace and acts on it. Whatever can wait on the world runs apart from the keys.
//
// It styles text with package ansi, because importing lipgloss runs `tmux info` at the
// start of every command on a terminal in tmux, and waits for it without a bound.
package top

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/core"
)

// Dashboard is a caller's workspace.
type Dashboard struct {
	Core *core.Core
	// Environ is the caller's whole environment.
	Environ []string
	// Command begins each suggested command: mam, with what it needs to reach this workspace.
	Command string
}

// Run shows the dashboard on the terminal until the person leaves.
func (d Dashboard) Run(ctx context.Context) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	// Left to detect the colours, the library would ask a tmux that may be frozen, and take only NO_COLOR=1.
	colours := colorprofile.Env(d.Environ)
	if config.Environ(d.Environ).Get("NO_COLOR") != "" {
		colours = min(colours, colorprofile.ASCII)
	}
	_, err := tea.NewProgram(&model{Dashboard: d, ctx: watching}, tea.WithColorProfile(colours), tea.WithContext(ctx),
		tea.WithoutSignalHandler()).Run()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Once looks at the workspace one time. It returns the snapshot, and a function that writes it as a frame.
func (d Dashboard) Once(ctx context.Context) (Snapshot, func(io.Writer), error) {
	standings, lookErr := d.Core.Sessions.LookAtAll(ctx, d.Core.Place.Workspace)
	read, err := d.read(ctx)
	err = errors.Join(lookErr, err)
	if err != nil {
		return Snapshot{}, nil, err
	}
	b := d.board(read, standings)
	return b.snapshot(), func(w io.Writer) {
		lines := []string{b.summary()}
		for _, r := range b.rows(time.Now(), math.MaxInt) {
			lines = append(lines, r.marked(false)...)
		}
		_, _ = io.WriteString(w, strings.Join(lines, "\n")+"\n") // the caller's writer keeps its own error
	}, nil
}
