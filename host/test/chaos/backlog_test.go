//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

const parallel = 4

// night is a backlog's run in a repository, with a user who either does not leave it alone, or sleeps.
type night struct {
	*arena
	chores []*chore
	// records holds the scripts, and what they write down.
	records string
	// own is the world as the test's own git sees it, which springs no trap.
	own  *rig.World
	desk *desk
}

// backlogDeck has few long freezes, since one supervisor or run holds up all the work.
var backlogDeck = slices.Concat(
	slices.Repeat([]fault{{runs, 0}, {followers, 0}, {supervisors, 0}, {wardens, 0}, {plugins, 0}}, 2),
	[]fault{
		{keepers, 0}, {agents, 0}, {reporters, 0}, {steerers, 0}, {writers, 0}, {tmuxServer, 0}, {watchdogs, 0},
		{runs, brief}, {followers, brief}, {supervisors, brief}, {wardens, brief}, {plugins, brief}, {keepers, brief},
		{agents, brief}, {reporters, brief}, {writers, brief},
	},
)

// traps are the moments at which testdata/git.sh can kill its caller.
var traps = []string{
	"before-the-move", "after-the-move", "with-the-move-still-to-come", "with-the-branch-locked",
	"after-taking-the-base", "before-pinning-work", "after-pinning-work", "after-pinning-returned-work", "in-a-reset",
}

func TestEachTaskIsMergedOnceOrEndsWithAReasonWhileProcessesAreKilled(t *testing.T) {
	t.Parallel()
	seed, count := setting(t, "SEED", rand.Uint64N(1e9)), max(tasksFor(t)/3, fewestTasks)
	t.Logf("SEED=%d, %d tasks", seed, count)
	n := newNight(newVerdict(t, seed), seed, count, traits)
	n.setTraps()
	u := newUser(n)

	began := time.Now()
	storm, calm := context.WithCancel(t.Context())
	var weather sync.WaitGroup
	defer weather.Wait()
	defer calm()
	weather.Go(func() { n.injectFaults(storm, backlogDeck) })
	weather.Go(func() { n.keepRunning(storm) })
	u.attend()
	calm()
	weather.Wait()
	t.Logf("the work took %s", time.Since(began).Round(time.Second))
	n.finish()
	t.Logf("faults: %s", &n.faults)
	t.Logf("the user's doings: %s", &u.doings)
	t.Logf("refusals and recoveries: %s", &n.incidents)

	if unsprung := without(traps, n.recorded("sprung")); len(unsprung) > 0 || n.faults.counts[killInChecks] == 0 {
		n.T.Errorf("no kill came during the checks, or at %q", unsprung)
	}
	n.check(newAudit(n, u))
}

func (n *night) check(a *audit) {
	n.desk.check()
	a.check()
	n.checkCheckouts()
	n.checkTyping()
	n.checkNoProcessIsLeft()
	n.checkNoSessionIsLeft()
	n.checkIntegrity()
}

// fewestTasks has one of each trait.
const fewestTasks = 32

// tasksFor gives the usual thousand jobs 300 tasks, and a short run few.
func tasksFor(t *testing.T) int { return int(setting(t, "JOBS", 1000))/3 - 33 }

const settings = "worktree_setup: touch prepared\nprotected: ['guarded/*']\n"

func newNight(t testing.TB, seed uint64, count int, traits []trait) *night {
	own := rig.New(t, mux.Tmux)
	own.CommandLimit = time.Hour
	records := own.Mkdir(own.Dir, "records")
	// A job whose report is killed ends by its clock.
	w := own.With("PATH="+own.Mkdir(records, "bin")+":"+own.Mux.BinDir+":/usr/bin:/bin",
		"MAM_IDLE_TIMEOUT_S=4", "MAM_JOB_TIMEOUT_S=30")
	a := &arena{World: w, seed: seed, servers: map[mux.Kind]*rig.World{mux.Tmux: w}, steps: make(chan struct{}, 16)}
	n := &night{arena: a, records: records, own: own, desk: newDesk(own)}
	n.chores = drawChores(a.dice("chores"), count, traits)

	w.Must(os.CopyFS(records, os.DirFS("testdata")))
	w.Must(os.Rename(n.record("git.sh"), n.record("bin/git")))
	w.Must(os.Chmod(n.record("bin/git"), 0o700))
	git, err := exec.LookPath("git")
	w.Must(err)
	w.Write(n.record("programs"), git+"\n"+w.Mam+"\n")
	for _, c := range n.chores {
		if c.trait == regretted {
			w.Write(n.record("regrets/"+c.name), "")
		}
	}
	w.Write(n.record("plan.md"), checkList(n.chores, n.record("agent.sh")))
	w.Configure(settings)
	t.Cleanup(n.logRun)
	return n
}

