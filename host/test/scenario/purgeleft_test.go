package scenario

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestAConversationThatCannotBeFoundIsResidue(t *testing.T) {
	w := rig.OnTmux(t)
	moved, id := usedSession(w)
	w.Must(os.Rename(storedAt(w, id), w.Dir+"/moved.jsonl"))
	inAnotherHome, _ := usedSession(withAgentWrapper(w, `export MAM_EXAMPLE_HOME="$HOME/unknown"`))
	ofAnotherFolder, id := usedSession(w)
	w.OK("stop", ofAnotherFolder)
	w.Write(storedAt(w, id), strings.ReplaceAll(w.Read(storedAt(w, id)), "$dir", "$DIR"))

	for _, name := range []string{moved, inAnotherHome, ofAnotherFolder} {
		plan := rig.Decode[view.SessionPurge](stopAndPurge(w, name, "--dry-run").Exits(0))
		for range 2 {
			done := rig.Decode[view.SessionPurge](stopAndPurge(w, name, "--yes").Exits(5, "stays registered"))
			if len(plan.Residual) != 1 || done.Residual[0] != plan.Residual[0] {
				t.Errorf("%s: planned %+v\nand left %+v", name, plan.Residual, done.Residual)
			}
		}
	}
	for _, r := range []rig.Result{w.OK("reset", "--all", "--dry-run"), w.Run("reset", "--all", "--yes").Exits(5)} {
		if strings.Count(r.Stderr, "Residue") != 3 {
			t.Errorf("want each session's residue: %s", r)
		}
	}
}

func TestASessionOutlivesAConversationThatIsInUseOrCannotBeErased(t *testing.T) {
	w := rig.OnTmux(t)
	name, old := usedSession(w)
	holder := fmt.Sprint("pid ", holdElsewhere(w, old).PID)
	stopAndPurge(w, name, "--dry-run").Exits(4, holder)
	w.Run("reset", name, "--dry-run").Exits(4, holder)
	w.Run("reset", name, "--yes").Exits(4, "is in use", "mam conversation purge "+string(old))
	old = expectFresh(w, name, old, true)

	hideBehindALink(w)
	w.Run("reset", name, "--yes").Exits(5, "is a link", "mam conversation purge "+string(old))
	expectFresh(w, name, old, true)
	stopAndPurge(w, name, "--yes").Exits(5, "is a link", "stays registered")
	w.OK("resume", name)
}

func TestAConversationThatMamErasedOrThatNeverHadAJobIsNoResidue(t *testing.T) {
	w := rig.OnTmux(t)
	name, id := usedSession(w)
	w.Mux.Tmux("send-keys", "-t", onRecord(w, name).Run.Pane.ID, "-l", "/clear\r")
	w.Await("the second conversation", func() bool { return w.Session(name).ConversationID != id })
	w.OK("stop", name)
	w.OK("conversation", "purge", string(id), "--agent=example", "--yes")
	stopAndPurge(w, name, "--yes").Exits(0)
	stopAndPurge(w, w.Create(), "--yes").Exits(0)
}

func TestADryRunForeseesThatAWorktreeIsKept(t *testing.T) {
	w := rig.OnTmux(t)
	const commit = "git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m first"
	w.Spawn("sh", "-c", "git init -q && "+commit).Result().Exits(0)
	w.OK("create", "one", "--agent", "example", "--worktree")
	stopAndPurge(w, "one", "--remove-worktree", "--dry-run").Exits(0)
	w.Write(onRecord(w, "one").Spec.Folder+"/notes.txt", "unsaved")
	for _, flag := range []string{"--dry-run", "--yes"} {
		stopAndPurge(w, "one", "--remove-worktree", flag).Exits(1, "is kept")
	}
}

func TestAConversationThatMamNeverSawInThePaneIsNamedAndKept(t *testing.T) {
	w := rig.OnTmux(t)
	earlier, _ := usedSession(w)
	w.OK("stop", earlier, "--forget")
	name, _ := usedSession(w)
	usedSession(w)
	leaveUnwatched(w)
	beginAnother(w, name, "nobody looks")
	beginAnother(w, name, "the last words")
	for _, flag := range []string{"--dry-run", "--yes"} {
		done := rig.Decode[view.SessionPurge](stopAndPurge(w, name, flag).Exits(0, "did not see it"))
		if len(done.Kept) != 1 || storedAt(w, done.Kept[0].ID) != storedWith(w, "nobody looks") {
			t.Errorf("%s keeps %+v", flag, done.Kept)
		}
	}
}
