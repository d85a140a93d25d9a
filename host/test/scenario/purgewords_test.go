package scenario

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestAPurgeSaysWhichHomesHoldTheConversation(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	work := h
	work.config = h.Home + "/.claude-work"
	h.Configure("agents: {work: {plugin: claude, env: {CLAUDE_CONFIG_DIR: ~/.claude-work}}}")
	work.plant(victim, deadPID)
	before := h.snapshot()
	h.Run("conversation", "purge", victim, "--yes", "--agent", "claude").Exits(1, "--agent work")
	none := h.Run("conversation", "purge", victim, "--yes", "--agent", "codex").Exits(0, "nothing was erased")
	if done := rig.Decode[view.Purge](none); len(done.ConversationIDs) > 0 {
		t.Errorf("got %+v", done)
	}
	h.expect(before)

	h.plant(victim, deadPID)
	h.Run("conversation", "purge", victim, "--yes").Exits(1, "both claude and work")
	h.Run("conversation", "purge", victim, "--yes", "--agent", "claude").Exits(0, "A copy stays", "--agent work")
	if done := h.purge(0); done.Agent != "work" {
		t.Errorf("got %+v", done)
	}
}

func TestALinkedTranscriptIsCalledALinkAndHidesNoOther(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	key := h.config + "/projects/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(h.Folder, "-")
	text := h.Read(h.plant(neighbour, deadPID)[0])
	h.Write(key+"/"+neighbour+".jsonl", text)
	target := h.Write(h.Dir+"/archive/old.jsonl", text)
	h.Must(os.Symlink(target, key+"/"+victim+".jsonl"))
	h.Run("conversation", "list").Exits(0, neighbour)
	h.Run("conversation", "purge", victim, "--yes").Exits(0, "only the link", target)
}

func TestABareRepositoryIsResidue(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	own := h.plant(victim, deadPID)
	scratch := own[len(own)-1]
	h.Spawn("git", "init", "-q", "--bare", scratch+"/only-copy").Result().Exits(0)
	if done := h.purge(5); len(done.Residual) != 1 || h.Read(scratch+"/only-copy/HEAD") == "" {
		t.Errorf("got %+v", done.Residual)
	}
}

func TestAPurgeTakesNoMoreThanWasConfirmed(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	// The terminal's own command line holds the id, which would block other tests' purges.
	const id = "c0ffee00-4444-4444-8444-abcdefabcdef"
	h.plant(id, deadPID)
	p := atTerminal(t, h.World, "conversation", "purge", id)
	p.sees("It began in", "[y/N]")
	h.Write(h.config+"/projects/-other/"+id+".jsonl", "{}")
	before := h.snapshot()
	p.press("y", "Enter")
	p.sees("has grown", "exit 1")
	h.expect(before)
}

func TestAStopThatPurgesHasADryRun(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.Do(name, "hello").Exits(0)
	w.Run("stop", name, "--dry-run").Exits(1, "--purge-conversation")
	plan := rig.Decode[view.SessionPurge](w.OK("stop", name, "--purge-conversation", "--dry-run"))
	w.Do(name, "still here").Exits(0)
	done := rig.Decode[view.SessionPurge](w.OK("stop", name, "--purge-conversation", "--yes"))
	if !plan.DryRun || plan.Bytes == 0 || plan.SessionRemoved ||
		plan.Planned[len(plan.Planned)-1].Path != done.Removed[len(done.Removed)-1].Path {
		t.Errorf("planned %+v\nand did %+v", plan, done)
	}
}

func TestAConversationBegunWhileMamAsksIsNotErased(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"stop", "one", "--purge-conversation"}, {"reset", "one"}} {
		t.Run(args[0], func(t *testing.T) {
			w := rig.OnTmux(t)
			w.OK("create", "one", "--agent", "example")
			w.Do("one", "hello").Exits(0)
			p := atTerminal(t, w, args...)
			p.sees("[y/N]")
			w.Type("one", "/clear\rmore\r")
			w.Await("the second conversation", func() bool { return strings.Contains(transcript(w), `"text":"more"`) })
			p.press("y", "Enter")
			p.sees("nothing was", "exit 1")
			if stored := transcript(w); !strings.Contains(stored, `"text":"more"`) ||
				!strings.Contains(stored, "brief.md") {
				t.Errorf("only this is left: %s", stored)
			}

			p = atTerminal(t, w, args...)
			p.sees("[y/N]")
			p.press("y", "Enter")
			p.sees("exit 0")
			if stored := transcript(w); strings.Contains(stored, `"text":"more"`) {
				t.Errorf("this is left: %s", stored)
			}
		})
	}
}
