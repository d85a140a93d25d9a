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
	if got := gitScript(there,
		"git branch --show-current; git status --porcelain; cat built"); got != "mam/한글\nsecret" ||
		s.Workspace != w.Folder {
		t.Fatalf("got %q in %+v", got, s)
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
}

func TestAKeptWorktreeIsNeverTakenByALaterSession(t *testing.T) {
	w := worktreeWorld(t)
	w.Run("run", "--agent", "example", "--worktree", "--validate", "touch work", "hello").
		Exits(0, "mam/creator-example-01")
	first := w.Session("creator-example-01")
	w.Run("stop", "creator-example-01", "--purge-conversation", "--yes").Exits(0, "is kept")
	w.Run("create", "creator-example-01", "--agent", "example", "--worktree").Exits(1, "already exists")
	if next := rig.JSON[view.Session](w, "create", "--agent", "example",
		"--worktree"); next.Name != "creator-example-02" {
		t.Errorf("got %+v", next)
	}
	_, err := os.Stat(first.Folder + "/work")
	w.Must(err)
}

func TestAFailedCreateLeavesNoWorktree(t *testing.T) {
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
}

func TestResumeFinishesTheWorktreeOfAKilledCreate(t *testing.T) {
	w := worktreeWorld(t)
	pid := filepath.Join(w.Dir, "setup")
	create := w.With("MAM_WORKTREE_SETUP=echo $$ > "+pid+"; sleep 600").
		Start("create", "half", "--agent", "example", "--worktree")
	setup := processIn(w, pid)
	w.Must(create.Process.Kill())
	create.Result()
	awaitGone(w, "the set-up", setup)
	w.With("MAM_WORKTREE_SETUP=echo done > built").OK("resume", "half")
	if got := w.Read(w.Session("half").Folder + "/built"); got != "done\n" {
		t.Errorf("got %q", got)
	}
}

func TestAPurgeRemovesAWorktreeOnlyWhenAskedTo(t *testing.T) {
	w := worktreeWorld(t)
	s := rig.JSON[view.Session](w, "create", "one", "--agent", "example", "--worktree")
	work, ignored := w.Write(s.Folder+"/work", "x"), w.Write(s.Folder+"/.env", "the only copy")
	w.Run("stop", "one", "--purge-conversation", "--remove-worktree", "--yes").Exits(1, "is kept", "stays registered")
	w.Must(os.Remove(work))
	w.Run("stop", "one", "--purge-conversation", "--yes").Exits(0, "git worktree remove")
	if w.Read(ignored) == "" {
		t.Error("the purge took the worktree")
	}
}
