package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// usedSession creates a session and gives it a stored conversation.
func usedSession(w *rig.World, agentArgs ...string) (string, sdk.ConversationID) {
	w.T.Helper()
	name := w.Create(agentArgs...)
	w.Do(name, "hello").Exits(0)
	return name, w.Session(name).ConversationID
}

func isStored(w *rig.World, id sdk.ConversationID) bool {
	return w.Read(fmt.Sprintf("%s/.mam-example/conversations/%s.jsonl", w.Home, id)) != ""
}

// withAgentWrapper returns a caller whose example agent first runs a line of shell.
func withAgentWrapper(w *rig.World, line string) *rig.World {
	bin := w.Mkdir(w.Dir, "wrapper")
	w.Must(os.Chmod(w.Write(bin+"/mam-example-agent",
		fmt.Sprintf("#!/bin/sh\n%s\nexec %s \"$@\"\n", line, text.Quote(rig.Bin+"/mam-example-agent"))), 0o700))
	return w.With("PATH=" + bin + ":" + w.Mux.BinDir + ":/usr/bin:/bin")
}

// heldReset starts a reset that cannot finish until it is released, since its new agent does not come up.
func heldReset(w *rig.World, args ...string) (reset *rig.Command, release func()) {
	gate := w.Dir + "/gate"
	held := withAgentWrapper(w, fmt.Sprintf("echo at the gate; until [ -e %s ]; do sleep 0.02; done", text.Quote(gate)))
	return held.Start(append([]string{"reset", "--yes"}, args...)...), func() { w.Write(gate, "") }
}

func expectFresh(w *rig.World, name string, old sdk.ConversationID, kept bool) {
	w.T.Helper()
	w.Do(name, "@say alive").Exits(0, "alive")
	if s := w.Session(name); s.ConversationID == old || len(s.Conversations) != 1 || isStored(w, old) != kept {
		w.T.Fatalf("%s is stored: %v, and the session is %+v", old, isStored(w, old), s)
	}
}

func TestResetRenewsThisWorkspacesSessionsAndNoOthers(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		first, old := usedSession(w, "--put-back")
		w.OK("create", "--agent", "example", "idle", "--role", "reviewer")
		other := w.In(w.Mkdir(w.Dir, "other"))
		namesake, theirs := usedSession(other)
		before := w.Session(first)

		w.Run("reset").Exits(1, "--all")
		w.Run("reset", first, "missing", "--yes").Exits(1, "missing")
		w.Run("reset", "--all").Exits(1, "--yes")
		w.Run("reset", "--all", "--dry-run").Exits(0, "erase conversation "+string(old))
		if w.Session(first).PID != before.PID || !isStored(w, old) {
			t.Fatal("something changed before the reset")
		}

		for _, done := range rig.JSON[[]view.Reset](w, "reset", "--all", "--yes") {
			if j := w.Job(string(done.OnboardingJob)); j.Status != job.Completed {
				t.Errorf("the onboarding of %s is %s", done.Name, j.Status)
			}
		}
		expectFresh(w, first, old, false)
		if argv := w.Agent(first).Argv(); !slices.Contains(argv, "--put-back") ||
			w.Session("idle").Roles[0] != "reviewer" {
			t.Errorf("started as %q, beside %+v", argv, w.Session("idle"))
		}
		if s := other.Session(namesake); s.ConversationID != theirs || s.PID == 0 || !isStored(w, theirs) {
			t.Errorf("the other workspace has %+v", s)
		}
	})
}

func TestAKeptConversationOutlivesTheNextReset(t *testing.T) {
	w := rig.OnTmux(t)
	name, old := usedSession(w)
	w.Run("reset", name, name, "--keep-conversation").Exits(0, string(old)+" is kept")
	w.OK("reset", name, "--yes")
	expectFresh(w, name, old, true)
}

func TestAConversationFoundLateIsErasedOnlyIfItVerifiesForTheFolder(t *testing.T) {
	t.Parallel()
	for name, verifies := range map[string]bool{"verified": true, "unverified": false} {
		t.Run(name, func(t *testing.T) {
			w := rig.OnTmux(t)
			name := w.Create()
			w.Type(name, "/clear\rmore\r")
			var stored []string
			w.Await("the reply", func() bool {
				stored, _ = filepath.Glob(w.Home + "/.mam-example/conversations/*")
				return len(stored) == 1 && strings.Contains(w.Read(stored[0]), "I am scripted")
			})
			if !verifies {
				w.Write(stored[0], strings.ReplaceAll(w.Read(stored[0]), `"folder"`, `"unknown"`))
			}
			r := w.OK("reset", name, "--yes")
			if erased := w.Read(stored[0]) == ""; erased != verifies {
				t.Errorf("erased is %v after %s", erased, r)
			}
		})
	}
}

func TestAnOpenJobRefusesTheWholeReset(t *testing.T) {
	w := rig.OnTmux(t)
	free, old := usedSession(w)
	id := w.Submit(w.Create(), "@until never")
	w.Run("reset", "--all", "--yes").Exits(1, "open job "+id)
	w.Do(free, "hello").Exits(0)
	if w.Session(free).ConversationID != old {
		t.Error("the free session was reset")
	}
}

func TestAResetsFenceRefusesAllOthersAndNamesItsHolder(t *testing.T) {
	w := rig.OnTmux(t)
	name, old := usedSession(w)
	bystander := w.Create()
	link := w.Dir + "/link"
	w.Must(os.Symlink(w.Folder, link))
	reset, release := heldReset(w, name)
	reset.AwaitStderr("Starting")
	for _, args := range [][]string{
		{"job", "submit", "--to", name, "--prompt", "hello"},
		{"create", "--agent", "example", name},
		{"resume", name},
		{"stop", name, "--purge-conversation", "--yes"},
		{"reset", "--all", "--yes"},
	} {
		w.In(w.Home).Run(append(args, "--workspace", link+"/.")...).
			Exits(1, fmt.Sprintf("held by a reset (pid %d)", reset.Process.Pid))
	}
	w.Do(bystander, "hello").Exits(0)
	release()
	reset.Result().Exits(0)
	expectFresh(w, name, old, false)
}

