package scenario

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// origin makes a repository to clone, with a file at the top and one in each of two folders.
const origin = `git init -q -b main ~/origin; (cd ~/origin; mkdir in out; echo one > top; echo in > in/f; echo out > out/f
git add .; git commit -qm first; git config uploadpack.allowFilter true)
`

// passes runs a loop with a new creator, in a worktree if asked, and a reviewer who passes if a command succeeds.
func passes(w *rig.World, create, check string, creatorFlags ...string) view.Loop {
	w.T.Helper()
	creator := rig.JSON[view.Session](w, append([]string{"create", "--agent", "example"}, creatorFlags...)...)
	w.OK("create", "--agent", "example", "--role", "reviewer")
	script := w.Write(w.Dir+"/play.sh", `checkout=$(sed -n 's/^- Checkout: //p' "$REPORT_BOX/brief.md")
if test -z "$checkout"; then `+create+`; else cd "$checkout" && `+check+` && echo '[VERDICT: PASS]'; fi`)
	return rig.JSON[view.Loop](w, "loop", "--task", "@sh sh "+script, "--target-agent", string(creator.Name))
}

func expectOutput(w *rig.World, script, want string) {
	w.T.Helper()
	if got := gitScript(w, script); got != want {
		w.T.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func TestASparseCheckoutLandsWhatWasWrittenOutsideItsCone(t *testing.T) {
	w := rig.OnTmux(t)
	gitScript(w, origin+"git clone -q ~/origin .; git sparse-checkout init --cone; git sparse-checkout set in")
	l := passes(w, "mkdir far out; echo new > far/f; echo edited > out/f", "grep new far/f")
	expectOutput(w, "git diff --name-status HEAD "+l.Head, "A\tfar/f\nM\tout/f")
}

func TestABloblessSparseCloneNeedsNoRemote(t *testing.T) {
	w := rig.OnTmux(t)
	gitScript(w,
		origin+
			`git clone -q --filter=blob:none --sparse "file://$HOME/origin" .; git sparse-checkout set in; mv ~/origin ~/away`)
	l := passes(w, "test -f in/f && mkdir far && echo new > far/f", "cat far/f in/f top", "--worktree")
	expectOutput(w, "git diff --name-status HEAD "+l.Head, "A\tfar/f")
	gitScript(w.In(l.Checkout), "rm -r far")
	w.OK("stop", string(l.Creator), "--remove-worktree")
}

func TestABloblessCloneFetchesWhatADiffNeeds(t *testing.T) {
	w := rig.OnTmux(t)
	gitScript(w,
		origin+
			`(cd ~/origin; echo two > top; git commit -qam second); git clone -q --filter=blob:none "file://$HOME/origin" .`)
	passes(w, "touch new", "true")
	w.OK("loop", "--task", "@sh sh "+w.Dir+"/play.sh", "--base", "HEAD~")
	w.Run("loop", "diff").Exits(0, "-one\n+two")
}

func TestAnUnlockedGitCryptRepositoryIsReadableInEveryCheckout(t *testing.T) {
	program, err := exec.LookPath("git-crypt")
	if err != nil {
		t.Skip("git-crypt is not installed")
	}
	w := rig.OnTmux(t)
	w.Must(os.Symlink(program, filepath.Join(w.Mux.BinDir, "git-crypt")))
	gitScript(w, "git init -q; git-crypt init; echo 'secret filter=git-crypt' > .gitattributes; echo plain > secret; "+
		"git add .; git commit -qm first")
	l := passes(w, "grep plain secret && echo text >> secret", "grep text secret", "--worktree")
	expectOutput(w, "git cat-file blob "+l.Head+":secret | grep -ac GITCRYPT; git cat-file --filters "+l.Head+":secret",
		"1\nplain\ntext")
	gitScript(w.In(l.Checkout), "git checkout -q secret")
	w.OK("stop", string(l.Creator), "--remove-worktree")
	expectOutput(w, "ls .git/git-crypt/keys", "default")
}

func TestWorktreesBesideABareRepositoryAreOneWorkspace(t *testing.T) {
	for name, layout := range map[string]string{
		"in .bare": "git clone -q --bare ~/origin .bare; echo 'gitdir: ./.bare' > .git",
		"in .git":  "git clone -q --bare ~/origin .git",
	} {
		t.Run(name, func(t *testing.T) {
			w := rig.OnTmux(t)
			gitScript(w, origin+layout+"; git worktree add -q main; git worktree add -q feature")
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
			expectOutput(w, "git diff --name-only main done; find . -name mam.yaml; find . -name .agents -path './.*'",
				"new\n./main/mam.yaml")
		})
	}
}

func TestSessionsThatWereFiledUnderTheBareFolderAreFound(t *testing.T) {
	w := rig.OnTmux(t)
	gitScript(w, origin+"git clone -q --bare ~/origin .bare; echo 'gitdir: ./.bare' > .git; git worktree add -q main")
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

func TestLandingSignsAsTheUserDoes(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("ssh-keygen is not installed")
	}
	w := rig.OnTmux(t)
	gitScript(w, origin+"git clone -q ~/origin .; git config commit.gpgSign yes; git config gpg.format ssh; "+
		"git config user.signingKey ~/key")
	passes(w, "touch new", "true")
	w.Run("loop", "land", "--branch", "done").Exits(1, "commit.gpgSign")
	gitScript(w, "ssh-keygen -q -t ed25519 -N '' -f ~/key")
	w.OK("loop", "land", "--branch", "done")
	expectOutput(w, "git cat-file commit done | grep -c '^gpgsig'", "1")
}

func TestALoopUsesTheGitSettingsThatItsCallersVariablesName(t *testing.T) {
	w := rig.OnTmux(t)
	gitScript(w, origin+`git clone -q ~/origin .; echo token > .private; echo .private > ~/ignored
		git config --file ~/settings core.excludesFile ~/ignored`)
	l := passes(w.With("GIT_CONFIG_GLOBAL="+w.Home+"/settings"), "touch new", "true")
	expectOutput(w, "git diff --name-only HEAD "+l.Head, "new")
}

func TestACommitInAWorktreesSubmoduleLandsWithTheBranch(t *testing.T) {
	w := rig.OnTmux(t)
	gitScript(w,
		origin+"git init -q; git -c protocol.file.allow=always submodule -q add ~/origin sub; git commit -qm sub")
	passes(w, "cd sub; echo two > top; git -c user.name=test -c user.email=test@example.invalid commit -am two", "true",
		"--worktree")
	w.OK("loop", "land", "--branch", "done")
	expectOutput(w, "git checkout -q done; git submodule -q update --no-fetch; cat sub/top", "two")
}

func TestMamsOwnFilesAreNoPartOfTheWork(t *testing.T) {
	w := rig.OnTmux(t)
	gitScript(w, origin+"git clone -q ~/origin .")
	w.OK("init")
	l := passes(w, "touch new; git add -A", "true")
	expectOutput(w, "git diff --name-only HEAD "+l.Head+"; git add .agents; git ls-files .agents/reports", "new")
	// Unless the task is to change one.
	l = passes(w, "echo 'job_timeout: 2h' >> mam.yaml", "true")
	expectOutput(w, "git diff --name-only HEAD "+l.Head, "mam.yaml\nnew")
}

func TestALoopSpeaksOfItsTaskAndAnswersToTheEndOfItsID(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `c:*) exit 1;;`, "r")
	r := w.Run("loop", "--task", tm.task, "--json").Exits(7)
	id := string(rig.Decode[view.Loop](r).LoopID)
	if strings.Contains(r.Stderr, "--reviewer") {
		t.Errorf("the creator failed, and mam said: %s", r.Stderr)
	}
	w.Run("job", "list").Exits(0, "implement 1: the task")
	w.Run("loop", "show", strings.ToUpper(id[len(id)-6:])).Exits(0, id)
	w.Run("loop", "show", "zzzzzz").Exits(1, "mam loop list")
	if r := w.Run("loop", "--task", "x").Exits(1, id); strings.Contains(r.Stderr, "use a creator made with") {
		t.Error(r.Stderr)
	}
}

func TestALoopThatPausesBeforeItsFirstJobSaysSo(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("notify_command: cat >> " + w.Dir + "/told\n")
	tm := newTeam(w, `*) touch new; echo '[VERDICT: PASS]';;`, "r")
	l := rig.JSON[view.Loop](w, "loop", "--task", tm.task)
	w.OK("stop", "c")

	// Its twin is registered in the instant before the creator stops.
	r, err := registry.Open(t.Context(), w.State)
	w.Must(err)
	defer r.Close()
	twin, err := r.Loop(t.Context(), l.LoopID)
	w.Must(err)
	twin.ID, twin.Steps, twin.Version = "loop-20260101T000000Z-abcdef", nil, 0
	twin.Begin()
	w.Must(r.Update(t.Context(), func(tx *registry.Tx) error { return tx.AddLoop(t.Context(), &twin, []byte("x")) }))
	w.Run("loop", "wait").Exits(7)
	w.Await("the notice", func() bool { return strings.Contains(w.Read(w.Dir+"/told"), string(twin.ID)+" is paused") })
}
