package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/claudehome"
)

const (
	victim = "0a1b2c3d-1111-4111-8111-abcdefabcdef"
	// neighbour shares the eight digits that name a background job's folder.
	neighbour = "0a1b2c3d-2222-4222-8222-abcdefabcdef"
	deadPID   = claudehome.DeadPID
)

// withClaudeHome returns a caller for whom mam looks in a home of Claude Code's, and that home.
func withClaudeHome(w *rig.World) (*rig.World, claudehome.Home) {
	h := claudehome.New(w.T, w.Dir, w.Folder)
	return w.With(h.Environ...), h
}

func purgeVictim(w *rig.World, flags ...string) rig.Result {
	w.T.Helper()
	return w.Run(append([]string{"conversation", "purge", victim}, flags...)...)
}

func TestAPurgeTakesEveryArtifactAndNothingElse(t *testing.T) {
	w, h := withClaudeHome(rig.OnTmux(t))
	own := slices.Concat(h.Plant(strings.ToUpper(victim), deadPID), h.PlantJob(victim))
	h.Plant(neighbour, deadPID+1)
	history := h.Put(h.Root+"/history.jsonl", victim)
	h.Put(h.Root+"/projects/-key/memory/MEMORY.md", "remember")
	h.Put(h.Root+"/projects/-key/"+victim+".jsonl.bak", "the user's copy")
	before := h.Snapshot()

	w.Run("conversation", "purge", "memory", "--yes").Exits(1, "not a whole conversation id")
	purgeVictim(w, "--agent=claude").Exits(1, "--yes")
	plan := rig.Decode[view.Purge](purgeVictim(w, "--agent=claude", "--yes", "--dry-run").Exits(0))
	h.Expect(before)

	r := purgeVictim(w, "--yes").Exits(0)
	done := rig.Decode[view.Purge](r)
	h.Expect(before.Without(own...))
	sameSize := done.Bytes > 0 && done.Bytes == plan.Bytes
	if len(done.Removed) != len(own) || !sameSize || len(plan.Removed) != 0 || !slices.Contains(done.Shared, history) {
		t.Fatalf("planned %+v\ndone %+v", plan, done)
	}
	if done.Removed[len(own)-1].What != "transcript" || strings.Contains(r.Stdout+r.Stderr, claudehome.Key) {
		t.Errorf("the evidence did not go last, or a key is shown: %s", r)
	}
	if again := rig.Decode[view.Purge](purgeVictim(w, "--agent=claude", "--yes").Exits(0)); len(again.Removed) > 0 {
		t.Errorf("a second purge removed %v", again.Removed)
	}
	purgeVictim(w, "--yes").Exits(1, "no agent has any trace")
}

func TestAPurgeSaysWhatStaysInAnotherHomeInAForkAndBehindALink(t *testing.T) {
	w, h := withClaudeHome(rig.OnTmux(t))
	w.Configure("agents: {work: {plugin: claude, env: {CLAUDE_CONFIG_DIR: ~/.claude-work}}}")
	work := h
	work.Root = w.Home + "/.claude-work"
	inWork := work.Plant(victim, deadPID)
	own := h.Plant(victim, deadPID)
	before := h.Snapshot()
	none := purgeVictim(w, "--yes", "--agent=codex").Exits(0, "nothing was erased")
	if done := rig.Decode[view.Purge](none); len(done.ConversationIDs) > 0 {
		t.Errorf("got %+v", done)
	}
	purgeVictim(w, "--yes", "--agent=claude").Exits(0, "A copy stays", "--agent work")
	h.Expect(before.Without(own...))

	line := fmt.Sprintf(`{"type":"user","uuid":"1","cwd":%q,"forkedFrom":{"sessionId":%q}}`, w.Folder, victim)
	fork := h.Put(work.Root+"/projects/-key/"+neighbour+".jsonl", line)
	before = h.Snapshot()
	done := rig.Decode[view.Purge](purgeVictim(w, "--yes", "--agent=work").Exits(5))
	h.Expect(before.Without(inWork...))
	left := done.Residual[0]
	if done.Agent != "work" || left.Path != fork || !strings.Contains(left.Reason, "conversation purge "+neighbour) {
		t.Errorf("got %+v", done)
	}

	const listed = "0a1b2c3d-5555-4555-8555-abcdefabcdef"
	key := h.Root + "/projects/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(w.Folder, "-")
	text := w.Read(h.Plant(listed, deadPID)[0])
	h.Put(key+"/"+listed+".jsonl", text)
	target := h.Put(w.Dir+"/archive/old.jsonl", text)
	h.Link(target, key+"/"+victim+".jsonl")
	w.Run("conversation", "list").Exits(0, listed)
	purgeVictim(w, "--yes", "--agent=claude").Exits(0, "only the link", target)
}

