package scenario

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/clean"
	"mam.local/mam/host/test/rig"
)

// cleaning is what `mam clean --json` prints.
type cleaning struct{ Removed, Kept []clean.Item }

func cleanWith(w *rig.World, args ...string) cleaning {
	w.T.Helper()
	return rig.JSON[cleaning](w, append([]string{"clean"}, args...)...)
}

// expectItems fails the test unless the items of a kind have just these names, less their folders.
func expectItems(t *testing.T, items []clean.Item, kind clean.Kind, want string) {
	t.Helper()
	var names []string
	for _, item := range items {
		if item.Kind == kind {
			names = append(names, filepath.Base(item.Name))
		}
	}
	if got := strings.Join(names, " "); got != want {
		t.Fatalf("want the %ss %q, got %q among %+v", kind, want, got, items)
	}
}

// spares fails the test unless something was kept for a reason.
func (c cleaning) spares(t *testing.T, name, why string) {
	t.Helper()
	if !slices.ContainsFunc(c.Kept, func(item clean.Item) bool {
		return filepath.Base(item.Name) == name && strings.Contains(item.Why, why)
	}) {
		t.Fatalf("want %s kept for %q: %+v", name, why, c)
	}
}

func (p project) shelf() string {
	shelf, err := backlog.Shelf(p.State, p.Folder)
	p.Must(err)
	return shelf
}

// sentinel returns a check that no file in the world has come, gone or changed, but those with some words in their
// paths. The registry and the rest of the state folder's own files are not watched.
func (p project) sentinel() func(allowed ...string) {
	read := func() map[string]string {
		files := map[string]string{}
		p.Must(filepath.WalkDir(p.Dir, func(path string, entry fs.DirEntry, _ error) error {
			own := strings.HasPrefix(path, p.State) && !strings.HasPrefix(path, p.State+"/backlogs/")
			if own || strings.HasPrefix(path, p.Temp) || entry.IsDir() {
				return nil
			}
			content, _ := os.ReadFile(path)
			files[path] = fmt.Sprintf("%x", sha256.Sum256(content))
			return nil
		}))
		return files
	}
	before := read()
	return func(allowed ...string) {
		p.T.Helper()
		after := read()
		for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			excused := slices.ContainsFunc(allowed, func(words string) bool { return strings.Contains(path, words) })
			if before[path] != after[path] && !excused {
				p.T.Fatalf("%s has changed from %q to %q", path, before[path], after[path])
			}
		}
	}
}

