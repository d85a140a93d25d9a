package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func stopAndPurge(w *rig.World, name string, flags ...string) rig.Result {
	w.T.Helper()
	return w.Run(append([]string{"stop", name, "--purge-conversation"}, flags...)...)
}

func TestStopPurgesWhatBeganInTheSessionAndItsHomeAtLaunchAsItsDryRunSays(t *testing.T) {
	w := rig.OnTmux(t)
	home := w.Dir + "/account"
	name, first := usedSession(w.With("MAM_EXAMPLE_HOME=" + home))
	w.Run("conversation", "purge", string(first), "--yes").Exits(4, "session "+name)
	w.Mux.Tmux("send-keys", "-t", onRecord(w, name).Run.Pane.ID, "-l", "/clear\rmore\r")
	w.Await("the second conversation", func() bool {
		stored, _ := os.ReadDir(home + "/conversations")
		return len(stored) == 2
	})

	w.Run("stop", name, "--dry-run").Exits(1, "--purge-conversation")
	stopAndPurge(w, name).Exits(1, "--yes")
	plan := rig.Decode[view.SessionPurge](stopAndPurge(w, name, "--dry-run").Exits(0))
	w.Do(name, "still here").Exits(0)
	done := rig.Decode[view.SessionPurge](stopAndPurge(w, name, "--yes").Exits(0))
	endsAlike := plan.Planned[len(plan.Planned)-1].Path == done.Removed[len(done.Removed)-1].Path
	if !plan.DryRun || plan.Bytes == 0 || plan.SessionRemoved || !endsAlike {
		t.Errorf("planned %+v\nand did %+v", plan, done)
	}
	left, _ := filepath.Glob(home + "/*/*")
	if len(left) > 0 || len(done.ConversationIDs) != 2 || !slices.Contains(done.Shared, w.State+"/registry.db") {
		t.Errorf("left %v after %+v", left, done)
	}
	if rows := rig.JSON[[]view.Session](w, "status"); len(rows) > 0 {
		t.Errorf("left %+v", rows)
	}
}

func TestAConversationBegunWhileMamAsksIsNotErased(t *testing.T) {
	w := rig.OnTmux(t)
	name, _ := usedSession(w)
	for _, args := range [][]string{{"reset", name}, {"stop", name, "--purge-conversation"}} {
		old, words := conversationOf(w, name), "during the "+args[0]
		p := atTerminal(t, w, args...)
		p.sees("[y/N]")
		beginAnother(w, name, words)
		p.press("y", "Enter")
		p.sees("nothing was", "exit 1")
		if storedWith(w, words) == "" || !isStored(w, old) {
			t.Errorf("the %s has left only: %s", args[0], transcript(w))
		}

		p = atTerminal(t, w, args...)
		p.sees("[y/N]")
		p.press("y", "Enter")
		p.sees("exit 0")
		if storedWith(w, words) != "" || isStored(w, old) {
			t.Errorf("the %s has left: %s", args[0], transcript(w))
		}
	}
}

func TestAnAdoptedAgentTakesJobsAndKeepsItsPaneAndConversation(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		m := w.Mux.Start()
		shell := w.Mux.Open(m, "/usr/bin/env", "HOME="+w.Home, "MAM_EXAMPLE_HOME="+w.Dir+"/mine",
			"/bin/sh", "-c", `cd "$1" && "$0"; echo back in the shell; exec cat`,
			rig.Bin+"/mam-example-agent", w.Folder)
		w.Mux.AwaitScreen(shell, "idle")
		w.Run("adopt", w.Mux.Open(m, "cat").ID).Exits(1, "none of these agents")
		w.Run("adopt", shell.ID, "--name", "mine").Exits(0)
		w.Run("adopt", shell.ID).Exits(1, "already session mine")
		w.Do("mine", "@say adopted").Exits(0, "adopted")

		done := rig.Decode[view.SessionPurge](stopAndPurge(w, "mine", "--yes").Exits(0))
		w.Mux.AwaitScreen(shell, "back in the shell")
		if stored, _ := os.ReadDir(w.Dir + "/mine/conversations"); len(stored) != 1 || len(done.Kept) != 1 {
			t.Errorf("stored %v after %+v", stored, done)
		}
	})
}
