//go:build chaos

package chaos

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// audit holds what mam says of its tasks against git, and against what the agents and the gate wrote down.
type audit struct {
	*user
	// clone has the integration branch checked out.
	clone *desk
	// line is that branch's first-parent line, from its root.
	line []commit
	// played are the agents' steps, by chore.
	played map[string][]played
}

type commit struct {
	hash, tree, subject string
	// task and gate are trailers.
	task, gate string
}

type played struct {
	loop  string
	round int
	what  string
}

func newAudit(n *night, u *user) *audit {
	u.look()
	folder := filepath.Join(n.Dir, "clone")
	n.desk.git("clone", "-q", "--branch", task.DefaultBranch, ".", folder)
	a := &audit{user: u, clone: &desk{World: n.own.In(folder)}, played: map[string][]played{}}
	const format = "--format=%H%x00%T%x00%s%x00%(trailers:key=Mam-Task,valueonly,separator=%x20)%x00" +
		"%(trailers:key=Mam-Gate,valueonly,separator=%x20)"
	for _, line := range lines(a.clone.git("log", "--first-parent", "--reverse", format)) {
		f := strings.Split(line, "\x00")
		a.line = append(a.line, commit{hash: f[0], tree: f[1], subject: f[2], task: f[3], gate: f[4]})
	}
	for _, line := range n.recorded("steps") {
		f := strings.Fields(line)
		round, err := strconv.Atoi(f[2])
		n.Must(err)
		a.played[f[0]] = append(a.played[f[0]], played{f[1], round, f[3]})
	}
	return a
}

func (a *audit) check() {
	var endings tally
	able, unaided := 0, 0
	for _, c := range a.chores {
		t := a.tasks[c.name]
		endings.add(fmt.Sprintf("%s: %s", t.Status, c.trait))
		if t.Status == task.Merged {
			a.checkMerged(c, t)
		} else {
			a.checkUnmerged(c, t)
		}
		if slices.ContainsFunc(a.played[c.name], func(p played) bool { return p.what == "early" }) {
			a.blame(c, "it was worked on without all that it comes after")
		}
		if c.doomed() || slices.ContainsFunc(c.after, (*chore).doomed) {
			continue
		}
		able++
		if t.Status == task.Merged && a.rescues[c] == 0 {
			unaided++
		}
	}
	a.T.Logf("endings: %s", &endings)
	a.T.Logf("of %d tasks that can be merged, %d were with no retry; the branch has %d commits", able, unaided,
		len(a.line))
	if unaided < able*9/10 {
		a.T.Errorf("only %d of the %d tasks that can be merged were, with no retry", unaided, able)
	}
	a.checkUsersCommits()
	a.checkEveryCommit()
	a.checkItWasHard()
}

func (a *audit) blame(c *chore, format string, args ...any) {
	a.T.Helper()
	t := a.tasks[c.name]
	a.T.Errorf("%s (%s, %s, %s): %s\n%v\n%s", t.TaskID, c.name, c.trait, t.Status, fmt.Sprintf(format, args...),
		a.played[c.name], a.Run("task", "show", t.TaskID.String()).Stdout)
}

// places returns where on the line a chore's commits are.
func (a *audit) places(c *chore) []int {
	var places []int
	for i, commit := range a.line {
		if commit.task == a.tasks[c.name].TaskID.String() || commit.subject == c.name {
			places = append(places, i)
		}
	}
	return places
}

func (a *audit) listings(c *chore) int {
	listed := lines(a.clone.Read("lists/a") + a.clone.Read("lists/b"))
	return len(listed) - len(without(listed, []string{c.name}))
}

func (a *audit) checkMerged(c *chore, t view.Task) {
	if _, stopped := a.stopped[c]; stopped || c.doomed() {
		a.blame(c, "it must not be merged")
	}
	a.checkReviewed(c, t)
	places := a.places(c)
	if c.trait == idle {
		if len(places) > 0 || t.Commit != "" {
			a.blame(c, "it changed nothing, and has a commit")
		}
		return
	}
	if len(places) != 1 {
		a.blame(c, "it has %d commits", len(places))
		return
	}
	its := a.line[places[0]]
	if its.hash != t.Commit || its.task != t.TaskID.String() || its.subject != c.name {
		a.blame(c, "its commit is %+v", its)
	}
	want := []string{"done/" + c.name}
	switch c.trait {
	case contested, careless:
		want = append(want, "lists/"+c.name[:1])
		if n := a.listings(c); n != 1 {
			a.blame(c, "its line is in the list %d times", n)
		}
	case clashing:
		want = append(want, "numbers/"+c.name)
	case flaky, guarded:
		want = append(want, string(c.trait)+"/"+c.name)
	default:
	}
	if changed := lines(a.clone.git("diff", "--name-only", its.hash+"^", its.hash)); !slices.Equal(changed, want) {
		a.blame(c, "its commit changes %q", changed)
	}
	if done := a.clone.Read("done/" + c.name); done != string(t.LoopID)+"\n" {
		a.blame(c, "the branch has the work of %q", done)
	}
	if c.trait == guarded && a.Read(a.record("released-"+c.name)) == "" {
		a.blame(c, "it changed a protected path, and was never released")
	}
	for _, before := range c.after {
		if at := a.places(before); before.trait != idle && (len(at) == 0 || at[0] > places[0]) {
			a.blame(c, "it was merged ahead of %s", before.name)
		}
	}
}

