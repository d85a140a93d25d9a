//go:build chaos

package chaos

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

// user watches the backlog, steers it and commits on the base. It repeats each command that is killed.
type user struct {
	*night
	dice   *rand.Rand
	doings tally
	// tasks are as they were last listed, by title. Those that merge the base share one, and are in takers.
	tasks  map[string]view.Task
	takers []view.Task
	// ended counts the tasks that have, and paces all that the user does unprompted.
	ended, whims int
	// heard counts the steps and passes that have paced the faults while the user sleeps.
	heard int
	// stopped are the chores that the user has held or cancelled, and when each may go on. Never is zero.
	stopped map[*chore]time.Time
	// rescues counts the retries of chores that were not meant to fail.
	rescues map[*chore]int
	// committed are the lines that the user has committed, by file.
	committed map[string][]string
}

func newUser(n *night) *user {
	return &user{
		night: n, dice: n.dice("user"),
		stopped: map[*chore]time.Time{}, rescues: map[*chore]int{}, committed: map[string][]string{},
	}
}

// attend returns once nothing more can be merged.
func (u *user) attend() {
	for moved := time.Now(); !u.T.Failed(); pause(u.T.Context(), 200*time.Millisecond) {
		if u.look() {
			moved = time.Now()
		}
		if time.Since(moved) > hung {
			u.T.Errorf("no task has moved for %s: %s", hung, u.Run("task", "list"))
		}
		busy := len(u.tasks) == 0
		for _, c := range u.chores {
			busy = u.tend(c) || busy
		}
		for _, t := range u.takers {
			busy = u.tendTaker(t) || busy
		}
		if !busy {
			return
		}
		if u.whims < u.ended {
			u.whims++
			u.actOnAWhim()
		}
	}
}

// look lists the tasks, and reports whether any has another status.
func (u *user) look() (moved bool) {
	var listed []view.Task
	r := u.Run("task", "list", "--all", "--json")
	for json.Unmarshal([]byte(r.Stdout), &listed) != nil && !u.T.Failed() {
		u.noteFailure("list", r)
		r = u.Run("task", "list", "--all", "--json")
	}
	before := u.tasks
	u.tasks, u.takers, u.ended = map[string]view.Task{}, nil, 0
	for _, t := range listed {
		if strings.HasPrefix(t.Title, "Merge main") {
			u.takers = append(u.takers, t)
			continue
		}
		if other, twice := u.tasks[t.Title]; twice {
			u.T.Errorf("%s is both %s and %s", t.Title, other.TaskID, t.TaskID)
		}
		u.tasks[t.Title] = t
		if t.Status == task.Merged || t.Status.Lost() {
			u.ended++
		}
		if t.Status != before[t.Title].Status {
			moved = true
		}
		if t.Status != before[t.Title].Status && (t.Status == task.Working || t.Status == task.Merged) {
			u.step()
		}
	}
	return moved
}

// steer reports whether mam has done what was asked.
func (u *user) steer(verb string, t view.Task, flags ...string) bool {
	for {
		r := u.Run(append([]string{"task", verb, t.TaskID.String()}, flags...)...)
		if r.Code == 0 {
			u.doings.add(fmt.Sprintf("%s a task that is %s", verb, t.Status))
			return true
		}
		if r.Code != killed {
			u.noteFailure(verb, r)
			return false
		}
	}
}

// tend does what a chore needs of the user, and reports whether it is still to end.
func (u *user) tend(c *chore) bool {
	t, listed := u.tasks[c.name]
	until, stopped := u.stopped[c]
	switch {
	case !listed:
		u.add(c)
	case stopped && until.IsZero():
		return false
	case stopped && t.Status == task.Merged:
		return false
	case stopped:
		if time.Now().After(until) {
			u.letGoOn(c, t)
		}
	case t.Status == task.Merged:
		return false
	case t.Status == task.Failed:
		return u.retry(c, t)
	case t.Status == task.Paused:
		u.checkOffTheBranch(c, "paused")
		u.Write(u.record("released-"+c.name), "released")
		u.steer("release", t)
	case t.Status == task.Waiting:
		return !slices.ContainsFunc(c.after, u.lost)
	case c.trait == unwanted && t.Status == task.Reviewing, u.Read(u.record("regrets/"+c.name)) != "":
		if u.steer("cancel", t) {
			u.stopped[c] = time.Time{}
			u.Must(os.RemoveAll(u.record("regrets/" + c.name)))
		}
	}
	return true
}

