package scenario

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestAPurgeTakesEveryArtifactAndNothingElse(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	own := slices.Concat(h.plant(strings.ToUpper(victim), deadPID), h.plantJob(victim))
	h.plant(neighbour, deadPID+1)
	history := h.Write(h.config+"/history.jsonl", victim)
	h.Write(h.config+"/projects/-key/memory/MEMORY.md", "remember")
	h.Write(h.config+"/projects/-key/"+victim+".jsonl.bak", "the user's copy")
	before := h.snapshot()

	h.Run("conversation", "purge", victim).Exits(1, "--yes")
	plan := h.purge(0, "--dry-run")
	h.expect(before)

	r := h.OK("conversation", "purge", victim, "--yes")
	done := rig.Decode[view.Purge](r)
	h.expect(without(before, own))
	if len(done.Removed) != len(own) || done.Bytes == 0 || done.Bytes != plan.Bytes || len(plan.Removed) != 0 ||
		!slices.Contains(done.Shared, history) {
		t.Errorf("planned %+v\ndone %+v", plan, done)
	}
	if last := done.Removed[len(done.Removed)-1]; last.What != "transcript" ||
		strings.Contains(r.Stdout+r.Stderr, keyHex) {
		t.Errorf("the evidence did not go last, or a key is shown: %s", r)
	}
	if again := h.purge(0, "--agent", "claude"); len(again.Removed) > 0 {
		t.Errorf("a second purge removed %v", again.Removed)
	}
	h.Run("conversation", "purge", victim, "--yes").Exits(1, "no agent has any trace")
}

func TestAMalformedIDTouchesNothing(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	h.plant(victim, deadPID)
	h.Write(h.config+"/projects/-key/memory/MEMORY.md", "remember")
	before := h.snapshot()
	for _, id := range []string{"memory", "..", "", "*", victim[:8], victim + "/", "../-key/" + victim, victim + "\n"} {
		h.Run("conversation", "purge", "--agent", "claude", "--yes", id).Exits(1, "not a whole conversation id")
	}
	h.Run("conversation", "purge", "--yes", "memory").Exits(1)
	h.expect(before)
}

func TestLinksAreNeverFollowedBelowARoot(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	h.Must(os.Symlink(h.Mkdir(h.Dir, "dotfiles"), h.config))
	h.config = h.Dir + "/dotfiles"
	precious := filepath.Dir(h.Write(h.Dir+"/precious/"+victim+".jsonl", "behind a link"))
	h.Mkdir(h.config, "projects")
	h.Must(os.Symlink(precious, h.config+"/projects/-linked"))
	leaf := h.Mkdir(h.config, "session-env") + "/" + victim
	h.Must(os.Symlink(precious, leaf))
	before := h.snapshot()

	for range 2 {
		// The second time the only trace is one that will not be removed, and it still chooses the adapter.
		done := h.purge(5)
		h.expect(without(before, []string{leaf}))
		if len(done.Residual) != 1 || !strings.Contains(done.Residual[0].Reason, "-linked is a link") {
			t.Errorf("got %+v", done)
		}
	}
}

func TestAForkBehindALinkIsNamedOrItsFolderIs(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	h.plant(victim, deadPID)
	h.Write(h.Dir+"/elsewhere/"+neighbour+".jsonl", `{"uuid":"a","forkedFrom":{"sessionId":"`+victim+`"}}`+"\n")
	linked := h.config + "/projects/-linked"
	h.Must(os.Symlink(h.Dir+"/elsewhere", linked))
	// Only where the system has no sandbox can the adapter read behind the link.
	done := rig.Decode[view.Purge](h.Run("conversation", "purge", victim, "--yes"))
	named := func(r purge.Residue) bool { return strings.Contains(r.Reason, neighbour) }
	if len(done.Removed) == 0 || !slices.Contains(done.Shared, linked) && !slices.ContainsFunc(done.Residual, named) {
		t.Errorf("got %+v", done)
	}
}

func TestACheckoutAndAnotherConversationsJobSurvive(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	own := h.plant(victim, deadPID)
	h.plantJob(neighbour)
	scratch := own[len(own)-1]
	h.Write(scratch+"/clone/.git/HEAD", "ref: refs/heads/unpushed")
	before := h.snapshot()
	if done := h.purge(5); len(done.Residual) != 1 || done.Residual[0].Path != scratch {
		t.Errorf("got %+v", done.Residual)
	}
	h.expect(without(before, own[:len(own)-1]))

	h.Must(os.Rename(scratch+"/clone", h.Dir+"/rescued"))
	if done := h.purge(0); len(done.Removed) != 1 {
		t.Errorf("the second run removed %+v", done.Removed)
	}
}

