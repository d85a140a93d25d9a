package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// heldReset starts a reset that cannot finish until it is released, since its new agent does not come up.
func heldReset(w *rig.World, args ...string) (reset *rig.Command, release func()) {
	gate := w.Write(w.Dir+"/gate", "")
	line := fmt.Sprintf("echo at the gate; while [ -e %s ]; do sleep 0.05; done", text.Quote(gate))
	reset = withAgentWrapper(w, line).Start(append([]string{"reset", "--yes"}, args...)...)
	return reset, func() { w.Must(os.Remove(gate)) }
}

// killReset kills a reset once it has begun a step.
func killReset(w *rig.World, step string, args ...string) {
	w.T.Helper()
	reset, release := heldReset(w, args...)
	if step == "started" {
		reset.AwaitStderr("Starting")
		w.Await("the new agent", func() bool { return onRecord(w, args[0]).Status == session.Running })
		w.Mux.AwaitScreen(onRecord(w, args[0]).Run.Pane, "at the gate")
	} else {
		reset.AwaitStderr(step)
	}
	w.Must(reset.Process.Kill())
	reset.Result().Exits(-1)
	release()
}

// expectFresh checks that a session works, on one conversation that is not its old one, and returns that.
func expectFresh(w *rig.World, name string, old sdk.ConversationID, kept bool) sdk.ConversationID {
	w.T.Helper()
	w.Do(name, "@say alive").Exits(0, "alive")
	s := onRecord(w, name)
	if s.Conversation().ID == old || len(s.Conversations) != 1 || isStored(w, old) != kept {
		w.T.Fatalf("%s is stored: %v, and the session is %+v", old, isStored(w, old), s)
	}
	return s.Conversation().ID
}

func TestResetRenewsThisWorkspacesSessionsAndNoOthers(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		first, old := usedSession(w, "--put-back")
		w.OK("create", "--agent", "example", "idle", "--role", "reviewer")
		other := w.In(w.Mkdir(w.Dir, "other"))
		namesake, theirs := usedSession(other)
		untouched := onRecord(other, namesake).Run.Agent

		done := rig.JSON[[]view.Reset](w, "reset", "--all", "--yes")
		for _, reset := range done {
			if j := w.Job(string(reset.OnboardingJob)); j.Status != job.Completed {
				t.Errorf("the onboarding of %s is %s", reset.Name, j.Status)
			}
		}
		expectFresh(w, first, old, false)
		argv, roles := onRecord(w, first).Run.Agent.Argv(), onRecord(w, "idle").Spec.Roles
		if len(done) != 2 || !slices.Contains(argv, "--put-back") || roles[0] != "reviewer" {
			t.Errorf("started as %q, beside a %s, by %+v", argv, roles, done)
		}
		if conversationOf(other, namesake) != theirs || untouched.Life() != proc.Alive || !isStored(w, theirs) {
			t.Errorf("the other workspace has %+v", onRecord(other, namesake))
		}
	})
}

func TestARefusedResetChangesNothing(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure(fmt.Sprintf("agents: {mine: {command: [%q], idle: idle}}", rig.Bin+"/mam-example-agent"))
	name, old := usedSession(w)
	agent := onRecord(w, name).Run.Agent
	w.Run("reset").Exits(1, "--all")
	w.Run("reset", name, "missing", "--yes").Exits(1, "missing")
	w.Run("reset", "--all").Exits(1, "--yes")
	w.Run("reset", "--all", "--dry-run").Exits(0, "erase conversation "+string(old))

	w.OK("create", "plain", "--agent", "mine")
	plain := onRecord(w, "plain").Run.Agent
	for _, flag := range []string{"--dry-run", "--yes"} {
		w.Run("reset", "plain", flag).Exits(1, "cannot purge", "--keep-conversation")
	}
	w.Do(name, `@sh "$REPORT_MAM" reset `+name+` --yes`).Exits(0, "has the open job")
	id := w.Submit("plain", "@until never")
	w.Run("reset", "--all", "--yes").Exits(1, "open job "+id)
	if agent.Life() != proc.Alive || plain.Life() != proc.Alive || !isStored(w, old) {
		t.Errorf("the agents are %v and %v, and stored is %t", agent.Life(), plain.Life(), isStored(w, old))
	}
}

