//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestClaudeCreatesWhileCodexAndOpencodeReviewAndThenAllAreReset(t *testing.T) {
	w := onTmux(t)
	w.useClaude(w.Folder)
	w.useCodex(w.Folder)
	w.useOpencode()
	// A reviewer writes build output in its own checkout, which its sandbox has to allow with no dialog.
	w.Write("play.sh", `case $MAM_SESSION in
		creator) test -f work && echo final > work || echo draft > work;;
		*) cd .mam/review/*/"$MAM_SESSION" && touch built && git diff --quiet || exit
		   grep -q final work && echo '[VERDICT: PASS]' || echo '[VERDICT: NOT PASS]';;
	esac`)
	w.Spawn("sh", "-c", "git init -q && git add . "+
		"&& git -c user.name=test -c user.email=test@example.invalid commit -qm begin").Result().Exits(0)
	team := [][3]string{
		{"creator", "claude", "creator"}, {"first", "codex", "reviewer"}, {"second", "opencode", "reviewer"},
	}
	for _, member := range team {
		w.OK("create", member[0], "--agent", member[1], "--role", member[2], "--permissions", "auto")
	}

	l := rig.JSON[view.Loop](w.World, "loop", "--task", "@sh sh play.sh", "--all-reviewer")
	if l.Status != loop.Passed || l.Round != 2 || len(l.Steps) != 6 {
		t.Fatalf("got %+v", l)
	}

	before := rig.JSON[[]view.Session](w.World, "status")
	w.OK("reset", "--all", "--yes")
	for _, old := range before {
		w.Do(string(old.Name), "@say afresh").Exits(0, "afresh")
		w.Run("conversation", "verify", string(old.ConversationID), "--agent", old.Agent).Exits(1, "no conversation")
		if now := w.Session(string(old.Name)); now.ConversationID == old.ConversationID || now.Agent != old.Agent {
			t.Errorf("before %+v\nafter %+v", old, now)
		}
	}
	if remembered := strings.Join(w.model.Prompts(), "\n"); strings.Contains(remembered, string(l.Steps[5].JobID)) {
		t.Errorf("a fresh conversation remembers %q", remembered)
	}
}

func TestATeamFromInitTakesATaskToABranch(t *testing.T) {
	w := onTmux(t)
	w.useClaude(w.Folder)
	w.useCodex(w.Folder)
	w.Write("play.sh", `case $MAM_SESSION in
		creator) test -f work && echo final > work || echo draft > work;;
		*) grep -q final .mam/review/*/reviewer/work && echo '[VERDICT: PASS]' || echo '[VERDICT: NOT PASS]';;
	esac`)
	sh := func(script string) string { return w.Spawn("sh", "-ec", script).Result().Exits(0).Stdout }
	sh("git init -q; git add .; git -c user.name=test -c user.email=test@example.invalid commit -qm begin")

	w.OK("init")
	w.Run("up", "--permissions", "auto").Exits(0, "claude", "codex")
	w.Run("loop", "--task", "@sh sh play.sh", "--validate", "test -s work").Exits(0, "passed, in round 2")
	w.OK("loop", "land", "--branch", "done")
	if got := sh("git diff --name-only HEAD done; git show done:work"); got != "work\nfinal\n" {
		t.Errorf("the branch has %q", got)
	}
	w.OK("down")
}
