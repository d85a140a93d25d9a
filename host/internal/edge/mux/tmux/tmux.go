// Package tmux is the tmux back end. Each pane that it opens has a tmux session
// of its own, and each call is one short-lived tmux client.
package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"mam.local/mam/host/internal/edge/mux"
)

// Tmux is one tmux server.
type Tmux struct {
	server mux.Server
	// environ is what Start was given, and nil before that.
	environ atomic.Pointer[mux.Environ]
}

var _ mux.Mux = (*Tmux)(nil)

// New returns the back end for a server, which need not be running.
func New(server mux.Server) *Tmux { return &Tmux{server: server} }

// Start lets Open start a server with this environment whenever none runs. It
// cannot start one itself, because a tmux server with no pane exits at once.
func (t *Tmux) Start(_ context.Context, environ []string) error {
	if err := os.MkdirAll(filepath.Dir(t.server.Socket), 0o700); err != nil {
		return fmt.Errorf("%w: make the folder of tmux's socket: %w", mux.ErrUnreachable, err)
	}
	own := mux.Environ(environ).Without()
	t.environ.Store(&own)
	return nil
}

// Version describes the running server.
func (t *Tmux) Version(ctx context.Context) (string, error) {
	s := newScript()
	s.line("display-message -p %s", s.record("tmux #{version}"))
	r, err := t.run(ctx, s)
	return r.first(), leftIsUnreachable(err)
}

// Open runs a program in a new detached session.
func (t *Tmux) Open(ctx context.Context, spec mux.Spec) (mux.Pane, error) {
	if err := spec.Check(); err != nil {
		return mux.Pane{}, err
	}
	pane, err := t.open(ctx, spec, nil)
	// Each round can meet a server that is leaving because its last pane has closed.
	const rounds = 10
	environ := t.environ.Load()
	for round := 0; round < rounds && environ != nil && errors.Is(err, mux.ErrUnreachable); round++ {
		pane, err = t.open(ctx, spec, *environ)
	}
	return pane, err
}

func (t *Tmux) open(ctx context.Context, spec mux.Spec, environ []string) (mux.Pane, error) {
	s := newScript()
	s.environ = environ
	if environ != nil {
		// Nobody is attached to a server that mam starts.
		s.line("set-option -s exit-unattached off")
	}
	name := sessionName(spec.Label)
	s.line("new-session -d -E -x 120 -y 40 -s %s -n %s -c %s -P -F %s -- %s ; "+
		"set-option -t %[6]s destroy-unattached off ; set-option -p -t %[6]s remain-on-exit off",
		quote(name), quote(literal(mux.Printable(spec.Label))), quote(literal(spec.Folder)),
		s.record(identityFormat), command(spec.Argv), quote("="+name+":"))
	r, err := t.run(ctx, s)
	if err != nil {
		return mux.Pane{}, leftIsUnreachable(err)
	}
	pane, ok := parseIdentity(r.first())
	if !ok {
		return mux.Pane{}, fmt.Errorf("tmux at %s did not open a pane for %s: %s",
			t.server.Socket, spec.Argv[0], r.complaint)
	}
	return pane, nil
}

func sessionName(label string) string {
	unfitForName := regexp.MustCompile(`[^\pL\pN_]+`)
	return fmt.Sprintf("mam-%.48s-%s", unfitForName.ReplaceAllString(label, "-"), strings.ToLower(rand.Text()[:6]))
}

func command(argv []string) string {
	if len(argv) == 1 {
		// tmux takes a lone word for shell code. Here it is only ever a parameter.
		argv = []string{"/bin/sh", "-c", `exec "$0"`, argv[0]}
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = quote(arg)
	}
	return strings.Join(words, " ")
}

// Attach returns a command that attaches to the pane's session. Inside the same
// server it switches the caller's client instead, and so returns at once.
func (t *Tmux) Attach(ctx context.Context, pane mux.Pane, environ []string) (mux.Command, error) {
	now, err := t.Find(ctx, pane.ID)
	if err != nil {
		return mux.Command{}, err
	}
	if now != pane {
		return mux.Command{}, gone(pane.ID)
	}
	tmux := []string{t.server.Program, "-u", "-S", t.server.Socket}
	if !sameFile(enclosingSocket(environ), t.server.Socket) {
		return mux.Command{
			Argv: slices.Concat(tmux, []string{
				"set-option", "-t", pane.ID, "detach-on-destroy", "on", ";", "attach-session", "-t", pane.ID,
			}),
			Environ: mux.Environ(environ).Without("TMUX", "TMUX_PANE"), Leave: t.keysFor(ctx, pane, "detach-client"),
		}, nil
	}
	// A client that is switched here must not be thrown out of tmux when the agent is stopped.
	command := mux.Command{
		Argv: slices.Concat(tmux, []string{
			"set-option", "-t", pane.ID, "detach-on-destroy", "off", ";", "switch-client", "-t", pane.ID,
		}),
		Environ: environ, Leave: t.keysFor(ctx, pane, "switch-client -l"),
	}
	if origin := mux.Environ(environ).Get("TMUX_PANE"); origin != "" {
		command.Back = slices.Concat(tmux, []string{"switch-client", "-t", origin})
	}
	return command, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Notify shows a message in the status line of each attached client.
func (t *Tmux) Notify(ctx context.Context, title, body string) error {
	s := newScript()
	s.line("list-clients -F %s", s.record("#{client_name}"))
	clients, err := t.run(ctx, s)
	if err != nil || len(clients.records) == 0 {
		return leftIsUnreachable(err)
	}
	// A message goes through strftime as well.
	message := strings.ReplaceAll(literal(mux.Printable(title+": "+body)), "%", "%%")
	s = newScript()
	for _, client := range clients.records {
		s.line("display-message -d 5000 -c %s -- %s", quote(strings.TrimSpace(client)), quote(message))
	}
	_, err = t.run(ctx, s)
	return leftIsUnreachable(err)
}
