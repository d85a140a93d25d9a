package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// worktreeWorld is a world whose workspace is a repository with an ignored file.
func worktreeWorld(t *testing.T) *rig.World {
	w := rig.OnTmux(t)
	w.Write(".gitignore", ".env\nbuilt\n")
	w.Write(".env", "secret")
	gitScript(w, "git init -q -b main; git add .; git commit -qm first")
	return w
}

func gitScript(w *rig.World, script string) string {
	w.T.Helper()
	author := w.With("GIT_AUTHOR_NAME=mam", "GIT_COMMITTER_NAME=mam", "EMAIL=mam@example.invalid")
	return strings.TrimSpace(author.Spawn("/bin/sh", "-ec", script).Result().Exits(0).Stdout)
}

func expectWorktrees(w *rig.World, n int) {
	w.T.Helper()
	folders, _ := filepath.Glob(w.State + "/worktrees/*/*")
	listed, branches := gitScript(w, "git worktree list --porcelain"), gitScript(w, "git branch --list 'mam/*'")
	if len(folders) != n || strings.Count(listed, "\nworktree ") != n || strings.Count(branches, "mam/") != n {
		w.T.Fatalf("want %d worktrees, got %q\n%s\n%s", n, folders, listed, branches)
	}
}

func TestAWorktreeIsPreparedAndGoesOnlyOnceItsWorkIsMerged(t *testing.T) {
	w := worktreeWorld(t)
	w.Configure("worktree_copy: [.env]\nworktree_setup: cat .env > built\n")
	s := rig.JSON[view.Session](w, "create", "한글", "--agent", "example", "--worktree")
	there := w.In(s.Folder)
	gitScript(w, "git clean -ffdxq")
	expectOutput(there, "git branch --show-current; git status --porcelain; cat built", "mam/한글\nsecret")
	if s.Workspace != w.Folder {
		t.Fatalf("got %+v", s)
	}
	w.Do("한글", "hello").Exits(0)

	gitScript(there, "echo work > new")
	w.Run("stop", "한글", "--remove-worktree").Exits(1, "is kept", "untracked", "new")
	gitScript(there, "git add new; git commit -qm work")
	w.Run("stop", "한글", "--remove-worktree").Exits(1, "is kept", "not merged")
	gitScript(w, "git merge -q mam/한글")
	guest := there.Create()
	w.Run("stop", "한글", "--remove-worktree").Exits(1, "is kept", guest)
	w.Run("stop", guest, "--remove-worktree").Exits(1, "made no worktree")
	w.OK("stop", guest, "--purge-conversation", "--yes")
	expectWorktrees(w, 1)
	w.Run("stop", "한글", "--remove-worktree").Exits(0, "is removed")
	expectWorktrees(w, 0)

	w.Write(".env", "again")
	w.OK("resume", "한글")
	w.Do("한글", "hello").Exits(0)
	expectWorktrees(w, 1)
	w.OK("stop", "한글", "--purge-conversation", "--remove-worktree", "--yes")
	expectWorktrees(w, 0)

	next := rig.JSON[view.Session](w, "create", "next", "--agent", "example", "--worktree")
	expectOutput(w.In(next.Folder), "git branch --show-current", "mam/next-session")
}

func TestAPurgeKeepsAWorktreeUnlessAskedAndNoLaterSessionTakesIt(t *testing.T) {
	w := worktreeWorld(t)
	const first, second = "creator-example-01", "creator-example-02"
	w.Run("run", "--agent", "example", "--worktree", "--validate", "touch work", "hello").Exits(0, "mam/"+first)
	work := w.Session(first).Folder + "/work"
	w.Run("stop", first, "--purge-conversation", "--remove-worktree", "--yes").Exits(1, "is kept", "stays registered")
	w.Run("stop", first, "--purge-conversation", "--yes").Exits(0, "is kept")
	w.Run("create", first, "--agent", "example", "--worktree").Exits(1, "already exists")
	next := rig.JSON[view.Session](w, "create", "--agent", "example", "--worktree")
	if next.Name != second {
		t.Fatalf("got %+v", next)
	}
	_, err := os.Stat(work)
	w.Must(err)

	// Git would let this one go, with the file that it ignores.
	ignored := w.Write(next.Folder+"/.env", "the only copy")
	w.Run("stop", second, "--purge-conversation", "--yes").Exits(0, "git worktree remove")
	if w.Read(ignored) == "" {
		t.Error("the purge took the worktree")
	}
}

func TestAFailedCreateLeavesNoWorktreeAndResumeFinishesThatOfAKilledOne(t *testing.T) {
	w := worktreeWorld(t)
	create := []string{"create", "--agent", "example", "--worktree"}
	w.With("MAM_WORKTREE_SETUP=touch litter; echo no compiler; false").Run(create...).
		Exits(1, "worktree_setup", "no compiler")
	w.Run(append(create, "--", "--no-such-flag")...).Exits(1, "did not start")
	w.Run(append(create, "a..b")...).Exits(1, "not a valid branch name")
	w.In(w.Mkdir(w.Dir, "plain")).Run(create...).Exits(1, "not in a git repository")
	expectWorktrees(w, 0)
	if left := rig.JSON[[]view.Session](w, "status", "-A"); len(left) != 0 {
		t.Errorf("got %+v", left)
	}

	pid := filepath.Join(w.Dir, "setup")
	killed := w.With("MAM_WORKTREE_SETUP=echo $$ > " + pid + "; sleep 600").Start(append(create, "half")...)
	setup := processIn(w, pid)
	w.Must(killed.Process.Kill())
	killed.Result()
	awaitGone(w, "the set-up", setup)
	w.With("MAM_WORKTREE_SETUP=echo done > built").OK("resume", "half")
	if got := w.Read(w.Session("half").Folder + "/built"); got != "done\n" {
		t.Errorf("got %q", got)
	}
}