func (n *night) record(name string) string { return filepath.Join(n.records, name) }

func (n *night) recorded(name string) []string { return lines(n.Read(n.record(name))) }

func lines(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == '\n' }) }

func (n *night) setTraps() {
	for _, trap := range traps {
		n.Write(n.record("traps/"+trap), "")
	}
}

// setATrap sets one again for every third task that has ended. Once each is enough for a short run.
func (n *night) setATrap(ended int) {
	if ended > fewestTasks && ended%3 == 0 {
		n.Write(n.record("traps/"+traps[ended/3%len(traps)]), "")
	}
}

func (n *night) clearTraps() {
	n.Must(os.RemoveAll(n.record("traps")))
	for _, trap := range n.recorded("sprung") {
		n.faults.add("kill " + strings.ReplaceAll(trap, "-", " "))
	}
}

func (n *night) runCommand(agents string) []string {
	return []string{
		"task", "run", n.record("plan.md"), "--agent", agents, "--parallel", fmt.Sprint(parallel),
		"--validate", "sh " + text.Quote(n.record("gate.sh")), "--permissions", "auto", "--max-loop", "3", "--json",
	}
}

// keepRunning has a command in the foreground at all times, which starts a run again after the user has stopped it.
func (n *night) keepRunning(ctx context.Context) {
	dice := n.dice("foreground")
	for open, doomed := false, true; ctx.Err() == nil; {
		args := n.runCommand("example")
		if open && dice.IntN(2) == 0 {
			args = []string{"task", "wait", "--json"}
		}
		c := n.Start(args...)
		limit, cancel := context.WithCancel(ctx)
		if doomed && !open {
			defer time.AfterFunc(upTo(dice, time.Second), cancel).Stop()
		}
		context.AfterFunc(limit, func() { _ = c.Process.Signal(syscall.SIGKILL) }) // it may have ended
		r := c.Result()
		cancel()

		var result struct{ Run view.Run }
		checking := strings.Contains(r.Stderr, "Trying the") && !strings.Contains(r.Stderr, " works and ")
		switch {
		case r.Code == killed && checking:
			n.faults.add(killInChecks)
			open, doomed = false, false
		case r.Code == killed:
			open = strings.Contains(r.Stderr, " works and ") || open
		case json.Unmarshal([]byte(r.Stdout), &result) != nil:
			n.noteFailure(args[1], r)
			open = false
		default:
			open, doomed = result.Run.Open, true
			for _, need := range result.Run.Needs {
				n.incidents.add("need: " + text.Line(particulars.ReplaceAllString(need, "_"), 170))
			}
		}
		pause(ctx, 100*time.Millisecond)
	}
}

const killInChecks = "kill `task run` during its checks"

// finish runs the command once more, in peace. It has only to end a run that a kill may have left open.
func (n *night) finish() {
	n.clearTraps()
	if n.T.Failed() {
		return
	}
	n.CommandLimit = hung
	n.Run("task", "wait")
	const taskFailed = 6
	n.Run(n.runCommand("example")...).Exits(taskFailed)
}

func (n *night) logRun() {
	logs, _ := filepath.Glob(filepath.Join(n.State, "backlogs/*/run.log"))
	for _, file := range logs {
		if log := n.Read(file); strings.Contains(log, "panic:") || n.T.Failed() && log != "" {
			n.T.Errorf("the run's log:\n%s", log)
		}
	}
}

// checkCheckouts goes by git's list, and by where the agents and the gate have found themselves.
func (n *night) checkCheckouts() {
	// Each seat has three. The merge queue has one, and so has the trial of the agents when all seats are taken.
	const most = 3*parallel + 2
	used := slices.Compact(slices.Sorted(slices.Values(n.recorded("checkouts"))))
	known := lines(n.desk.git("worktree", "list"))[1:]
	if len(used) > most || len(known) > most || slices.Contains(used, n.Folder) {
		n.T.Errorf("want at most %d checkouts, all mam's own. Work was done in %q, and git has %q", most, used, known)
	}
	if unprepared := n.recorded("unprepared"); len(unprepared) > 0 {
		n.T.Errorf("the gate ran without the set-up in %q", unprepared)
	}
}

func (n *night) checkNoSessionIsLeft() {
	for _, s := range rig.JSON[[]view.Session](n.World, "status") {
		if s.PID != 0 {
			n.T.Errorf("a session is left: %+v", s)
		}
	}
	// With no pane, tmux has no server to ask.
	panes := n.Spawn(n.Mux.Server.Program, "-S", n.Mux.Server.Socket, "list-panes", "-a").Result()
	if panes.Stdout != "" {
		n.T.Errorf("panes are left:\n%s", panes.Stdout)
	}
}
