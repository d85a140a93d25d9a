package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

// looker is what a command needs of pane.Console to show a session.
type looker interface {
	Look(ctx context.Context, s session.Session) session.Look
}

// onSession runs a command whose one argument names a session of this workspace.
func (f *factory) onSession(s stance, run func(context.Context, *core.Core, session.Session) error) runE {
	return f.connected(s, func(ctx context.Context, c *core.Core, args []string) error {
		named, err := c.Sessions.Named(ctx, c.Place.Workspace, session.Name(args[0]))
		if err != nil {
			return err
		}
		return run(ctx, c, named)
	})
}

// selectSessions returns the named sessions of a workspace, or with no names all that are not finished.
func selectSessions(
	ctx context.Context, r *registry.Registry, workspace string, names []string,
) ([]session.Session, error) {
	if len(names) == 0 {
		all, err := r.Sessions(ctx, workspace)
		return slices.DeleteFunc(all, session.Session.Finished), err
	}
	sessions := make([]session.Session, len(names))
	for i, name := range names {
		var err error
		sessions[i], err = r.SessionNamed(ctx, workspace, session.Name(name))
		if err != nil {
			return nil, err
		}
	}
	return sessions, nil
}

// viewOf looks at one session, where the output has a place for its state.
func viewOf(ctx context.Context, out *printer, panes looker, s session.Session) view.Session {
	standing := launch.Standing{Session: s}
	if out.json && !s.AtRest() {
		standing.Look = panes.Look(ctx, s)
	}
	return view.OfStanding(standing)
}

func hasPane(s session.Session) error {
	if s.Run.Pane.ID == "" {
		return fmt.Errorf("%s is %s, and has no pane: `mam resume %[1]s` reopens it", s.Name, s.Status)
	}
	return nil
}
func sayShared(out *printer, name session.Name, servers []proc.Info) {
	for _, server := range servers {
		out.say("%s had started a server that others may be using, which is left running: pid %d, %s",
			name, server.PID, text.Line(strings.Join(server.Argv(), " "), 120))
	}
}
