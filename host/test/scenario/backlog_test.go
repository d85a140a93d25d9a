package scenario

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// project is a repository on the branch main, with a backlog whose agents all act by one script.
type project struct {
	*rig.World
	script string
}

// newProject takes the cases of a shell `case` on "task:step:round". By default a creator writes a file named after
// its task or takes the markers out of "shared", and a reviewer passes.
func newProject(w *rig.World, cases string) project {
	script := w.Write(w.Dir+"/play.sh", `brief=$REPORT_BOX/brief.md task=${MAM_SESSION#step-} dir=`+w.Dir+`
task=${task%%-*}
step=$task:$(sed -n 's/^Step: \([a-z]*\), round \([0-9]*\).*/\1:\2/p' "$brief")
cp "$brief" "$dir/$step.md"
echo "$step" >> $dir/steps
hold() { until test -f "$dir/$1"; do sleep 0.05; done; }
case $step in `+cases+`
*:review:*) echo '[VERDICT: PASS]';;
*:resolve:*) grep -v '^[<=>]\{7\}' shared > merged; mv merged shared;;
*) echo done > $task;;
esac`)
	p := project{w, script}
	w.Write("shared", "begin\n")
	w.Write(".gitignore", "*.local\n")
	p.sh("git init -qb main && git config user.name Tester && git config user.email tester@example.invalid && " +
		"git add . && git commit -qm begin")
	return p
}

func (p project) sh(script string) string {
	p.T.Helper()
	return gitScript(p.World, script)
}

func (p project) expect(script, want string) {
	p.T.Helper()
	expectOutput(p.World, script, want)
}

func (p project) add(title string, flags ...string) {
	p.T.Helper()
	p.OK(append([]string{"task", "add", title, "--goal", "@sh sh " + p.script}, flags...)...)
}

// gate fails if the tree has a file named red, or both x and y, or while the world has a file named outage.
func (p project) gate() string {
	return "! test -e red && ! { test -e x && test -e y; } && ! test -e " + p.Dir + "/outage"
}

func (p project) run(flags ...string) rig.Result {
	p.T.Helper()
	return p.Run(append([]string{"task", "run", "--agent", "example", "--permissions", "auto", "--validate", p.gate()},
		flags...)...)
}

func (p project) task(id task.ID) view.Task {
	p.T.Helper()
	return rig.JSON[[]view.Task](p.World, "task", "list", "--all")[id-1]
}

func (p project) awaitStatus(id task.ID, status task.Status) {
	p.T.Helper()
	p.Await(fmt.Sprintf("%s to be %s", id, status), func() bool { return p.task(id).Status == status })
}

func (p project) awaitStep(step string) {
	p.T.Helper()
	p.Await(step, func() bool { return slices.Contains(strings.Fields(p.Read(p.Dir+"/steps")), step) })
}

func (p project) let(name string) { p.Write(filepath.Join(p.Dir, name), "") }

// told fails the test unless a step's brief holds each of the words.
func (p project) told(step string, words ...string) {
	p.T.Helper()
	brief := p.Read(filepath.Join(p.Dir, step+".md"))
	for _, word := range words {
		if !strings.Contains(brief, word) {
			p.T.Fatalf("the brief of %s lacks %q:\n%s", step, word, brief)
		}
	}
}

func (p project) expectNoAgents() {
	p.T.Helper()
	for _, s := range rig.JSON[[]view.Session](p.World, "status") {
		if s.Status != session.Stopped {
			p.T.Errorf("%s is %s", s.Name, s.Status)
		}
	}
}

const subjects = "git log --first-parent --reverse --format=%s mam/next"

