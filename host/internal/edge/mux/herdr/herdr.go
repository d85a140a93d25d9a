// Package herdr is the herdr back end, which speaks herdr's socket API, protocol 20
// and later. Each pane that it opens is a tab in a workspace that it made.
package herdr

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"mam.local/mam/host/internal/edge/mux"
)

// Herdr is one herdr server.
type Herdr struct {
	server mux.Server
	// replaced is set by [Herdr.pinned], and reports whether another server has taken the socket since.
	replaced func() bool
}

var _ mux.Mux = (*Herdr)(nil)

// New returns the back end for a server, which need not be running.
func New(server mux.Server) *Herdr { return &Herdr{server: server} }

// pinned returns a back end that speaks only to the server that runs now. Whatever passes an id from one
// call to the next needs it: after a restart the same ids name shells, and herdr has no conditional call.
func (h *Herdr) pinned() *Herdr {
	if h.replaced != nil {
		return h
	}
	first, _ := os.Stat(h.server.Socket) // without one, any server is another
	return &Herdr{server: h.server, replaced: func() bool {
		now, err := os.Stat(h.server.Socket)
		// Each server makes its socket anew, often with the inode that the last one had.
		return err != nil || !os.SameFile(first, now) || !now.ModTime().Equal(first.ModTime())
	}}
}

// Version describes the running server, and refuses one that is too old.
func (h *Herdr) Version(ctx context.Context) (string, error) {
	r, err := h.ask(ctx, "ping", params{})
	if err != nil {
		return "", err
	}
	version := fmt.Sprintf("herdr %s (protocol %d)", r.Version, r.Protocol)
	if r.Protocol < oldestProtocol {
		return "", fmt.Errorf("%s at %s is too old: mam needs protocol %d; run `herdr update`, or set MAM_MUX=tmux",
			version, h.server.Socket, oldestProtocol)
	}
	return version, nil
}

// Attach returns a command that shows the pane alone, on the whole screen.
func (h *Herdr) Attach(ctx context.Context, pane mux.Pane, environ []string) (mux.Command, error) {
	now, err := h.confirm(ctx, pane)
	if err != nil {
		return mux.Command{}, err
	}
	program := h.program(environ)
	if program == "" {
		return mux.Command{}, errNotInstalled
	}
	return mux.Command{
		Argv: []string{program, "terminal", "attach", now.Terminal}, Environ: h.aim(environ), Leave: "Ctrl-B, then q",
	}, nil
}

// program looks again for a herdr that was not on PATH when the server was located.
func (h *Herdr) program(environ mux.Environ) string {
	return cmp.Or(h.server.Program, environ.Program("herdr"))
}

// Notify shows a message, if the user has turned herdr's notifications on.
func (h *Herdr) Notify(ctx context.Context, title, body string) error {
	_, err := h.call(ctx, "notification.show", params{
		Title: cmp.Or(mux.Printable(title), "mam"), Body: mux.Printable(body),
	})
	return err
}

// Label shows a pane's role and job in the sidebar, in place of the agent's name, and offers them to a custom
// sidebar as $role and $job.
func (h *Herdr) Label(ctx context.Context, pane mux.Pane, label mux.Label) error {
	shown := mux.Printable(label.Role)
	if label.Job != "" {
		shown += " · " + label.Job
	}
	tokens := map[string]string{"role": mux.Printable(label.Role), "job": label.Job}
	return h.ifPresent(ctx, pane, "pane.report_metadata", params{
		Source: "mam", Title: shown, DisplayAgent: shown, Tokens: tokens,
	})
}
