package tmux_test

import (
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/tmux"
	"mam.local/mam/host/test/rig/muxtest"
)

func TestTheAttachHintNamesTheUsersOwnKeys(t *testing.T) {
	t.Parallel()
	scratch := muxtest.New(t, mux.Tmux)
	server := tmux.New(scratch.Server)
	if err := server.Start(t.Context(), scratch.Environ); err != nil {
		t.Fatal(err)
	}
	pane, err := server.Open(t.Context(), mux.Spec{Label: "one", Folder: scratch.Dir, Argv: []string{"/bin/cat"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		setting []string
		want    string
	}{
		{[]string{"set", "-g", "prefix", "C-b"}, "the prefix key (Ctrl-B), then d"},
		{[]string{"set", "-g", "prefix", "C-a"}, "the prefix key (Ctrl-A), then d"},
		{[]string{"unbind", "d", ";", "bind", "M-q", "detach"}, "the prefix key (Ctrl-A), then Alt-q"},
		{[]string{"set", "-g", "prefix", "None"}, "the keys for tmux's detach-client"},
		{[]string{"bind", "-n", "F12", "detach"}, "F12"},
	} {
		scratch.Tmux(step.setting...)
		if command, err := server.Attach(t.Context(), pane, scratch.Environ); err != nil || command.Leave != step.want {
			t.Errorf("after %q: %q, %v", step.setting, command.Leave, err)
		}
	}
}
