package scenario

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ui/doctor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/muxtest"
	"mam.local/mam/sdk"
)

const dialogShown = "y or enter to allow"

func spoolOf(w *rig.World, name string) spool.Spool {
	return spool.Spool(config.Environ(w.Agent(name).Environ()).Get(spool.Variable))
}

func hookWaits(s spool.Spool) bool {
	return slices.ContainsFunc(s.Signals(), func(signal sdk.Signal) bool { return signal.Waiting })
}

// hideDialog leaves an agent at a dialog that its hook hides.
func hideDialog(w *rig.World, name string) (id string) {
	id = w.Submit(name, "@ask Delete the cache?")
	w.AwaitEvent(id, "Delete the cache?")
	if screen := w.OK("peek", name).Stdout; strings.Contains(screen, dialogShown) || !hookWaits(spoolOf(w, name)) {
		w.T.Fatalf("no hook hides the dialog:\n%s", screen)
	}
	return id
}

func TestAHiddenDialogIsKnownAndShownToWhoeverAttaches(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		w.Create() // herdr has its first pane in focus
		name, other := w.Create("--hide-dialogs"), w.Create("--hide-dialogs")
		hideDialog(w, other)
		id := hideDialog(w, name)
		// The person's terminal is a pane of another server.
		desk := muxtest.New(t, mux.Tmux)
		attach := []string{w.Mam, "--workspace", w.Folder, "attach", name}
		terminal := desk.Open(desk.Start(), slices.Concat([]string{"env", "-i"}, w.Environ, attach)...)
		desk.AwaitScreen(terminal, dialogShown)
		if !hookWaits(spoolOf(w, other)) {
			t.Error("an older dialog, which nobody views, was shown too")
		}
		desk.Tmux("send-keys", "-t", terminal.ID, "y")
		w.OK("job", "wait", id)
	})
}

func TestAHookWaitsOnlyWhileItLivesAndItsDialogIsOpen(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create("--hide-dialogs")
	id := hideDialog(w, name)
	table, err := proc.Scan()
	w.Must(err)
	proc.End(t.Context(), 0, proc.IDs(table.Children(w.Agent(name).PID))...)
	w.AwaitScreen(name, dialogShown)
	if hookWaits(spoolOf(w, name)) {
		t.Error("a hook that was killed still waits")
	}
	w.Enter(name, "")
	w.OK("job", "wait", id)

	// This agent leaves its hook running after an answer in the pane.
	name = w.Create()
	signals := spoolOf(w, name)
	w.Submit(name, "@ask One?\n@ask Two?")
	w.Await("the hook to wait", func() bool { return hookWaits(signals) })
	w.Enter(name, "")
	w.Await("the second hook alone to wait", func() bool {
		waiting := slices.DeleteFunc(signals.Signals(), func(s sdk.Signal) bool { return !s.Waiting })
		return len(waiting) == 1 && strings.Contains(string(waiting[0].Payload), "Two?")
	})
}

func TestAHiddenDialogShowsByItselfInTheEnd(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create("--hide-dialogs")
	hideDialog(w, name)
	signals := spoolOf(w, name)
	w.Await("the hook to be let go", func() bool { return !hookWaits(signals) })
	w.AwaitScreen(name, dialogShown)
}

func TestADialogIsAnsweredOnceWithHooksOnOffOrBroken(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		hooks  string
		args   []string
		byHook bool
	}{
		"on":     {"1", nil, true},
		"hidden": {"1", []string{"--hide-dialogs"}, true},
		"off":    {"0", nil, false},
		"broken": {"1", []string{"--tell", "/absent", "--ask", "false"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := rig.OnTmux(t).With("MAM_HOOKS=" + c.hooks)
			name := w.Create(c.args...)
			id := w.Submit(name, "@ask First?\n@ask Second?")
			needOf := func(question string) string {
				var needs []view.Need
				w.Await("the need "+question, func() bool {
					needs = rig.JSON[[]view.Need](w, "answer")
					return len(needs) == 1 && needs[0].Detail == question && (!c.byHook || hookWaits(spoolOf(w, name)))
				})
				return needs[0].ID.String()
			}
			first := needOf("First?")
			one, other := w.Start("answer", first, "allow"), w.Start("answer", first, "allow")
			if a, b := one.Result(), other.Result(); a.Code+b.Code != 1 {
				t.Errorf("of two answers at once, not one was taken:\n%s\n%s", a, b)
			}
			w.OK("answer", needOf("Second?"), "deny")
			w.Run("job", "wait", id).Exits(1, "permission refused: Second?")
			if screen := w.OK("peek", name).Stdout; strings.Contains(screen, "hook: allow") != c.byHook {
				t.Errorf("the answer took the wrong way:\n%s", screen)
			}
		})
	}
}

func TestAWaitingHookOutlastsAKilledSupervisor(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	id := w.Submit(name, "@ask First?")
	w.AwaitEvent(id, "First?")
	w.Await("the hook to wait", func() bool { return hookWaits(spoolOf(w, name)) })
	proc.End(t.Context(), 0, w.Supervisor())
	w.OK("answer", "n1", "allow")
	w.OK("job", "wait", id)
	w.AwaitScreen(name, "hook: allow")
}