func TestAConversationIsHeldByALivePidOrACommandLineButNotByItsCaller(t *testing.T) {
	w, h := withClaudeHome(rig.OnTmux(t).With("TZ=Asia/Seoul", "LANG=ko_KR.UTF-8"))
	// Other tests have the usual id on their command lines, and every process on the machine is seen.
	const id = "c0ffee00-3333-4333-8333-abcdefabcdef"
	h.Plant(id, deadPID)
	live, err := proc.Find(w.Spawn("sleep", "600").Process.Pid)
	w.Must(err)
	inUseIfStarted := func(at time.Time) rig.Result {
		h.PlantProcess(live.PID, id, fmt.Sprint(at.UnixMilli()))
		return w.Spawn("sh", "-c", `"$0" conversation in-use --agent claude `+id+`; exit $?`, w.Mam).Result()
	}
	inUseIfStarted(live.Started).Exits(4, fmt.Sprint("pid ", live.PID))
	inUseIfStarted(live.Started.Add(-2500*time.Millisecond)).Exits(0, `"free"`)

	holder := w.Spawn("sh", "-c", "sleep 600; :", "--resume="+strings.ToUpper(id))
	w.Run("conversation", "purge", id, "--yes", "--agent=claude").Exits(4, fmt.Sprint("pid ", holder.Process.Pid))
}

func TestAPurgeTakesNoMoreThanWasConfirmed(t *testing.T) {
	w, h := withClaudeHome(rig.OnTmux(t))
	// The terminal's own command line holds the id, which would block other tests' purges.
	const id = "c0ffee00-4444-4444-8444-abcdefabcdef"
	h.Plant(id, deadPID)
	p := atTerminal(t, w, "conversation", "purge", id, "--agent=claude")
	p.sees("It began in", "[y/N]")
	h.Put(h.Root+"/projects/-other/"+id+".jsonl", "{}")
	before := h.Snapshot()
	p.press("y", "Enter")
	p.sees("has grown", "exit 1")
	h.Expect(before)
}

// BenchmarkPurgeAmongTenThousand times the whole command, with and without the neighbours.
func BenchmarkPurgeAmongTenThousand(b *testing.B) {
	for _, neighbours := range []int{0, 10_000} {
		w, h := withClaudeHome(rig.New(b, mux.Tmux))
		for i := range neighbours {
			id := fmt.Sprintf("%08x-4444-4444-8444-abcdefabcdef", i)
			h.Put(fmt.Sprintf("%s/projects/-key%d/%s.jsonl", h.Root, i%100, id), "{}\n")
			w.Mkdir(h.Root, "session-env", id)
			w.Mkdir(h.Root, "file-history", id)
		}
		for _, agent := range []string{"claude", ""} {
			b.Run(fmt.Sprintf("neighbours=%d/agent=%s", neighbours, agent), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					h.Plant(victim, deadPID)
					b.StartTimer()
					purgeVictim(w, "--yes", "--agent="+agent).Exits(0)
				}
			})
		}
	}
}
