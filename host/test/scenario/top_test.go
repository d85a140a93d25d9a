package scenario

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// watcher is a person with a command, such as `mam top`, in an 80x24 terminal of their own.
type watcher struct {
	*rig.World
	tmux func(...string) string
	pane string
}

func watch(t *testing.T, w *rig.World) watcher { return atTerminal(t, w, "top") }

func atTerminal(t *testing.T, w *rig.World, args ...string) watcher {
	person := rig.New(t, mux.Tmux).Mux
	script := "cd " + text.Quote(w.Folder) + `; read go; "$@"; echo "exit $?"; exec cat`
	terminal := person.Open(person.Start(), slices.Concat([]string{"/bin/sh", "-c", script, "sh", "env", "-i"},
		w.Environ, []string{"TERM=tmux-256color", w.Mam}, args)...)
	p := watcher{w, person.Tmux, terminal.ID}
	p.tmux("resize-window", "-t", p.pane, "-x", "80", "-y", "24")
	p.press("Enter")
	return p
}

func (p watcher) press(keys ...string) {
	p.tmux(append([]string{"send-keys", "-t", p.pane}, keys...)...)
}

func (p watcher) sees(words ...string) {
	p.T.Helper()
	var screen string
	defer func() { p.T.Logf("the terminal shows:\n%s", screen) }()
	p.Await(strings.Join(words, ", "), func() bool {
		screen = p.tmux("-u", "capture-pane", "-p", "-t", p.pane)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(screen, word) })
	})
}

func TestTopsKeysPeekAttachReadExtendAndCancel(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	id := w.Submit(name, "파서를 고쳐라 \x1b[2J漢字漢字漢字漢字漢字漢字\n@ask Run the migration?\n@until never", "--timeout", "10m")
	p := watch(t, w.With("NO_COLOR=yes"))
	p.sees("> dialog", "mam attach "+name, "파서를", "left", "q quit")
	// The selected row has no colour anyway.
	p.press("j")
	p.sees("> " + name)
	if styled := p.tmux("capture-pane", "-ep", "-t", p.pane); regexp.MustCompile(`\x1b\[3[0-8]`).MatchString(styled) {
		t.Errorf("coloured despite NO_COLOR: %q", styled)
	}
	p.press("k")
	p.press("p")
	p.sees("Screen of "+name, "Run the migration?")
	p.press("a")
	p.sees("[mam-")
	p.press("y")
	w.AwaitState(name, sdk.StateWorking)
	p.press("C-b", "d")
	p.sees("Back from " + name)
	p.press("q")
	p.sees("needs you: 0")
	p.press("G", "e")
	p.sees("now has 20m0s")
	p.press("r")
	p.sees("Report of job "+id, "@until never")
	p.press("q", "c")
	p.sees("Cancel job " + id)
	p.press("Enter")
	p.sees("Nothing was cancelled")
	if j := w.Job(id); j.Status != job.Running || j.ExtendedSec != 600 {
		t.Errorf("got %+v", j.Job)
	}
	p.press("c", "y")
	p.sees("Cancelled job "+id, "open jobs: 0")
	p.press("q")
	p.sees("exit 0")
}

func TestTopOutlastsItsSelectedRowItsSupervisorAndItsMultiplexer(t *testing.T) {
	w := rig.OnTmux(t)
	const name = "frontend-reviewer-example-01"
	w.OK("create", name, "--agent", "example")
	w.AwaitEvent(w.Submit("human", "approve the release"), "delivered")
	asking := w.Submit(name, "Add a test for tabs\n@question which one?")
	p := watch(t, w)
	// The long name leaves room for the task.
	p.sees("needs you: 2", "(asking)", "Add a test for tabs")

	// A key that was meant for a row which has gone acts on no other.
	p.press("j")
	p.sees("> question")
	w.OK("job", "reply", asking, "that one")
	p.sees("needs you: 1")
	p.press("e")
	p.sees("No row is selected")
	p.press("j")
	p.sees("> task", "idle", "open jobs: 1")

	killed := w.Supervisor()
	w.EndForGood(killed)
	w.Await("a new supervisor", func() bool { return !slices.Contains([]proc.ID{killed, {}}, w.Supervisor()) })

	agent := w.Agent(name)
	w.Mux.Freeze()
	defer w.Mux.Thaw()
	p.press("j", "p")
	p.sees("Screen of "+name, "Reading…")
	p.press("q")
	w.Submit("human", "sign the notes")
	p.sees("open jobs: 2")
	p.press("q")
	p.sees("exit 0")
	w.OK("top").Exits(0, "needs you: 3", "unseen", "mam doctor")

	w.Mux.Thaw()
	w.Mux.Tmux("kill-server")
	w.Await("the agent to end", func() bool { return agent.ID.Life() == proc.Gone })
	w.OK("top").Exits(0, "needs you: 3", "mam resume "+name)
	w.OK("log").Exits(0, "needs you (lost)", "mam resume "+name)
}
