// Package mux is the one interface through which mam reaches a terminal
// multiplexer. The back ends are its subpackages herdr and tmux.
package mux

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Kind names a back end.
type Kind = session.MuxKind

// The back ends.
const (
	Herdr Kind = "herdr"
	Tmux  Kind = "tmux"
)

// Server is one multiplexer server, as a session records it.
type Server = session.Server

// Pane is a pane and its process, as a session records them.
type Pane = session.Pane

// Spec describes a pane to open.
type Spec struct {
	// Group names the set of panes that this one is shown with, where the back
	// end has such a thing. Neither it nor Label need be unique.
	Group string
	Label string
	// Folder must exist.
	Folder string
	// Argv runs with no shell, in the server's environment.
	Argv []string
}

// Presence says what stands under a pane's id.
type Presence string

// What a look can find.
const (
	Present  Presence = "present"
	Gone     Presence = "gone"
	Replaced Presence = "replaced"
)

// View is a pane at one moment. Only a present pane has a screen.
type View struct {
	Presence Presence
	// Screen is the visible rows, with SGR styles.
	Screen string
	Title  string
}

// Stamp is a hint: it changes when a pane has shown something new.
type Stamp string

// A call that fails with one of these did nothing. After any other error, such
// as a time-out, it may or may not have taken effect.
var (
	ErrUnreachable = errors.New("the multiplexer cannot be reached")
	ErrGone        = errors.New("the pane is gone, or runs another process")
)

// ErrNoAnswer is the error of a server that took a request and did not answer in time.
var ErrNoAnswer = errors.New("the multiplexer does not answer")

// LeastStart is the time that a server gets to start, unless its caller allows more.
const LeastStart = 15 * time.Second

// BoundStart bounds the wait for a new server, which runs the user's own configuration and so may be slow.
// It ends at ctx's deadline, or after [LeastStart] if there is none.
func BoundStart(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, bounded := ctx.Deadline(); bounded {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, LeastStart)
}

// ErrSlowStart is the error of a server that has not started by then.
var ErrSlowStart = fmt.Errorf(
	"%w: it has not started in time, so raise start_timeout if its configuration is slow to load", ErrNoAnswer)

// Mux is a multiplexer server. Every call is bounded in time even if ctx is not,
// is safe for concurrent use, and leaves alone a pane that runs another process.
type Mux interface {
	// Start starts a detached server with exactly this environment, unless one runs.
	// tmux has no server without a pane, so there the next Open on this value starts it.
	// Either waits for the new server as [BoundStart] says.
	Start(ctx context.Context, environ []string) error
	// Version describes the running server.
	Version(ctx context.Context) (string, error)
	// Open runs a program in a new pane, without taking the focus.
	Open(ctx context.Context, spec Spec) (Pane, error)
	// Find returns the pane that has this id now.
	Find(ctx context.Context, id string) (Pane, error)
	// Look returns a view of each pane, in order, at a constant cost in subprocesses.
	Look(ctx context.Context, panes []Pane) ([]View, error)
	// Stamps returns that of each pane, in order, for far less than a look costs.
	Stamps(ctx context.Context, panes []Pane) ([]Stamp, error)
	// Viewed says of each pane, in order, whether a person may be looking at it.
	Viewed(ctx context.Context, panes []Pane) ([]bool, error)
	// Submit pastes one line and presses Enter. It refuses control characters.
	Submit(ctx context.Context, pane Pane, line string) error
	// Press presses one key.
	Press(ctx context.Context, pane Pane, key sdk.Key) error
	// Close closes a pane. One that is gone or replaced is no error.
	Close(ctx context.Context, pane Pane) error
	// Attach returns the command that shows a pane in the caller's terminal.
	Attach(ctx context.Context, pane Pane, environ []string) (Command, error)
	// Notify shows a short message to whoever is attached.
	Notify(ctx context.Context, title, body string) error
}

// Command is a program to run in the caller's terminal.
type Command struct {
	Argv    []string
	Environ []string
	// Leave names the keys that end the visit.
	Leave string
	// Back is set when Argv only moves the person's client and returns. It moves the client back.
	Back []string
}

// Label is what a pane is for. Job is empty between jobs.
type Label struct{ Role, Job string }

// Labeller is a [Mux] that can show a label beside a pane.
type Labeller interface {
	Label(ctx context.Context, pane Pane, label Label) error
}