func TestRacingResetsAndSubmitsLoseNoJobAndNoSession(t *testing.T) {
	w := rig.OnTmux(t)
	name, _ := usedSession(w)
	for round := range 4 {
		resets := []*rig.Command{w.Start("reset", name, "--yes"), w.Start("reset", "--all", "--yes")}
		if round%2 == 1 {
			w.OK("status") // lets the resets get ahead
		}
		if r := w.Do(name, "@say raced"); r.Code != 0 {
			r.Exits(1, "held by a reset")
		}
		for _, reset := range resets {
			if r := reset.Result(); r.Code != 0 && (r.Code != 1 || strings.Contains(r.Stderr, "Stopping") ||
				!strings.Contains(r.Stderr, "held by a reset") && !strings.Contains(r.Stderr, "open job")) {
				t.Fatal(r)
			}
		}
	}
	w.Do(name, "hello").Exits(0)
	if stored, _ := filepath.Glob(w.Home + "/.mam-example/conversations/*"); len(stored) != 1 {
		t.Errorf("stored: %v", stored)
	}
}

func killReset(w *rig.World, reset *rig.Command) {
	w.Must(reset.Process.Kill())
	reset.Result().Exits(-1)
}

func TestAKilledResetIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	for _, step := range []string{"Stopping", "Erasing", "Starting", "started"} {
		t.Run(step, func(t *testing.T) {
			w := rig.OnTmux(t)
			name, old := usedSession(w)
			reset, release := heldReset(w, name)
			if step == "started" {
				reset.AwaitStderr("Starting")
				w.Await("the new agent", func() bool {
					return strings.Contains(w.Run("peek", name).Stdout, "at the gate")
				})
			} else {
				reset.AwaitStderr(step)
			}
			killReset(w, reset)
			release()
			if done := rig.JSON[[]view.Reset](w, "reset", "--yes"); len(done) != 1 || !done[0].Continued {
				t.Errorf("finished %+v", done)
			}
			expectFresh(w, name, old, false)
			w.Run("reset", "--yes").Exits(1, "name the sessions")
		})
	}
}

func TestAKilledResetThatKeptStillKeeps(t *testing.T) {
	w := rig.OnTmux(t)
	name, old := usedSession(w)
	reset, _ := heldReset(w, name, "--keep-conversation")
	reset.AwaitStderr("Stopping")
	killReset(w, reset)
	w.OK("reset", name, "--yes")
	expectFresh(w, name, old, true)
}

func TestADeadResetsFenceIsIgnoredAndItsSpecLapsesWithUse(t *testing.T) {
	t.Parallel()
	for how, use := range map[string]func(*rig.World, string){
		"job":    func(w *rig.World, name string) { w.Do(name, "hello").Exits(0) },
		"resume": func(w *rig.World, name string) { w.OK("stop", name); w.OK("resume", name) },
		"person": func(w *rig.World, name string) { w.Enter(name, "hello"); w.AwaitScreen(name, "I am scripted") },
	} {
		t.Run(how, func(t *testing.T) {
			w := rig.OnTmux(t)
			name, _ := usedSession(w)
			reset, release := heldReset(w, name)
			reset.AwaitStderr("Starting")
			w.Await("the new agent", func() bool { return w.Session(name).Status == "running" })
			killReset(w, reset)
			release()
			w.AwaitState(name, sdk.StateIdle)
			w.Run("reset", "--dry-run").Exits(0, "cut short")
			use(w, name)
			w.Run("reset", "--yes").Exits(1, "name the sessions")
		})
	}
}

func TestASessionComesBackFromAResetThatCouldNotErase(t *testing.T) {
	t.Parallel()
	t.Run("residue", func(t *testing.T) {
		w := rig.OnTmux(t)
		name, old := usedSession(w)
		stored := w.Home + "/.mam-example/conversations"
		w.Must(os.Rename(stored, stored+"-moved"))
		w.Must(os.Symlink("conversations-moved", stored))
		w.Run("reset", name, "--yes").Exits(5, "is a link", "mam conversation purge "+string(old))
		expectFresh(w, name, old, true)
	})
	t.Run("in use", func(t *testing.T) {
		w := rig.OnTmux(t)
		name, old := usedSession(w)
		m := w.Mux.Start()
		w.Mux.AwaitScreen(w.Mux.Open(m, "/usr/bin/env", "HOME="+w.Home, rig.Bin+"/mam-example-agent", "--resume",
			string(old)), "idle")
		w.Run("reset", name, "--yes").Exits(4, "is in use", "mam conversation purge "+string(old))
		expectFresh(w, name, old, true)
	})
}

func TestASessionOutlivesAnAgentThatDiesInItsReset(t *testing.T) {
	w := rig.OnTmux(t)
	name, old := usedSession(w)
	withAgentWrapper(w, "echo broken; exit 9").Run("reset", name, "--yes").Exits(1, "broken", "mam reset "+name)
	w.OK("reset", "--yes")
	expectFresh(w, name, old, false)
}

func TestAnAgentAtWorkCannotResetItself(t *testing.T) {
	w := rig.OnTmux(t)
	name, old := usedSession(w)
	w.Do(name, `@sh "$REPORT_MAM" reset `+name+` --yes`).Exits(0, "has the open job")
	if !isStored(w, old) {
		t.Error("the conversation was erased under its job")
	}
}