func TestALivePidHoldsUnlessItIsProvablyReused(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t).With("TZ=Asia/Seoul", "LANG=ko_KR.UTF-8"))
	h.plant(victim, deadPID)
	live, err := proc.Find(h.Spawn("sleep", "600").Process.Pid)
	h.Must(err)
	for _, startedAt := range []string{
		millis(live.Started), millis(live.Started.Add(-1500 * time.Millisecond)), "NaN", "Infinity", "true",
		"-1", "1e400",
	} {
		h.record(live.PID, strings.ToUpper(victim), startedAt)
		h.Run("conversation", "in-use", victim, "--agent", "claude").Exits(4, fmt.Sprint("pid ", live.PID))
	}
	before := h.snapshot()
	h.Run("conversation", "purge", victim, "--yes").Exits(4, fmt.Sprint("pid ", live.PID))
	h.expect(before)

	h.record(live.PID, victim, millis(live.Started.Add(-2500*time.Millisecond)))
	h.purge(0)
}

func TestAnIDOnACommandLineHoldsUnlessItIsTheCallers(t *testing.T) {
	h := newClaudeHome(rig.OnTmux(t))
	// Other tests have the usual id on their command lines, and every process on the machine is seen.
	const id = "c0ffee00-3333-4333-8333-abcdefabcdef"
	h.plant(id, deadPID)
	h.Spawn("sh", "-c", `"$0" conversation in-use `+id+`; exit $?`, h.Mam).Result().Exits(0, `"free"`)
	holder := h.Spawn("sh", "-c", "sleep 600; :", "--resume="+strings.ToUpper(id))
	h.Run("conversation", "purge", id, "--yes").Exits(4, fmt.Sprint("pid ", holder.Process.Pid))
}

func TestAFenceKeepsAResumeOutForAsLongAsItsOwnerLives(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.Do(name, "hello").Exits(0)
	id := rig.JSON[view.Session](w, "stop", name).ConversationID
	owner, err := proc.Find(w.Spawn("sleep", "600").Process.Pid)
	w.Must(err)
	r, err := registry.Open(t.Context(), w.State)
	w.Must(err)
	defer r.Close()
	w.Must(r.Update(t.Context(), func(tx *registry.Tx) error {
		return tx.Raise(t.Context(), registry.ConversationFence("example", id), registry.Fence{
			Owner: owner.ID, Purpose: "mam is purging it",
		})
	}))
	w.Run("resume", name).Exits(4, "is purging", fmt.Sprint(owner.PID))
	w.Run("conversation", "purge", strings.ToUpper(string(id)), "--yes").Exits(4, "is purging")
	proc.End(t.Context(), 0, owner.ID)
	w.OK("resume", name)
}

func TestStopPurgesWhatBeganInTheSessionAndItsHomeAtLaunch(t *testing.T) {
	w := rig.OnTmux(t)
	home := w.Dir + "/account"
	name := w.With("MAM_EXAMPLE_HOME=" + home).Create()
	w.Do(name, "hello").Exits(0)
	w.Run("conversation", "purge", string(w.Session(name).ConversationID), "--yes").Exits(4, "session "+name)
	w.Type(name, "/clear\rmore\r")
	w.Await("the second conversation", func() bool {
		stored, _ := os.ReadDir(home + "/conversations")
		return len(stored) == 2
	})

	w.Run("stop", name, "--purge-conversation").Exits(1, "--yes")
	done := rig.Decode[view.SessionPurge](w.OK("stop", name, "--purge-conversation", "--yes"))
	left, _ := filepath.Glob(home + "/*/*")
	if len(left) > 0 || len(done.ConversationIDs) != 2 || !slices.Contains(done.Shared, w.State+"/registry.db") ||
		len(rig.JSON[[]view.Session](w, "status")) > 0 {
		t.Errorf("left %v after %+v", left, done)
	}
}

