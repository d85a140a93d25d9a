//go:build chaos

package chaos

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

const jobsPerLoop = 40

// play is every member's part: the first round is refused, and the others pass.
// It writes down each brief that it acts on.
const play = `step=$(sed -n 's/^Step: //p' "$REPORT_BOX/brief.md")
echo "$MAM_SESSION $step" >>"$1"
case $step in
implement*|fix*) echo "$step" >>work;;
*'round 1 '*) echo '[VERDICT: NOT PASS]';;
*) echo '[VERDICT: PASS]';;
esac`

var members = []string{"creator", "first", "second"}

// loops is the workload of review loops, run one after another and resumed whenever they pause.
type loops struct {
	*arena
	w     *rig.World
	count int
	// played is the agents' own record of the steps.
	task, played string
}

func newLoops(a *arena, jobs int) *loops {
	l := &loops{
		arena: a, w: a.In(a.Mkdir(a.Dir, "loops")), count: max(2, jobs/jobsPerLoop),
		played: filepath.Join(a.Dir, "played"),
	}
	l.task = fmt.Sprintf("the task\n@sh sh %s %s", text.Quote(a.Write(filepath.Join(a.Dir, "play.sh"), play)),
		text.Quote(l.played))
	l.git("init", "-q")
	l.git("commit", "-qm", "begin", "--allow-empty")
	for i, name := range members {
		role := "reviewer"
		if i == 0 {
			role = "creator"
		}
		l.caller(i).OK("create", name, "--agent", "example", "--role", role, "--permissions", "auto")
		l.w.Do(name, "@say hello").Exits(0)
	}
	return l
}

// caller spreads the team over both multiplexers.
func (l *loops) caller(member int) *rig.World {
	return l.servers[[]mux.Kind{mux.Tmux, mux.Herdr}[member%2]].In(l.w.Folder)
}

func (l *loops) git(args ...string) string {
	return l.w.Spawn(append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"},
		args...)...).Result().Exits(0).Stdout
}

// run goes by the registry alone, since a command that was killed may have done its work.
func (l *loops) run() {
	var seen time.Time
	for moved := time.Now(); !l.T.Failed(); {
		var all []view.Loop
		var now view.Loop
		r := l.w.Run("loop", "list", "--json")
		if json.Unmarshal([]byte(r.Stdout), &all) != nil {
			l.noteFailure("loop list", r)
			now.Status, now.UpdatedAt = loop.Running, seen
		} else if len(all) > 0 {
			now = all[len(all)-1]
		}
		if !now.UpdatedAt.Equal(seen) {
			seen, moved = now.UpdatedAt, time.Now()
			l.step()
		}
		switch {
		case time.Since(moved) > hung:
			l.T.Errorf("a loop has not moved for %s: %s", hung, r)
		case now.Status == loop.Running:
			l.w.Run("loop", "wait", "--for", "2s")
		case now.Status == loop.Paused:
			l.incidents.add("loop paused")
			l.revive("loop", "resume", "--detach")
		case len(all) < l.count:
			l.revive("loop", "--task", l.task, "--reviewer", "first,second", "--validate", "test -f work",
				"--job-timeout", "8", "--detach")
		default:
			return
		}
	}
}

// revive resumes the team, and then runs a command that needs it.
func (l *loops) revive(command ...string) {
	for i, name := range members {
		if r := l.caller(i).Run("resume", name); r.Code != 0 {
			l.noteFailure("resume", r)
		}
	}
	if r := l.w.Run(command...); r.Code != 0 {
		l.noteFailure("loop", r)
		pause(l.T.Context(), 200*time.Millisecond)
	}
}

func (l *loops) check() {
	// It returns once the checkouts are removed.
	l.w.Run("loop", "wait", "--for", "30s")
	for _, name := range members {
		l.w.OK("stop", name)
	}
	ledger := l.ledger()
	for _, one := range rig.JSON[[]view.Loop](l.w, "loop", "list") {
		if one.Status != loop.Passed {
			l.T.Errorf("a loop did not pass: %+v", one)
		}
		l.checkSteps(one, ledger)
	}
	left, _ := filepath.Glob(filepath.Join(l.w.Folder, ".mam/review/*"))
	if known := l.git("worktree", "list"); len(left) > 0 || strings.Count(known, "\n") != 1 {
		l.T.Errorf("reviewers' checkouts are left: %v\n%s", left, known)
	}
}

func (l *loops) checkSteps(one view.Loop, ledger map[job.ID]job.Job) {
	tries, finished := map[string]int{}, map[string]bool{}
	for _, s := range one.Steps {
		step := fmt.Sprintf("%s %s, round %d of %s\n", s.Session, s.Kind, s.Round, one.LoopID)
		if finished[step] {
			l.T.Errorf("a finished step was run again: %s%+v", step, one)
		}
		tries[step]++
		finished[step] = ledger[s.JobID].Status == job.Completed
	}
	for step, n := range tries {
		if played := strings.Count(l.Read(l.played), step); played > n || finished[step] && played == 0 {
			l.T.Errorf("a step with %d jobs was played %d times: %s", n, played, step)
		}
	}
	for _, j := range ledger {
		if j.Owner == one.LoopID.Owner() &&
			!slices.ContainsFunc(one.Steps, func(s view.Step) bool { return s.JobID == j.ID }) {
			l.blame(j, "it is no step of its loop")
		}
	}
}