func TestCleanTakesWhatHasLandedAndTheBacklogGoesOn(t *testing.T) {
	w := rig.OnTmux(t)
	p := newProject(w, `t3:review:1) echo 'no good'; echo '[VERDICT: NOT PASS]';;`)
	item := func(title string) string { return "- [ ] " + title + "\n  @sh sh " + p.script + "\n" }
	items := item("One") + item("Two (after: One)") + item("Three") + item("Four (after: Three)")
	plan := w.Write(w.Dir+"/plan.md", items)
	w.Configure("worktree_setup: mkdir -p mod.local/a && touch mod.local/a/b && chmod -R a-w mod.local\n")
	t.Cleanup(func() { p.sh("chmod -R u+w " + w.State) })
	p.run(plan, "--max-loop", "1").Exits(6, "2 merged")
	w.Configure("worktree_teardown: echo $MAM_PORT >> " + w.Dir + "/teardowns\n")

	unchanged := p.sentinel()
	w.Run("clean").Exits(0, "Nothing can be removed", "too new")
	w.Run("clean", "--all").Exits(1, "checkouts", "add --yes")
	w.With(config.SessionVariable+"=t1-creator").Run("clean", "--all", "--yes").Exits(1, "for the user alone")
	w.Run("clean", "t4", "--yes").Exits(1, "t4 is kept: not finished")
	w.Run("clean", "t1", "t9", "--yes").Exits(1, `no task, loop or checkout "t9"`)
	dry := cleanWith(w, "--all", "--dry-run", "--conversations")
	expectItems(t, dry.Removed, clean.Task, "")
	expectItems(t, dry.Removed, clean.Ref, "")
	dry.spares(t, "t1", "git does not find it on main")
	dry.spares(t, "t3", "failed, and its work")
	unchanged()

	p.sh("echo mine >> shared; git commit -qam mine; git merge -q --squash mam/next; git commit -qm squash")
	unchanged = p.sentinel()
	dry = cleanWith(w, "--all", "--dry-run")
	done := cleanWith(w, "--all", "--yes")
	if !slices.Equal(dry.Removed, done.Removed) {
		t.Errorf("the dry run would remove %+v, and the real one %+v", dry.Removed, done.Removed)
	}
	expectItems(t, done.Removed, clean.Task, "t1 t2")
	expectItems(t, done.Removed, clean.Checkout, "gate-1 merge review-1 work-1")
	done.spares(t, "t1-creator", "only --conversations")
	unchanged(p.shelf(), "/.git/refs/mam/loop-", "/.git/worktrees/mam-", "/.git/packed-refs", "/teardowns")
	p.expect("git worktree list | grep -c .; sort -u "+w.Dir+"/teardowns | grep -c .; "+
		"git for-each-ref refs/mam/loop-*/* "+
		"--format='%(contents:subject)'; ls -A "+text.Quote(p.shelf()), "1\n4\nThree\n.agents")
	w.Run("task", "show", "t3").Exits(0, "no good")
	expectItems(t, cleanWith(w, "--all", "--yes").Removed, clean.Job, "")

	// The sessions have stayed, so their conversations can still be found.
	conversationOf := func(name string) string { return string(w.Session(name).ConversationID) }
	gone, kept := conversationOf("t1-creator"), conversationOf("t3-creator")
	w.Run("conversation", "verify", gone).Exits(1, `"exists": true`)
	p.sh("find " + w.Home + " -name '" + conversationOf("t2-creator") + "*' -exec touch -t 209901010000 {} +")
	done = cleanWith(w, "--all", "--yes", "--conversations")
	done.spares(t, "t3-creator", "part of a task")
	done.spares(t, "t2-creator", "has been used since")
	w.Run("conversation", "verify", gone).Exits(1, "no agent has any trace")
	w.Run("conversation", "verify", kept).Exits(1, `"exists": true`)
	w.Run("peek", "t1-creator").Exits(1, "not found")

	asked := atTerminal(t, w, "clean", "T3")
	asked.sees("Tasks that go: t3", "never landed? [y/N]")
	asked.press("y", "Enter")
	asked.sees("exit 0")
	p.expect("git for-each-ref refs/mam/loop-*/*", "")
	w.Write(plan, items+item("Five (after: Two)")+item("Six (after: Three)"))
	p.run(plan).Exits(6, "after t3, which was cleaned away unmerged")
	statuses := view.All(rig.JSON[[]view.Task](w, "task", "list", "--all"), func(t view.Task) string {
		return fmt.Sprint(t.TaskID, " ", t.Status)
	})
	if want := []string{"t4 waiting", "t5 merged", "t6 waiting"}; !slices.Equal(statuses, want) {
		t.Errorf("want %q, got %q", want, statuses)
	}
	for _, command := range []string{"log", "status", "summary", "task show t4 t5", "job list", "task land"} {
		w.OK(strings.Fields(command)...)
	}
	w.Run("task", "edit", "t4", "--not-after", "t3").Exits(0, "mam task run")
}

func TestCleanKeepsEachCheckoutThatMayHoldSomethingOfTheUsers(t *testing.T) {
	w := rig.OnTmux(t)
	p := newProject(w, `t[12]:implement:1) hold go; touch $task;;`)
	p.add("One")
	p.add("Two")
	p.run("--parallel", "2", "--detach").Exits(0)
	p.awaitStep("t1:implement:1")
	p.awaitStep("t2:implement:1")
	during := cleanWith(w, "--all", "--yes")
	during.spares(t, "work-1", "a run is open")
	expectItems(t, during.Removed, clean.Checkout, "")
	p.let("go")
	w.OK("task", "wait")

	precious := w.Write(w.Dir+"/precious/file", "mine")
	w.Write(p.shelf()+"/.work-1.kept/1/notes", "rescued")
	w.Write(p.shelf()+"/stuff/notes", "mine")
	shelf := project{w.In(p.shelf()), p.script}
	shelf.sh(`echo edited >> work-1/shared; ln -s ` + filepath.Dir(precious) + ` work-1/link; rm -rf work-2
		git init -q review-1/mine.local; echo key > review-2/env.local; git -C gate-1 worktree lock --reason mine .`)
	sitter := w.In(p.shelf()+"/gate-2").Spawn("sleep", "1000")
	defer sitter.Result()
	defer func() { w.Must(sitter.Process.Kill()) }()
	unchanged := p.sentinel()
	done := cleanWith(w, "--all", "--yes")
	expectItems(t, done.Removed, clean.Checkout, "merge work-2")
	for name, why := range map[string]string{
		"work-1": "shared, link", "review-1": "holds a git checkout or repository", "review-2": "env.local",
		"gate-1": "locked (mine)", "gate-2": "a process", ".work-1.kept": "rescued", "stuff": "not made by mam",
	} {
		done.spares(t, name, why)
	}
	unchanged(p.shelf()+"/merge/", p.shelf()+"/.merge.", p.shelf()+"/.work-2.", "/.git/worktrees/mam-", "run.log",
		"/.mam/jobs/")
	p.expect("git worktree list | grep -c .; git worktree prune --dry-run -v 2>&1", "6")

	shelf.sh("cd gate-1; git worktree unlock .; mv ../gate-1 " + w.Dir + "; git commit -q --allow-empty -m mine")
	cleanWith(w, "--all", "--yes").spares(t, "gate-1", "only copy of HEAD")

	unchanged = p.sentinel()
	w.Run("clean", "work-1", "review-1", "--yes").Exits(1, "review-1 is kept")
	unchanged(p.shelf()+"/work-1/", p.shelf()+"/.work-1.json", p.shelf()+"/.work-1.lock", "/.git/worktrees/mam-")
	shelf.sh("! test -e work-1")

	// To mam, a repository that has moved is another workspace.
	moved := w.Dir + "/moved"
	w.Must(os.Rename(w.Folder, moved))
	unchanged = p.sentinel()
	cleanWith(w.In(moved), "--all", "--yes").spares(t, "round-1", "no loop of this workspace")
	cleanWith(w.In(moved), "--all", "--yes", "--workspace", w.Folder).spares(t, "review-2", "git cannot be asked")
	unchanged()
}