// checkReviewed wants a pass of the last round in which the creator has written.
func (a *audit) checkReviewed(c *chore, t view.Task) {
	written, passed := 1, 0
	for _, p := range a.played[c.name] {
		switch {
		case p.loop != string(t.LoopID), p.what == "refused":
		case p.what == "passed":
			passed = max(passed, p.round)
		default:
			written = max(written, p.round)
		}
	}
	if passed < written {
		a.blame(c, "no reviewer has passed the work of round %d", written)
	}
}

func (a *audit) checkUnmerged(c *chore, t view.Task) {
	if len(a.places(c)) > 0 || a.clone.Read("done/"+c.name) != "" || a.listings(c) > 0 {
		a.blame(c, "its work is on the branch")
	}
	held := t.Status == task.Waiting && slices.ContainsFunc(c.after, a.lost)
	reason, _, advised := strings.Cut(t.Detail, "mam task retry")
	if !t.Status.Lost() && !held || !advised || strings.HasPrefix(reason, ".") {
		a.blame(c, "it has not ended with a reason and what to type")
	}
	wrote := slices.ContainsFunc(a.played[c.name], func(p played) bool { return p.loop == string(t.LoopID) })
	if !wrote {
		return
	}
	kept := a.own.Spawn("git", "show", t.Ref+":done/"+c.name).Result()
	if !strings.HasPrefix(t.Ref, "refs/") || c.trait != idle && kept.Stdout != string(t.LoopID)+"\n" {
		a.blame(c, "its work is not under %q: %s", t.Ref, kept)
	}
}

// checkUsersCommits allows that the base has moved too late to be taken in.
func (a *audit) checkUsersCommits() {
	base := strings.TrimSpace(a.clone.git("merge-base", "HEAD", "origin/main"))
	for file, committed := range a.committed {
		taken := lines(a.clone.git("show", base+":"+file))
		if lost := without(taken, lines(a.clone.Read(file))); len(lost) > 0 || !slices.Contains(taken, committed[0]) {
			a.T.Errorf("of the user's %q in %s, the branch has taken in %q and lost %q", committed, file, taken, lost)
		}
	}
	seen := map[string]bool{}
	for _, c := range a.line {
		if c.task != "" && seen[c.task] {
			a.T.Errorf("%s has a second commit, %s", c.task, c.hash)
		}
		seen[c.task] = true
	}
}

// checkEveryCommit runs the rules afresh. The gate must also have passed each of mam's commits at the time.
func (a *audit) checkEveryCommit() {
	green, users := a.recorded("green"), lines(a.desk.git("rev-list", "main"))
	for _, c := range a.line {
		a.clone.git("checkout", "-q", c.hash)
		if r := a.clone.Spawn("sh", a.record("rules.sh")).Result(); r.Code != 0 {
			a.T.Errorf("the gate is red on %+v: %s", c, r.Stdout)
		}
		if !slices.Contains(users, c.hash) && (c.gate == "" || !slices.Contains(green, c.tree)) {
			a.T.Errorf("the gate has never passed on %+v", c)
		}
		if lists := a.clone.Read("lists/a") + a.clone.Read("lists/b"); strings.ContainsAny(lists, "<=>|") {
			a.T.Errorf("conflict markers are in %+v:\n%s", c, lists)
		}
		if refused, _ := filepath.Glob(filepath.Join(a.clone.Folder, "sloppy/?-*")); len(refused) > 0 {
			a.T.Errorf("work that reviewers refuse is in %+v: %q", c, refused)
		}
	}
}

// checkItWasHard fails a run in which the troubles that it is about have not come up.
func (a *audit) checkItWasHard() {
	var met tally
	for _, steps := range a.played {
		for _, p := range steps {
			met.add("step: " + p.what)
		}
	}
	for _, checkout := range a.recorded("red") {
		met.add("red gate in: " + strings.TrimRight(checkout, "-0123456789"))
	}
	for _, t := range rig.JSON[[]view.Task](a.World, "task", "list", "--all") {
		if t.Flaky {
			met.add("flaky gate")
		}
	}
	a.T.Logf("troubles: %s", &met)
	for _, trouble := range []string{"step: resolve", "step: refused", "red gate in: gate", "red gate in: merge"} {
		if met.counts[trouble] == 0 {
			a.T.Errorf("this never came up: %s", trouble)
		}
	}
}