func TestASessionWithResidueKeepsItsRow(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.Do(name, "hello").Exits(0)
	w.OK("stop", name)
	stored := w.Home + "/.mam-example/conversations"
	w.Must(os.Rename(stored, stored+"-moved"))
	w.Must(os.Symlink("conversations-moved", stored))
	w.Run("stop", name, "--purge-conversation", "--yes").Exits(5, "is a link", "stays registered")
	w.OK("resume", name)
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

		done := rig.Decode[view.SessionPurge](w.OK("stop", "mine", "--purge-conversation", "--yes"))
		w.Mux.AwaitScreen(shell, "back in the shell")
		if stored, _ := os.ReadDir(w.Dir + "/mine/conversations"); len(stored) != 1 || len(done.Kept) != 1 {
			t.Errorf("stored %v after %+v", stored, done)
		}
	})
}

func init() {
	// Each case runs a real purge, so there are few, and they are the same on every run.
	for name, value := range map[string]string{
		"rapid.seed": "20261225", "rapid.checks": "25", "rapid.nofailfile": "true",
	} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func TestEverythingOutsideThePlanIsUnchanged(t *testing.T) {
	w := rig.OnTmux(t)
	names := []string{
		victim, strings.ToUpper(victim), neighbour, victim[:8], victim[:35], victim + "0", "x" + victim, "memory",
	}
	suffixes := []string{"", "", ".jsonl", ".jsonl.bak", ".json", "/file", "/deep/.git/HEAD", "/state.json"}
	rapid.Check(t, func(rt *rapid.T) {
		h := newClaudeHome(w)
		outside := h.Dir + "/outside"
		for _, folder := range append([]string{h.config, outside}, h.temps...) {
			h.Must(os.RemoveAll(folder))
		}
		h.Write(outside+"/"+victim+"/file", "outside")
		h.Write(outside+"/"+victim+".jsonl", "outside")
		places := []string{
			h.config + "/projects/-a", h.config + "/projects/-b", h.config + "/file-history", h.config + "/jobs",
			h.temps[0] + "/-a", h.temps[2] + "/-b",
		}
		for _, place := range rapid.SliceOfNDistinct(rapid.SampledFrom(places), 0, 2, rapid.ID).
			Draw(rt, "linked folders") {
			h.Must(os.Symlink(outside, h.Mkdir(filepath.Dir(place))+"/"+filepath.Base(place)))
		}
		for range 30 {
			path := rapid.SampledFrom(places).Draw(rt, "place") + "/" + rapid.SampledFrom(names).Draw(rt, "name") +
				rapid.SampledFrom(suffixes).Draw(rt, "suffix")
			// A name that is taken is skipped.
			if os.MkdirAll(filepath.Dir(path), 0o700) == nil && rapid.IntRange(0, 3).Draw(rt, "link") == 0 {
				_ = os.Symlink(outside, path)
			} else {
				_ = os.WriteFile(path, fmt.Appendf(nil, `{"sessionId":%q}`, neighbour), 0o600)
			}
		}
		before := h.snapshot()
		var planned []string
		for _, item := range h.purge(0, "--agent", "claude", "--dry-run").Planned {
			planned = append(planned, item.Path)
			if stem := strings.TrimSuffix(filepath.Base(item.Path), ".jsonl"); !strings.EqualFold(stem, victim) {
				rt.Fatalf("%s is planned", item.Path)
			}
		}
		if r := h.Run("conversation", "purge", victim, "--agent", "claude", "--yes"); r.Code != 0 && r.Code != 5 {
			rt.Fatal(r)
		}
		if lines := differences(without(before, planned), h.snapshot()); len(lines) > 0 {
			rt.Fatal(strings.Join(lines, "\n"))
		}
	})
}

// BenchmarkPurgeAmongTenThousand times the whole command, with and without the neighbours.
func BenchmarkPurgeAmongTenThousand(b *testing.B) {
	for _, neighbours := range []int{0, 10_000} {
		h := newClaudeHome(rig.New(b, mux.Tmux))
		for i := range neighbours {
			id := fmt.Sprintf("%08x-4444-4444-8444-abcdefabcdef", i)
			h.Write(fmt.Sprintf("%s/projects/-key%d/%s.jsonl", h.config, i%100, id), "{}\n")
			h.Mkdir(h.config, "session-env", id)
			h.Mkdir(h.config, "file-history", id)
		}
		for _, agent := range []string{"claude", ""} {
			b.Run(fmt.Sprintf("neighbours=%d/agent=%s", neighbours, agent), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					h.plant(victim, deadPID)
					b.StartTimer()
					h.purge(0, "--agent="+agent)
				}
			})
		}
	}
}
