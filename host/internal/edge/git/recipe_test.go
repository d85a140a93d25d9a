package git_test

import (
	"context"
	"errors"
	"testing"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
)

// prepare resets the checkout and prepares it, and returns what the recipe's commands have logged.
func (s slot) prepare(commit git.Hash, recipe git.Recipe) string {
	s.p.t.Helper()
	s.reset(commit)
	succeeds(s.p.t, s.Prepare(s.p.t.Context(), recipe))
	return s.logged()
}

func (s slot) logged() string { return s.p.sh("touch ~/log; echo $(cat ~/log); rm ~/log") }

func TestASetUpIsRepeatedOnlyWhenItMayHaveGoneStale(t *testing.T) {
	p := newProject(t)
	base, s := p.commit("mkdir web; echo 1 > web/package.json"), p.claim("one")
	recipe := git.Recipe{
		Setup: git.Setup{
			Command: "mkdir -p out gen; touch out/dep gen/made web/package.json; echo up$PORT >> ~/log",
		},
		Teardown: "echo down >> ~/log", Variables: []string{"PORT=1"},
	}
	equal(t, s.prepare(base, recipe), "up1")
	s.sh("echo two > a; touch gen/work; echo edit > gen/made")
	equal(t, s.work(), "M a,A gen/work")
	equal(t, s.prepare(p.commit("echo three > a"), recipe), "")
	equal(t, s.sh("ls gen"), "made")
	for _, meddling := range []string{
		"echo 2 > web/package.json", "mkdir -p new/deep; touch new/deep/go.mod", "rm -r out", "rm gen/made",
	} {
		s.sh(meddling)
		equal(t, meddling+s.prepare(base, recipe), meddling+"down up1")
	}
	equal(t, s.prepare(p.commit("echo 3 > web/package.json"), recipe), "down up1")
	recipe.Variables, recipe.Inputs = []string{"PORT=2"}, []string{"a"}
	equal(t, s.prepare(p.head(), recipe), "down up2")
	equal(t, s.prepare(p.commit("echo 4 > web/package.json"), recipe), "")
	equal(t, s.prepare(p.commit("echo 4 > a"), recipe), "down up2")
	succeeds(t, errors.Join(s.TearDown(t.Context(), recipe), s.TearDown(t.Context(), recipe)))
	equal(t, s.logged(), "down")
	equal(t, s.prepare(p.head(), recipe), "up2")
}

func TestOnlyIgnoredFilesAreCopiedAndNoneBecomesWork(t *testing.T) {
	p := newProject(t)
	base, s := p.commit("echo tracked > t.log; git add -f t.log"), p.claim("one")
	p.sh(`echo key > .env; mkdir -p d out; touch d/.env ':x.log' no.log untracked out/dep; echo edit > t.log`)
	recipe := git.Recipe{Setup: git.Setup{
		Copy: []string{"out"}, Include: "# secrets\r\n.env\r\n*.log\n!no.log\nuntracked\n",
		Command: "echo port >> .env; echo up >> ~/log",
	}}
	equal(t, s.prepare(base, recipe), "up")
	equal(t, s.sh("rm -r .agents; "+allFiles+"; cat t.log"),
		".env .gitignore :x.log a d d/.env out out/dep t.log 둘 b\ntracked")
	equal(t, s.prepare(base, recipe)+s.sh("cat .env; rm .gitignore"), "key\nport")
	equal(t, s.work(), "D .gitignore")
	p.sh("echo other > .env; rm d/.env")
	equal(t, s.prepare(base, recipe)+s.sh("test ! -e d/.env; cat .env"), "upother\nport")
}

func TestOnlyASetUpsOwnFaultIsASetupError(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	base, s := p.head(), p.slot()
	prepare := func(ctx context.Context, command string) error {
		s.reset(base)
		return s.Prepare(ctx, git.Recipe{Setup: git.Setup{Command: command}})
	}
	for range 2 {
		is[*git.SetupError](t, prepare(ctx, "touch half; echo no network; false"), "no network")
		equal(t, s.work(), "")
	}
	is[*git.SetupError](t, prepare(ctx, "echo x > a"), "tracked file a")
	err := prepare(ctx, "kill -9 $PPID")
	_, blamed := errors.AsType[*git.SetupError](err)
	equal(t, errors.Is(err, proc.ErrCutShort) && !blamed, true)
	fails(t, s.Prepare(ctx, git.Recipe{Inputs: []string{"[a"}}), `"[a"`)
}
