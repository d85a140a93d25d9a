package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/sdk"
)

var keyNames = map[sdk.Key]string{
	sdk.KeyEnter:    "Enter",
	sdk.KeyEscape:   "Escape",
	sdk.KeyCtrlC:    "C-c",
	sdk.KeyCtrlD:    "C-d",
	sdk.KeyCtrlU:    "C-u",
	sdk.KeyAltRight: "M-Right",
}

// Submit pastes one line and presses Enter.
func (t *Tmux) Submit(ctx context.Context, pane mux.Pane, line string) error {
	if err := mux.CheckLine(line); err != nil {
		return err
	}
	return t.typeInto(ctx, pane, fmt.Sprintf(
		"set-buffer -b %[1]s -- %[2]s ; paste-buffer -d -p -b %[1]s -t %[3]s ; send-keys -t %[3]s Enter",
		"mam-"+rand.Text(), quote(line), quote(pane.ID)))
}

// Press presses one key.
func (t *Tmux) Press(ctx context.Context, pane mux.Pane, key sdk.Key) error {
	name, ok := keyNames[key]
	if !ok {
		return fmt.Errorf("cannot press %q: tmux has no such key", key)
	}
	return t.typeInto(ctx, pane, fmt.Sprintf("send-keys -t %s %s", quote(pane.ID), name))
}

// typeInto first undoes what would send the keys astray: copy mode takes them for
// itself, a disabled pane drops them, and a synchronized one copies them to its neighbours.
func (t *Tmux) typeInto(ctx context.Context, pane mux.Pane, commands string) error {
	return t.ifPresent(ctx, pane, fmt.Sprintf(
		`copy-mode -q -t %[1]s ; `+
			`if-shell -F -t %[1]s "#{pane_input_off}" { select-pane -e -t %[1]s } ; `+
			`if-shell -F -t %[1]s "#{pane_synchronized}" { set-option -p -t %[1]s synchronize-panes off } ; %[2]s`,
		quote(pane.ID), commands))
}

// Close closes a pane. The server exits with its last one.
func (t *Tmux) Close(ctx context.Context, pane mux.Pane) error {
	err := t.ifPresent(ctx, pane, "kill-pane -t "+quote(pane.ID))
	if errors.Is(err, mux.ErrGone) {
		return nil
	}
	return leftIsUnreachable(err)
}

// ifPresent has the server check the pane's process and run the commands in one step.
func (t *Tmux) ifPresent(ctx context.Context, pane mux.Pane, commands string) error {
	s := newScript()
	s.line("if-shell -F -t %s %s { %s ; display-message -p %s } { display-message -p %s }",
		quote(pane.ID), quote("#{==:"+identityFormat+","+literal(identity(pane))+"}"),
		commands, s.record("done"), s.record("gone"))
	r, err := t.run(ctx, s)
	switch {
	case err != nil || r.first() == "done":
		return err
	case r.first() == "gone":
		return gone(pane.ID)
	}
	return fmt.Errorf("tmux pane %s: %s", pane.ID, r.complaint)
}
