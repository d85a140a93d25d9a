package herdr

import (
	"context"
	"errors"
	"fmt"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/sdk"
)

var keyNames = map[sdk.Key]string{
	sdk.KeyEnter:    "Enter",
	sdk.KeyEscape:   "Escape",
	sdk.KeyCtrlC:    "ctrl+c",
	sdk.KeyCtrlD:    "ctrl+d",
	sdk.KeyCtrlU:    "ctrl+u",
	sdk.KeyAltRight: "alt+right",
}

// Submit pastes one line and presses Enter.
func (h *Herdr) Submit(ctx context.Context, pane mux.Pane, line string) error {
	if err := mux.CheckLine(line); err != nil {
		return err
	}
	return h.ifPresent(ctx, pane, "pane.send_input", params{Text: line, Keys: []string{keyNames[sdk.KeyEnter]}})
}

// Press presses one key.
func (h *Herdr) Press(ctx context.Context, pane mux.Pane, key sdk.Key) error {
	name, ok := keyNames[key]
	if !ok {
		return fmt.Errorf("cannot press %q: herdr has no such key", key)
	}
	return h.ifPresent(ctx, pane, "pane.send_keys", params{Keys: []string{name}})
}

// Close closes a pane. Its workspace goes with the last one.
func (h *Herdr) Close(ctx context.Context, pane mux.Pane) error {
	if err := h.ifPresent(ctx, pane, "pane.close", params{}); !errors.Is(err, mux.ErrGone) {
		return err
	}
	return nil
}

func (h *Herdr) ifPresent(ctx context.Context, pane mux.Pane, method string, p params) error {
	h = h.pinned()
	now, err := h.confirm(ctx, pane)
	if err != nil {
		return err
	}
	p.PaneID = now.ID
	_, err = h.call(ctx, method, p)
	return err
}