func TestCleanFollowsAPartialLandingAndASquashWhoseCommitsGitHasCollected(t *testing.T) {
	w := rig.OnTmux(t)
	p := newProject(w, `t[12]:implement:1) sed "s/^$task\$/done/" list > l; mv l list;;`)
	p.sh("printf 't1\\n-\\nt2\\n' > list; git add list; git commit -qm list")
	p.add("One")
	p.add("Two")
	p.add("Three")
	p.run().Exits(0)
	w.OK("task", "land", "t3", "--branch", "elsewhere")
	w.OK("task", "land", "t2")
	p.sh("git branch landed; git reset -q --hard HEAD^")
	expectItems(t, cleanWith(w, "--all", "--dry-run").Removed, clean.Task, "")
	p.sh("git merge -q --ff-only landed")
	expectItems(t, cleanWith(w, "--all", "--yes").Removed, clean.Task, "t2")

	p.sh("git merge -q --squash mam/next; git commit -qm squash; git branch -qD mam/next elsewhere; " +
		"git reflog expire --expire=now --all; git gc -q --prune=now")
	expectItems(t, cleanWith(w, "--all", "--yes").Removed, clean.Task, "t1 t3")
}

func TestASecondCleanFinishesOneThatWasKilled(t *testing.T) {
	w := rig.OnTmux(t)
	p := newProject(w, "")
	p.add("One")
	p.add("Two", "--after", "t1", "--hold")
	p.run().Exits(0)
	killer := w.Write(w.Dir+"/killer/git", "#!/bin/sh\ncase $* in *update-ref*) kill -9 $PPID; exit;; esac\n"+
		"PATH=${PATH#*:} exec git \"$@\"\n")
	w.Must(os.Chmod(killer, 0o700))
	w.With("PATH="+filepath.Dir(killer)+":/usr/bin:/bin").Run("clean", "t1", "--yes").Exits(-1)
	p.expect("git for-each-ref refs/mam/loop-*/* | grep -c .", "2")

	done := cleanWith(w, "--yes")
	expectItems(t, done.Removed, clean.Ref, "merged round-1")
	expectItems(t, done.Removed, clean.Checkout, "")
	expectItems(t, done.Kept, clean.Loop, "")
	expectItems(t, done.Kept, clean.Report, "")
	p.expect("git for-each-ref refs/mam/loop-*/*; "+subjects, "begin\nOne")
	w.OK("task", "release", "t2")
	if t2 := rig.JSON[[]view.Task](w, "task", "list")[0]; t2.Status != task.Ready {
		t.Errorf("the task after a merged one is %+v", t2)
	}
}

func TestCleanKeepsALoopUntilItsWorkIsOnABranch(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `c:*) echo $$ >> new;; a:*) echo '[VERDICT: PASS]';;`, "a")
	first := string(rig.JSON[view.Loop](w, "loop", "--task", tm.task).LoopID)
	second := string(rig.JSON[view.Loop](w, "loop", "--task", tm.task).LoopID)
	w.OK("loop", "land", first, "--branch", "done")
	w.Await("the reviewers' checkouts to go", func() bool {
		return gitScript(w, "git worktree list | grep -c .") == "1"
	})
	w.Await("the first loop to go", func() bool {
		cleanWith(w, "--all", "--yes")
		return w.Run("loop", "show", first).Code == 1
	})
	cleanWith(w, "--all", "--yes").spares(t, second, "passed, and on no branch")
	w.Run("loop", "diff", second).Exits(0, "b/new")
	expectItems(t, cleanWith(w, second, "--yes").Removed, clean.Loop, second)
	expectOutput(w, "git for-each-ref refs/mam; git ls-tree --name-only done; ls .agents/reports/a | grep -c .",
		"new\ntracked\n2")
	w.Do("c", "hello").Exits(0)
}
