package scenario

import (
	"os/exec"
	"testing"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// origin makes a repository to clone.
const origin = `git init -q -b main ~/origin; (cd ~/origin; echo one > top; git add .; git commit -qm first)
`

// The ways to keep a bare repository with its worktrees beside it.
const (
	inDotBare = "git clone -q --bare ~/origin .bare; echo 'gitdir: ./.bare' > .git\n"
	inDotGit  = "git clone -q --bare ~/origin .git\n"
)

func expectOutput(w *rig.World, script, want string) {
	w.T.Helper()
	if got := gitScript(w, script); got != want {
		w.T.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func TestWorktreesBesideABareRepositoryAreOneWorkspace(t *testing.T) {
	t.Parallel()
	for name, layout := range map[string]string{"in .bare": inDotBare, "in .git": inDotGit} {
		t.Run(name, func(t *testing.T) {
			w := rig.OnTmux(t)
			gitScript(w, origin+layout+"git worktree add -q main; git worktree add -q feature")
			main, feature := w.In(w.Folder+"/main"), w.In(w.Folder+"/feature")
			w.OK("init")
			feature.OK("up")
			w.Run("status").Exits(0, "creator", "reviewer")
			if s := main.Session("creator"); s.Workspace != w.Folder || s.Folder != feature.Folder {
				t.Errorf("got %+v", s)
			}
			w.OK("create", "apart", "--agent", "example", "--worktree", "--role", "other")
			script := w.Write(w.Dir+"/play.sh", `test $MAM_SESSION = creator && touch new; echo '[VERDICT: PASS]'`)
			w.OK("loop", "--task", "@sh sh "+script)
			w.OK("loop", "land", "--branch", "done")
			expectOutput(w, "git diff --name-only main done", "new")
			expectOutput(w, "find . -name mam.yaml; find . -name .agents -path './.*'", "./main/mam.yaml")
		})
	}
}

func TestSessionsThatWereFiledUnderTheBareFolderAreFound(t *testing.T) {
	w := rig.OnTmux(t)
	gitScript(w, origin+inDotBare+"git worktree add -q main")
	w.Write(".bare/mam.yaml", "job_timeout: 7m\n")
	r, err := registry.Open(t.Context(), w.State)
	w.Must(err)
	defer r.Close()
	w.Must(r.Update(t.Context(), func(tx *registry.Tx) error {
		s := session.Session{Workspace: w.Folder + "/.bare", Name: "earlier", Status: session.Stopped}
		s.Spec.Agent, s.Spec.Folder = "example", w.Folder+"/main"
		return tx.AddSession(t.Context(), &s)
	}))
	if s := w.Session("earlier"); s.Workspace != w.Folder {
		t.Errorf("got %+v", s)
	}
	w.In(w.Folder+"/main").Run("config").Exits(0, "7m")
}

func TestALoopInASessionsWorktreeTakesItsCallersGitSettingsAndLandsSigned(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("ssh-keygen is not installed")
	}
	w := rig.OnTmux(t)
	gitScript(w, origin+`git clone -q ~/origin .; echo .private > ~/ignored
		printf '[core]\nexcludesFile=~/ignored\n[commit]\ngpgSign=yes\n[gpg]\nformat=ssh\n' > ~/settings
		git config user.signingKey ~/key`)
	creator := rig.JSON[view.Session](w, "create", "--agent", "example", "--worktree")
	w.OK("create", "--agent", "example", "--role", "reviewer")
	w.Write(creator.Folder+"/.private", "token")

	caller := w.With("GIT_CONFIG_GLOBAL=" + w.Home + "/settings")
	script := w.Write(w.Dir+"/play.sh", `test $MAM_SESSION = `+string(creator.Name)+` && touch new
		echo '[VERDICT: PASS]'`)
	l := rig.JSON[view.Loop](caller, "loop", "--task", "@sh sh "+script, "--target-agent", string(creator.Name))
	if l.Checkout != creator.Folder {
		t.Errorf("the loop worked in %s", l.Checkout)
	}
	caller.Run("loop", "land", "--branch", "done").Exits(1, "commit.gpgSign")
	gitScript(w, "ssh-keygen -q -t ed25519 -N '' -f ~/key")
	caller.OK("loop", "land", "--branch", "done")
	expectOutput(w, "git diff --name-only HEAD done; git cat-file commit done | grep -c '^gpgsig'", "new\n1")
}
