package scenario

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// night names what a release left behind when the machine went down.
type night struct {
	Passed, Paused string
	// Reported has an ending in its mailbox that nobody has collected, and Queued waits behind it.
	Reported, Queued, Asking string
	// Shown is what the release printed with --json, by command.
	Shown map[string]json.RawMessage
}

// inProject is a world whose workspace has a path that needs no escaping, and whose PATH has a build's example agent.
func inProject(w *rig.World, bin string) *rig.World {
	w = w.In(w.Mkdir(w.Dir, "project")).With("PATH="+w.Mux.BinDir+":"+bin+":/usr/bin:/bin", "TZ=UTC")
	w.Mam = filepath.Join(bin, "mam")
	return w
}

func recordNight(w *rig.World, bin string) {
	beginRepository(w)
	w.OK("plugin", "install", filepath.Join(bin, "mam-plugin-example"), "--yes")
	w.OK("create", "first", "--agent", "example", "--permissions", "auto")
	w.OK("create", "second", "--agent", "example", "--permissions", "auto", "--worktree")
	w.OK("create", "reviewer", "--agent", "example", "--role", "reviewer")
	w.OK("create", "resting", "--agent", "example", "--model", "small", "--", "--put-back")
	n := night{Shown: map[string]json.RawMessage{}}

	ended := []string{
		w.Submit("resting", "@say 끝났습니다", "--validate", "echo checked"),
		w.Submit("resting", "@fail it cannot be done"),
		w.Submit("human", "never mind"),
	}
	w.OK("job", "cancel", ended[2])
	w.Run(append([]string{"job", "wait"}, ended...)...).Exits(1)
	w.OK("stop", "resting", "--reason", "done for today")

	n.Passed = string(rig.JSON[view.Loop](w, "loop", "--task", passingTask(w), "--target-agent", "first").LoopID)
	w.Write(w.Dir+"/hold", "")
	n.Paused = string(rig.JSON[view.Loop](w, "loop", "--task", passingTask(w), "--target-agent", "second",
		"--validate", "test -f by-second", "--detach").LoopID)
	w.Await("the review", func() bool { return w.Session("reviewer").JobID != "" })
	review := string(w.Session("reviewer").JobID)
	w.AwaitEvent(review, "started")
	w.OK("job", "cancel", review)
	w.Run("loop", "wait").Exits(7, "paused")
	w.Must(os.Remove(w.Dir + "/hold"))

	n.Asking = w.Submit("human", "choose a database")
	w.OK("report", ".mam/jobs/"+n.Asking, "question", "--detail", "which one?")
	w.AwaitEvent(n.Asking, "question")
	n.Reported = w.Submit("first", "@until "+w.Dir+"/go\n@say reported in the dark")
	n.Queued = w.Submit("first", "@say next in line")
	w.AwaitEvent(n.Reported, "started")

	commands := []string{
		"loop show " + n.Passed, "loop diff " + n.Passed, "loop diff " + n.Paused, "job logs " + n.Asking,
	}
	for _, id := range ended {
		commands = append(commands, "job show "+id, "job logs "+id)
	}
	for _, command := range commands {
		n.Shown[command] = rig.JSON[json.RawMessage](w, strings.Fields(command)...)
	}

	w.EndForGood(w.Supervisor())
	w.Write(w.Dir+"/go", "")
	w.Await("the report", func() bool { return w.Read(".mam/jobs/"+n.Reported+"/ending.json") != "" })
	w.KillAll()
	encoded, err := json.Marshal(n)
	w.Must(err)
	w.Write(w.Dir+"/night.json", string(encoded))
	store(w, bin)
}

// holdsAll fails the test for each value of a JSON text that another lacks.
func holdsAll(w *rig.World, what, before, now string) {
	w.T.Helper()
	today := leaves(w, now)
	for path, value := range leaves(w, before) {
		if today[path] != value {
			w.T.Errorf("%s: %s was %v, and is %v", what, path, value, today[path])
		}
	}
}

// readsWhole checks that each row would be saved again with all that it holds.
func readsWhole[Row any](w *rig.World, query string, rows []Row, err error) {
	w.Must(err)
	stored := selected(w, query)
	if len(stored) == 0 || len(rows) != len(stored) {
		w.T.Fatalf("%s: %d rows were read of %d", query, len(rows), len(stored))
	}
	for i, row := range rows {
		encoded, err := json.Marshal(row)
		w.Must(err)
		holdsAll(w, query, stored[i], string(encoded))
	}
}

func TestWhatTheReleaseStoredOpensWholeAndItsOpenWorkIsFinished(t *testing.T) {
	t.Parallel()
	if *released != "" {
		recordNight(inProject(rig.New(t, mux.Tmux), *released), *released)
	}
	w := inProject(rig.New(t, mux.Tmux), rig.Bin)
	restore(w)
	var n night
	w.Must(json.Unmarshal([]byte(w.Read(w.Dir+"/night.json")), &n))

	r, err := registry.Open(t.Context(), w.State)
	w.Must(err)
	sessions, err := r.Sessions(t.Context(), registry.Everywhere)
	readsWhole(w, "SELECT body FROM sessions ORDER BY name", sessions, err)
	jobs, err := r.Jobs(t.Context(), registry.Everywhere, -1)
	readsWhole(w, "SELECT body FROM jobs ORDER BY n", jobs, err)
	loops, err := r.Loops(t.Context(), registry.Everywhere)
	readsWhole(w, "SELECT body FROM loops ORDER BY n", loops, err)
	w.Must(r.Close())

	for command, shown := range n.Shown {
		holdsAll(w, command, string(shown), w.OK(append(strings.Fields(command), "--json")...).Stdout)
	}
	w.Run("log").Exits(0, "done for today")
	w.OK("plugin", "verify", "example")
	if !listedExample(w).Installed {
		t.Error("the installed plugin is passed over")
	}

	w.Run("job", "wait", n.Reported).Exits(0, "reported in the dark")
	w.OK("job", "reply", n.Asking, "the small one")
	w.OK("report", ".mam/jobs/"+n.Asking, "completed", "--detail", "chosen")
	w.Run("job", "wait", n.Asking).Exits(0, "chosen")

	w.OK("resume", "first", "second", "reviewer", "resting")
	for _, s := range sessions {
		if now := w.Session(string(s.Name)).ConversationID; now != s.Conversation().ID {
			t.Errorf("%s had the conversation %s, and has %s", s.Name, s.Conversation().ID, now)
		}
	}
	w.Run("job", "wait", n.Queued).Exits(0, "next in line")
	if resumed := rig.JSON[view.Loop](w, "loop", "resume", n.Paused); resumed.Round != 1 {
		t.Errorf("the pause cost a round: %+v", resumed)
	}
	for creator, id := range map[string]string{"first": n.Passed, "second": n.Paused} {
		w.OK("loop", "land", id, "--branch", "by-"+creator)
		files := team{World: w}.git("ls-tree", "--name-only", "by-"+creator, "--")
		if files != "by-"+creator+"\ntracked\n" {
			t.Errorf("the work of %s landed as %q", creator, files)
		}
	}
	w.OK("plugin", "rollback", "example", "--yes")
	w.OK("stop", "resting", "--purge-conversation", "--yes")
	w.OK("stop", "second", "--forget")
}
