package scenario

import (
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func TestAnAgentThatDiesAtStartIsDroppedAndOneAtADialogIsKept(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		w.Run("create", "--agent", "example", "--", "--nonsense").Exits(1, "status 2", "not defined: -nonsense")
		if left := rig.JSON[[]view.Session](w, "status"); len(left) > 0 {
			t.Errorf("left %+v", left)
		}

		w.Run("create", "new", "--agent", "example", "--", "--trust").Exits(1, "Trust this folder?", "mam attach new")
		w.Must(w.Mux.Start().Press(t.Context(), onRecord(w, "new").Run.Pane, sdk.KeyEnter))
		w.Do("new", "hello").Exits(0)
	})
}

func TestASuggestedCommandNamesTheWorkspaceThatWasGiven(t *testing.T) {
	w := rig.OnTmux(t)
	other := w.Mkdir(w.Dir, "other")
	asking := w.Run("create", "new", "--workspace", other, "--agent", "example", "--", "--trust")
	asking.Exits(1, "mam --workspace "+other+" attach new")
	w.Run("status", "-A").Exits(0, "mam attach new --workspace "+other)
}

func TestATrustDialogOnATerminalIsAnsweredThereAndTheRunGoesOn(t *testing.T) {
	w := rig.OnTmux(t)
	person := rig.New(t, mux.Tmux).Mux
	m := person.Start()
	const run = `"$@" run --agent example '@say carried on' -- --trust; echo "exit $?"; exec cat`
	shell := []string{"/bin/sh", "-c", "cd " + text.Quote(w.Folder) + "; " + run, "sh", "env", "-i"}
	terminal := person.Open(m, slices.Concat(shell, w.Environ, []string{w.Mam})...)
	person.AwaitScreen(terminal, "Attach now")
	w.Must(m.Press(t.Context(), terminal, sdk.KeyEnter))
	w.Await("the client", func() bool { return w.Mux.Tmux("list-clients") != "" })
	w.Must(m.Press(t.Context(), terminal, sdk.KeyEnter))
	if screen := person.AwaitScreen(terminal, "exit 0").Screen; !strings.Contains(screen, "carried on") {
		t.Errorf("the terminal shows:\n%s", screen)
	}
}

func TestAVisitFromInsideTheSameTmuxComesBack(t *testing.T) {
	w := rig.OnTmux(t)
	script := "cd " + text.Quote(w.Folder) + `; read go; "$@" run --agent example '@until go' -- --trust; exec cat`
	environ := slices.DeleteFunc(slices.Clone(w.Environ), func(entry string) bool { return entry == "TMUX=" })
	m := w.Mux.Start()
	own := w.Mux.Open(m, slices.Concat([]string{"/bin/sh", "-c", script, "sh", "env"}, environ, []string{w.Mam})...)
	person := rig.New(t, mux.Tmux).Mux
	attach, err := m.Attach(t.Context(), own, w.Environ)
	w.Must(err)
	desk := person.Start()
	terminal := person.Open(desk, slices.Concat([]string{"env", "-i"}, attach.Environ, attach.Argv)...)
	for _, shown := range []string{"[mam-", "Attach now", "Scripted example agent"} {
		person.AwaitScreen(terminal, shown)
		w.Must(desk.Press(t.Context(), terminal, sdk.KeyEnter))
	}
	person.AwaitScreen(terminal, "delivered to")
}
