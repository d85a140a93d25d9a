package herdr

import (
	"context"
	"slices"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
)

// Stamps are herdr's own guess at each agent's state, since it does not count a pane's output.
func (h *Herdr) Stamps(ctx context.Context, panes []mux.Pane) ([]mux.Stamp, error) {
	known, err := h.pinned().describe(ctx, panes)
	if err != nil {
		return nil, err
	}
	stamps := make([]mux.Stamp, len(panes))
	for i, pane := range panes {
		info, _ := match(pane, known)
		stamps[i] = mux.Stamp(info.Status)
	}
	return stamps, nil
}

// Viewed counts the focused pane, since herdr does not say whether a client is there.
// Nor does it say which terminals are attached to, so that is read from the command lines.
func (h *Herdr) Viewed(ctx context.Context, panes []mux.Pane) ([]bool, error) {
	known, err := h.pinned().describe(ctx, panes)
	if err != nil {
		return nil, err
	}
	attached := attachedTerminals()
	viewed := make([]bool, len(panes))
	for i, pane := range panes {
		info, listed := match(pane, known)
		viewed[i] = listed && (info.Focused || slices.Contains(attached, info.Terminal))
	}
	return viewed, nil
}

// attachedTerminals returns the words that follow `terminal attach` in any command that has a terminal's keyboard.
func attachedTerminals() (terminals []string) {
	table, _ := proc.Scan()
	for _, p := range table.All {
		if !p.Foreground {
			continue
		}
		argv := p.Argv()
		if i := slices.Index(argv, "attach"); i > 0 && argv[i-1] == "terminal" {
			terminals = append(terminals, argv[i+1:]...)
		}
	}
	return terminals
}