// lost reports whether a chore has failed for good, or waits for one that has.
func (u *user) lost(c *chore) bool {
	given := u.tasks[c.name].Status == task.Failed && (c.doomed() || u.rescues[c] > mostRescues)
	return given || u.tasks[c.name].Status == task.Waiting && slices.ContainsFunc(c.after, u.lost)
}

// add waits until the run has got to what a late chore comes after. One that is killed is seen in the next listing.
func (u *user) add(c *chore) {
	if !c.late || len(u.tasks) == 0 {
		return
	}
	args := []string{"task", "add", c.name + "\n" + c.goal(u.record("agent.sh"))}
	for _, before := range c.after {
		if u.tasks[before.name].Status.Pending() && !u.lost(before) {
			return
		}
		args = append(args, "--after", u.tasks[before.name].TaskID.String())
	}
	if r := u.Run(args...); r.Code != 0 {
		u.noteFailure("add", r)
	}
	u.doings.add("add a task")
}

const mostRescues = 2

func (u *user) retry(c *chore, t view.Task) bool {
	cure := u.record("cured-" + c.name)
	switch {
	case u.lost(c):
		return false
	case c.curable && u.Read(cure) == "":
		u.Write(cure, "cured")
	default:
		u.incidents.add("failed: " + text.Line(particulars.ReplaceAllString(t.Detail, "_"), 170))
		u.rescues[c]++
	}
	if !u.lost(c) {
		u.steer("retry", t)
	}
	return true
}

func (u *user) letGoOn(c *chore, t view.Task) {
	u.checkOffTheBranch(c, string(t.Status))
	verb := "release"
	if t.Status == task.Cancelled {
		verb = "retry"
	}
	if u.steer(verb, t) {
		delete(u.stopped, c)
	}
}

func (u *user) checkOffTheBranch(c *chore, status string) {
	if u.desk.git("ls-tree", task.DefaultBranch, "done/"+c.name) != "" {
		u.T.Errorf("%s is on the branch, though it is %s", c.name, status)
	}
}

// tendTaker gives mam's own task the script, without which the example agent resolves no conflict.
func (u *user) tendTaker(t view.Task) bool {
	if t.Status == task.Failed && t.TaskID == u.takers[len(u.takers)-1].TaskID {
		goal := (&chore{name: t.TaskID.String(), trait: idle}).goal(u.record("agent.sh"))
		u.steer("edit", t, "--file", u.Write(u.record("goal"), goal))
		u.steer("retry", t)
		return true
	}
	return t.Status != task.Merged && t.Status != task.Failed
}

// actOnAWhim is called once for each task that has ended.
func (u *user) actOnAWhim() {
	u.setATrap(u.whims)
	switch line := fmt.Sprint("user-", u.whims); {
	case u.whims%60 == 7:
		u.commit("lists/a", line)
	case u.whims%10 == 3:
		u.commit("notes", line)
	case u.whims%40 == 20:
		u.doings.add("stop the run")
		if r := u.Run("task", "stop", "--now"); r.Code != 0 {
			u.noteFailure("stop", r)
		}
	case u.whims%6 == 0:
		u.interrupt("hold")
	case u.whims%6 == 4:
		u.interrupt("cancel")
	}
}

func (u *user) commit(file, line string) {
	u.desk.commit(file, line)
	u.committed[file] = append(u.committed[file], line)
	u.doings.add("commit to " + file)
}

// interrupt stops a task that is under way for a while, and prefers one that is about to be merged.
func (u *user) interrupt(verb string) {
	u.look()
	var found []*chore
	for _, c := range u.chores {
		if status := u.tasks[c.name].Status; status.UnderWay() && !c.opener && !c.doomed() {
			found = append(found, c)
			if status == task.Merging {
				found = append(found, c, c)
			}
		}
	}
	if len(found) == 0 {
		return
	}
	if c := found[u.dice.IntN(len(found))]; u.steer(verb, u.tasks[c.name]) {
		u.stopped[c] = time.Now().Add(upTo(u.dice, brief))
	}
}
