package tmux

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"mam.local/mam/host/internal/edge/mux"
)

// identityFormat prints a pane's id, terminal, pid, and 1 if remain-on-exit has kept
// it past its process. Ids and ttys repeat in the next server, but its start time does not.
const identityFormat = "#{pane_id} #{pane_tty}@#{start_time} #{pane_pid} #{pane_dead}"

// identity is what identityFormat prints for as long as the pane is present.
func identity(pane mux.Pane) string {
	return fmt.Sprintf("%s %s %d 0", pane.ID, pane.Terminal, pane.PID)
}

// parseIdentity reports false for a pane that is missing or dead.
func parseIdentity(line string) (mux.Pane, bool) {
	var pane mux.Pane
	_, err := fmt.Sscanf(line, "%s %s %d 0", &pane.ID, &pane.Terminal, &pane.PID)
	return pane, err == nil
}

func gone(id string) error { return fmt.Errorf("tmux pane %s: %w", id, mux.ErrGone) }

// tmux takes any other target for a name or a pattern, and picks the best match.
var paneID = regexp.MustCompile(`^%\d+$`)

// Find returns the pane that has this id, such as %3, now.
func (t *Tmux) Find(ctx context.Context, id string) (mux.Pane, error) {
	if !paneID.MatchString(id) {
		return mux.Pane{}, fmt.Errorf("%w; ids look like %%3, and `tmux list-panes -a` shows them", gone(id))
	}
	s := newScript()
	s.line("display-message -p -t %s %s", quote(id), s.record(identityFormat))
	r, err := t.run(ctx, s)
	if err != nil {
		return mux.Pane{}, leftIsUnreachable(err)
	}
	pane, ok := parseIdentity(r.first())
	if !ok || pane.ID != id {
		return mux.Pane{}, gone(id)
	}
	return pane, nil
}

// Look returns a view of each pane, from one tmux client.
func (t *Tmux) Look(ctx context.Context, panes []mux.Pane) ([]mux.View, error) {
	if len(panes) == 0 {
		return nil, nil
	}
	s := newScript()
	heading := s.record(identityFormat + " |#{pane_title}")
	for _, pane := range panes {
		// For a missing pane the heading still prints, and only the capture fails.
		s.line("display-message -p -t %[1]s %[2]s ; capture-pane -p -e -t %[1]s", quote(pane.ID), heading)
	}
	r, err := t.run(ctx, s)
	if err != nil {
		return nil, leftIsUnreachable(err)
	}
	if len(r.records) != len(panes) {
		return nil, fmt.Errorf("tmux at %s described %d of %d panes: %s",
			t.server.Socket, len(r.records), len(panes), r.complaint)
	}
	views := make([]mux.View, len(panes))
	for i, pane := range panes {
		views[i] = parseView(pane, r.records[i])
	}
	return views, nil
}

func parseView(pane mux.Pane, record string) mux.View {
	heading, screen, _ := strings.Cut(record, "\n")
	line, title, _ := strings.Cut(heading, " |")
	switch now, ok := parseIdentity(line); {
	case !ok || now.ID != pane.ID || screen == "":
		return mux.View{Presence: mux.Gone}
	case now != pane:
		return mux.View{Presence: mux.Replaced}
	}
	return mux.View{Presence: mux.Present, Screen: screen, Title: title}
}
