package tmux

import (
	"context"
	"strings"

	"mam.local/mam/host/internal/edge/mux"
)

// Stamps are the second of the last output in each pane's window.
func (t *Tmux) Stamps(ctx context.Context, panes []mux.Pane) ([]mux.Stamp, error) {
	return listed(ctx, t, panes, "#{window_activity}", func(second string) mux.Stamp { return mux.Stamp(second) })
}

// Viewed says whether any client shows each pane's window.
func (t *Tmux) Viewed(ctx context.Context, panes []mux.Pane) ([]bool, error) {
	return listed(ctx, t, panes, "#{?window_active_clients,yes,}", func(word string) bool { return word == "yes" })
}

// listed expands a format for each pane. For a missing one it is empty.
func listed[T bool | mux.Stamp](
	ctx context.Context, t *Tmux, panes []mux.Pane, format string, parse func(string) T,
) ([]T, error) {
	s := newScript()
	s.line("list-panes -a -F %s", s.record("#{pane_id} "+format))
	r, err := t.run(ctx, s)
	if err != nil {
		return nil, leftIsUnreachable(err)
	}
	byID := make(map[string]string, len(r.records))
	for _, record := range r.records {
		id, value, _ := strings.Cut(strings.TrimSpace(record), " ")
		byID[id] = value
	}
	values := make([]T, len(panes))
	for i, pane := range panes {
		values[i] = parse(byID[pane.ID])
	}
	return values, nil
}