func TestDoctorSaysWhetherHooksAreInUse(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("agents: {broken: {plugin: example}, plain: {command: cat, idle: x}}")
	says := func(w *rig.World, agent, words string) {
		t.Helper()
		checks := rig.JSON[[]doctor.Check](w, "doctor")
		if !slices.ContainsFunc(checks, func(c doctor.Check) bool {
			return c.Name == "signals "+agent && strings.Contains(c.Detail, words)
		}) {
			t.Errorf("nothing says %q of %s: %+v", words, agent, checks)
		}
	}
	w.OK("create", "mute", "--agent", "broken", "--", "--tell", "/absent", "--ask", "false")
	says(w, "broken", "none heard from now")
	w.Do("mute", "hello").Exits(0)
	says(w, "broken", "the screen alone: hooks are attached, but silent in mute")
	off := w.With("MAM_HOOKS=0")
	with, without := w.Create(), off.Create()
	says(w, "example", "hooks and the screen: heard from "+with+"; started without hooks: "+without)
	says(off, "example", "the screen alone: the setting hooks is off")
	says(w, "plain", "the screen alone: its adapter has no hooks")
}

func TestAPersonWithNoJobGetsTheirDialog(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create("--hide-dialogs")
	const teaching = "    true report box started\n    true report box completed --file result\n"
	w.Write("own/brief.md", teaching+"\n## Task\n\n@ask Delete the cache?")
	w.Enter(name, "Job 0a1b2c3d from mam: own/brief.md")
	w.AwaitScreen(name, dialogShown)
	if w.Supervisor().PID != 0 {
		t.Error("a supervisor runs")
	}
}

func TestSignalsStayWithTheirAgentAndGoWithItsConversation(t *testing.T) {
	w := rig.OnTmux(t)
	traces := func(secret string) (found []string) {
		w.Must(filepath.WalkDir(w.State, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if content, _ := os.ReadFile(path); strings.Contains(string(content), secret) {
					found = append(found, path)
				}
			}
			return nil
		}))
		return found
	}
	say := func(name, secret string) {
		w.Enter(name, secret)
		w.AwaitScreen(name, "I am scripted")
		if len(traces(secret)) == 0 {
			t.Fatalf("no signal holds %q", secret)
		}
	}
	gone := func(secret string) {
		t.Helper()
		if left := traces(secret); len(left) > 0 {
			t.Errorf("%q is still in %q", secret, left)
		}
	}
	name := w.Create()
	moveOn := func() (now sdk.ConversationID) {
		before := w.Session(name).ConversationID
		w.Enter(name, "/clear")
		w.Await("a new conversation", func() bool { now = w.Session(name).ConversationID; return now != before })
		return now
	}
	left := moveOn()
	say(name, "the first secret")
	moveOn()
	w.OK("conversation", "purge", string(left), "--yes")
	gone("the first secret")
	say(name, "the second secret")

	// A session that this agent creates has a spool of its own, or none.
	inside := w.With(spool.Variable + "=" + string(spoolOf(w, name)))
	child, deaf := inside.Create(), inside.With("MAM_HOOKS=0").Create()
	if own := spoolOf(w, child); own == spoolOf(w, name) || !own.Used() || spoolOf(w, deaf) != "" {
		t.Errorf("the spools are %q and %q", own, spoolOf(w, deaf))
	}
	w.OK("stop", name)
	gone("the second secret")
	say(child, "the third secret")
	proc.End(t.Context(), 0, w.Agent(child).ID)
	w.AwaitScreen(child, "mam resume")
	w.Await("a dead agent's signals to go", func() bool { return len(traces("the third secret")) == 0 })
}

func TestTheHookCommandIsLightAndSaysNothingWhateverHappens(t *testing.T) {
	w := rig.OnTmux(t)
	alone := filepath.Join(w.Mkdir(w.Dir, "alone"), "mam")
	w.Must(os.Link(w.Mam, alone))
	good := spool.In(w.Dir)
	w.Must(good.Make())
	w.Configure("{broken")
	for _, mam := range []string{w.Mam, alone} {
		for _, path := range []string{string(good), "", "/absent", w.Write("file", "")} {
			for _, args := range [][]string{{"ask"}, {"--nonsense"}} {
				r := w.With(spool.Variable + "=" + path).Spawn(append([]string{mam, "__hook"}, args...)...).Result()
				if r.Code != 0 || r.Stdout+r.Stderr != "" {
					t.Errorf("with the spool %q: %s", path, r)
				}
			}
		}
	}
	if _, err := os.Stat(w.State); err == nil || len(good.Signals()) != 4 {
		t.Errorf("there is a state folder, or the signals are %+v", good.Signals())
	}
	hook, _ := initialisers(w, "__hook", "tell")
	report, _ := initialisers(w.With("XDG_CONFIG_HOME="+w.Temp), "report",
		".mam/jobs/"+w.With("XDG_CONFIG_HOME="+w.Temp).Submit("human", "x"), "started")
	if len(hook) > len(report) {
		t.Errorf("a hook initialises %d packages, and a report %d", len(hook), len(report))
	}
}
