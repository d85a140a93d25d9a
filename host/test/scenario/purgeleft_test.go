package scenario

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func storedAt(w *rig.World, id sdk.ConversationID) string {
	return fmt.Sprintf("%s/.mam-example/conversations/%s.jsonl", w.Home, id)
}

func TestAConversationThatCannotBeFoundIsResidue(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*rig.World) string{
		"moved": func(w *rig.World) string {
			name, id := usedSession(w)
			w.Must(os.Rename(storedAt(w, id), w.Dir+"/moved.jsonl"))
			return name
		},
		"kept in another home": func(w *rig.World) string {
			name := withAgentWrapper(w, `export MAM_EXAMPLE_HOME="$HOME/unknown"`).Create()
			w.Do(name, "hello").Exits(0)
			return name
		},
		"recorded for another folder": func(w *rig.World) string {
			name, id := usedSession(w)
			w.OK("stop", name)
			w.Write(storedAt(w, id), strings.ReplaceAll(w.Read(storedAt(w, id)), "$dir", "$DIR"))
			return name
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := rig.OnTmux(t)
			name := lose(w)
			plan := rig.Decode[view.SessionPurge](w.OK("stop", name, "--purge-conversation", "--dry-run"))
			for range 2 {
				r := w.Run("stop", name, "--purge-conversation", "--yes").Exits(5, "stays registered")
				done := rig.Decode[view.SessionPurge](r)
				if len(plan.Residual) != 1 || done.Residual[0] != plan.Residual[0] {
					t.Errorf("planned %+v\nand left %+v", plan.Residual, done.Residual)
				}
			}
			w.Run("reset", name, "--dry-run").Exits(0, "Residue")
			w.Run("reset", name, "--yes").Exits(5, "Residue")
		})
	}
}

func TestAConversationThatMamErasedOrThatNeverHadAJobIsNoResidue(t *testing.T) {
	w := rig.OnTmux(t)
	name, id := usedSession(w)
	w.Type(name, "/clear\r")
	w.Await("the second conversation", func() bool { return w.Session(name).ConversationID != id })
	w.OK("stop", name)
	w.OK("conversation", "purge", string(id), "--yes")
	w.OK("stop", name, "--purge-conversation", "--yes")
	w.OK("stop", w.Create(), "--purge-conversation", "--yes")
}

func TestADryRunIsRefusedAsTheRealOneWouldBe(t *testing.T) {
	w := rig.OnTmux(t)
	name, id := usedSession(w)
	m := w.Mux.Start()
	holder := w.Mux.Open(m, "/usr/bin/env", "HOME="+w.Home, rig.Bin+"/mam-example-agent", "--resume", string(id))
	w.Mux.AwaitScreen(holder, "idle")
	w.Run("stop", name, "--purge-conversation", "--dry-run").Exits(4, fmt.Sprint("pid ", holder.PID))
	w.Run("reset", name, "--dry-run").Exits(4, fmt.Sprint("pid ", holder.PID))

	w.Configure(fmt.Sprintf("agents: {mine: {command: [%q], idle: idle}}", rig.Bin+"/mam-example-agent"))
	w.OK("create", "plain", "--agent", "mine")
	before := w.Session("plain").PID
	for _, flag := range []string{"--dry-run", "--yes"} {
		w.Run("reset", "plain", flag).Exits(1, "cannot purge", "--keep-conversation")
	}
	if w.Session("plain").PID != before {
		t.Error("a refused reset restarted the session")
	}
}

func TestADryRunForeseesThatAWorktreeIsKept(t *testing.T) {
	w := rig.OnTmux(t)
	const commit = "git init -q && git -c user.name=Test -c user.email=test@example.com commit -q " +
		"--allow-empty -m first"
	w.Spawn("sh", "-c", commit).Result().Exits(0)
	w.OK("create", "one", "--agent", "example", "--worktree")
	args := []string{"stop", "one", "--purge-conversation", "--remove-worktree"}
	w.OK(append(args, "--dry-run")...)
	w.Write(w.Session("one").Folder+"/notes.txt", "unsaved")
	for _, flag := range []string{"--dry-run", "--yes"} {
		w.Run(append(args, flag)...).Exits(1, "is kept")
	}
}

func TestACopyOfAConversationIsNamedAndSpared(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	own := h.plant(victim, deadPID)
	line := fmt.Sprintf(`{"type":"user","uuid":"1","cwd":%q,"forkedFrom":{"sessionId":%q}}`, h.Folder, victim)
	fork := h.Write(h.config+"/projects/-key/"+neighbour+".jsonl", line)
	before := h.snapshot()
	done := h.purge(5)
	h.expect(without(before, own))
	left := done.Residual[0]
	if left.Path != fork || !strings.Contains(left.Reason, "mam conversation purge "+neighbour) {
		t.Errorf("got %+v", done.Residual)
	}
}

func TestAConversationThatMamNeverSawInThePaneIsNamedAndKept(t *testing.T) {
	w := rig.OnTmux(t)
	earlier, _ := usedSession(w)
	w.OK("stop", earlier, "--forget")
	name, _ := usedSession(w)
	usedSession(w)
	pane := w.Session(name).Pane
	w.Await("the supervisor to end", func() bool {
		proc.End(t.Context(), 0, w.Supervisor())
		return w.Supervisor().PID == 0
	})
	for _, words := range []string{"nobody looks", "the last words"} {
		w.Mux.Tmux("send-keys", "-t", pane, "-l", "/clear\r"+words+"\r")
		w.Await(words, func() bool { return strings.Contains(transcript(w), words) })
	}
	for _, flag := range []string{"--dry-run", "--yes"} {
		done := rig.Decode[view.SessionPurge](w.Run("stop", name, "--purge-conversation", flag).
			Exits(0, "did not see it"))
		if len(done.Kept) != 1 || !strings.Contains(w.Read(storedAt(w, done.Kept[0].ID)), "nobody looks") {
			t.Errorf("%s keeps %+v", flag, done.Kept)
		}
	}
}