func TestABacklogComesOutReviewedTestedAndMergedBesideADirtyCheckout(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		p := newProject(w, `
			t1:implement:1) touch red; git add -A; git commit -qm mine;;
			t1:repair:2) rm red; cat secret.local > t1; touch stray.local;;
			t1:review:2) echo 'too short'; echo '[VERDICT: NOT PASS]';;
			t1:fix:3) echo more >> t1; echo 'the parser takes tabs';;
			t1:review:3) echo '- **[REMARK]** the name is odd'; echo '[VERDICT: PASS]';;
			t2:implement:1) test -f t1 && echo $MAM_PORT > t2;;
			t3:implement:1) ;;`)
		p.add("Take tabs", "--acceptance", "a tab is a space")
		p.add("Use tabs", "--after", "t1")
		p.add("Nothing to do", "--priority", "0")
		p.add("Later", "--hold")
		w.Configure("worktree_setup: echo up $MAM_PORT >> " + w.Dir + "/set-ups\n" +
			"worktree_teardown: echo down $MAM_PORT >> " + w.Dir + "/set-ups\n")
		w.Write(".worktreeinclude", "secret.local\n")
		w.Write("secret.local", "key\n")
		p.sh("echo stashed >> shared; git stash -q; echo staged >> shared; git add shared; echo unstaged >> shared")
		const usersOwn = "git status --porcelain --ignored; git diff; git diff --cached; git stash list; " +
			"git rev-parse HEAD"
		before := p.sh(usersOwn)

		p.run().Exits(0, "3 merged, 1 held", "mam task release t4", "mam task land")
		p.expect(usersOwn, before)
		p.expect(subjects, "begin\nTake tabs\nUse tabs")
		p.expect("git log -1 --format='%an%n%(trailers)' mam/next",
			"Tester\nMam-Task: t2\nMam-Creator: example\nMam-Reviewer: example\nMam-Gate: "+p.gate())
		p.expect("git ls-tree --name-only mam/next; git show mam/next:t1", ".gitignore\nshared\nt1\nt2\nkey\nmore")
		if t1, t3 := p.task(1), p.task(3); t1.Commit != p.sh("git rev-parse mam/next^") || t3.Commit != "" ||
			!slices.Equal(t1.Remarks, []string{"the name is odd"}) {
			t.Errorf("t1 is %+v, and t3 %+v", t1, t3)
		}
		p.expect("head -1 "+w.Dir+"/steps", "t3:implement:1")
		p.told("t1:implement:1", "Take tabs", "a tab is a space", "> "+p.gate())
		p.told("t1:review:3", "a tab is a space", "has passed on the work", "> +more", "weakened", "> too short")
		p.told("t2:implement:1", "Take tabs", "> the parser takes tabs")
		p.told("t3:review:1", "claims that nothing is needed")
		// Four checkouts have served three tasks, each set up once, with ports of its own.
		p.expect("cd "+w.Dir+"; sort set-ups | uniq -u | cut -d' ' -f1 | uniq -c | tr -d ' '", "4down\n4up")
		p.expect("grep -c \"$(git show mam/next:t2)\" "+w.Dir+"/set-ups; git worktree list | grep -c .", "2\n5")
		p.expectNoAgents()
		w.Run("resume", "t1-creator").Exits(1, "stays closed")

		w.Write("t2", "mine\n")
		w.Run("task", "land").Exits(1, "t2")
		p.sh("rm t2")
		w.Run("task", "land").Exits(0, "Landed 2 tasks on main")
		p.expect("git rev-parse main; git status --porcelain shared", p.sh("git rev-parse mam/next")+"\nMM shared")
		w.Run("task", "land").Exits(0, "Nothing to land")
	})
}

func TestAConflictOrARedMergeGoesBackToTheCreatorAndSpendsNoRound(t *testing.T) {
	p := newProject(rig.OnTmux(t), `
		t1:implement:1) echo one >> shared; touch x;;
		t2:implement:1) echo two >> shared; hold merged;;
		t3:implement:1) touch y; hold merged;;
		t3:repair:2) test -e x && mv y z;;
		t4:implement:1) echo four >> shared; hold all;;
		t4:resolve:2) ;;`)
	for _, title := range []string{"One", "Two", "Three", "Four"} {
		p.add(title)
	}
	p.add("After four", "--after", "t4")
	// Four tasks and the queue are at work in the run's one process.
	watched := project{p.With(), p.script}
	watched.DetectRaces()
	watched.run("--parallel", "4", "--max-loop", "1", "--detach").Exits(0)
	p.awaitStatus(1, task.Merged)
	p.let("merged")
	p.awaitStatus(2, task.Merged)
	p.awaitStatus(3, task.Merged)
	p.let("all")
	p.Run("task", "wait").Exits(6, "conflict markers are left in shared", "mam task retry t4",
		"after t4, which is failed")
	p.expect("git show mam/next:shared; git ls-tree --name-only mam/next", "begin\none\ntwo\n.gitignore\nshared\nx\nz")
	p.told("t2:resolve:2", "conflicts in these files", "shared")
	p.told("t2:review:2", "> +two")
	p.told("t3:repair:2", "once merged", "fails together")
	p.told("t3:review:2", "b/z")
	p.expect("git show "+p.task(4).Ref+":shared | grep -c four", "1")

	p.OK("task", "retry", "t4")
	p.run().Exits(0, "5 merged")
	p.told("t4:implement:1", "An earlier attempt", "markers are left")
}