func TestAKeptConversationOutlivesTheNextResetEvenIfTheFirstWasKilled(t *testing.T) {
	w := rig.OnTmux(t)
	name, first := usedSession(w)
	w.Run("reset", name, name, "--keep-conversation").Exits(0, string(first)+" is kept")
	second := conversationOf(w, name)
	killReset(w, "Stopping", name, "--keep-conversation")
	w.OK("reset", name, "--yes")
	third := expectFresh(w, name, second, true)

	// This reset is the first to erase anything, and its agent dies.
	withAgentWrapper(w, "echo broken; exit 9").Run("reset", name, "--yes").Exits(1, "broken", "mam reset "+name)
	w.OK("reset", "--yes")
	expectFresh(w, name, third, false)
	if !isStored(w, first) || !isStored(w, second) {
		t.Errorf("only this is left: %s", transcript(w))
	}
}

func TestAConversationFoundLateIsErasedOnlyIfItVerifiesForTheFolder(t *testing.T) {
	w := rig.OnTmux(t)
	beginAnother(w, w.Create(), "verified")
	beginAnother(w, w.Create(), "unverified")
	doubtful := storedWith(w, "unverified")
	w.Write(doubtful, strings.ReplaceAll(w.Read(doubtful), `"folder"`, `"unknown"`))
	if r := w.OK("reset", "--all", "--yes"); storedWith(w, "verified") != "" || w.Read(doubtful) == "" {
		t.Errorf("left %s after %s", transcript(w), r)
	}
}

func TestAResetsFenceRefusesAllOthersAndARaceLosesNoJobAndNoSession(t *testing.T) {
	w := rig.OnTmux(t)
	name, old := usedSession(w)
	bystander := w.Create()
	link := w.Dir + "/link"
	w.Must(os.Symlink(w.Folder, link))
	reset, release := heldReset(w, name)
	reset.AwaitStderr("Starting")
	held := fmt.Sprintf("held by a reset (pid %d)", reset.Process.Pid)
	for _, args := range [][]string{
		{"job", "submit", "--to", name, "--prompt", "hello"},
		{"create", "--agent", "example", name},
		{"resume", name},
		{"stop", name, "--purge-conversation", "--yes"},
		{"reset", "--all", "--yes"},
	} {
		w.In(w.Home).Run(append(args, "--workspace", link+"/.")...).Exits(1, held)
	}
	w.Do(bystander, "hello").Exits(0)
	release()
	reset.Result().Exits(0)
	expectFresh(w, name, old, false)

	w.OK("stop", bystander, "--forget")
	refused := regexp.MustCompile("held by a reset|open job")
	for _, headStart := range []bool{false, true} {
		resets := []*rig.Command{w.Start("reset", name, "--yes"), w.Start("reset", "--all", "--yes")}
		if headStart {
			w.OK("status")
		}
		if r := w.Do(name, "@say raced"); r.Code != 0 {
			r.Exits(1, "held by a reset")
		}
		for _, reset := range resets {
			r := reset.Result()
			harmless := r.Code == 1 && refused.MatchString(r.Stderr) && !strings.Contains(r.Stderr, "Stopping")
			if r.Code != 0 && !harmless {
				t.Fatal(r)
			}
		}
	}
	w.Do(name, "hello").Exits(0)
	if stored, _ := filepath.Glob(storedAt(w, "*")); len(stored) != 2 {
		t.Errorf("want the last conversation and the bystander's, got %v", stored)
	}
}

func TestAKilledResetIsFinishedByTheNextUnlessTheSessionIsUsedFirst(t *testing.T) {
	w := rig.OnTmux(t)
	name, old := usedSession(w)
	for _, step := range []string{"Stopping", "Erasing", "Starting", "started"} {
		t.Log("killed at", step)
		killReset(w, step, name)
		if done := rig.JSON[[]view.Reset](w, "reset", "--yes"); len(done) != 1 || !done[0].Continued {
			t.Errorf("finished %+v", done)
		}
		old = expectFresh(w, name, old, false)
	}
	w.Run("reset", "--yes").Exits(1, "name the sessions")

	killReset(w, "started", name)
	w.Mux.AwaitScreen(onRecord(w, name).Run.Pane, "idle")
	w.Run("reset", "--dry-run").Exits(0, "cut short")
	w.Do(name, "hello").Exits(0)
	w.Run("reset", "--yes").Exits(1, "name the sessions")
}
