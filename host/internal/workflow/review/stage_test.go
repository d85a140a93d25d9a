package review_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow"
	"mam.local/mam/host/internal/workflow/review"
)

// stage runs loops whose agents answer at once, so that one tick takes a loop as far as it goes.
// It is in no bubble, since a freeze compares the clock with the times of files and of reflogs.
type stage struct {
	shell
	home    string
	loops   review.Driver
	request review.Request
	// The creator runs the script create, and the reviewer runs review before it passes the work.
	create, review string
	// loop is the newest, as it stood after the last tick.
	loop loop.Loop
}

// newStage lays a workspace out by a script, and makes the test parallel.
func newStage(t *testing.T, layout string) *stage {
	t.Parallel()
	home, err := filepath.EvalSymlinks(t.TempDir())
	succeeds(t, err)
	workspace := filepath.Join(home, `it's a "작업" $dir`)
	succeeds(t, os.Mkdir(workspace, 0o700))
	// A gate's warden is a copy of the test, whose race detector would linger for a second.
	environ := []string{
		"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1",
		"GORACE=atexit_sleep_ms=0",
	}
	r, err := registry.Open(t.Context(), filepath.Join(home, "state"))
	succeeds(t, err)
	t.Cleanup(func() { succeeds(t, r.Close()) })
	s := &stage{shell: shell{t, workspace, environ}, home: home}
	desk := func(context.Context, loop.Loop, session.Name) (string, error) { return workspace, nil }
	s.loops = review.Driver{Registry: r, Jobs: cast{s}, Desk: desk, Environ: environ}
	s.request = review.Request{
		Workspace: workspace, Home: workspace, Folder: workspace, Task: []byte("the task"),
		Team: loop.Team{Creator: "c", Reviewers: []session.Name{"r"}}, MaxRounds: loop.DefaultRounds,
	}
	s.sh(layout)
	return s
}

func (s *stage) gate(command string) {
	s.request.Gate = job.Check{Command: command, Path: os.Getenv("PATH"), Timeout: time.Hour}
}

// run starts a loop whose creator runs a script, and takes it as far as it goes.
func (s *stage) run(create string) *stage {
	s.t.Helper()
	s.create = create
	l, _, err := s.loops.Start(s.t.Context(), s.request)
	succeeds(s.t, err)
	return s.tick(l.ID)
}

func (s *stage) tick(id loop.ID) *stage {
	s.t.Helper()
	succeeds(s.t, s.loops.Tick(s.t.Context(), workflow.Key(id), nil))
	l, err := s.loops.Registry.Loop(s.t.Context(), id)
	succeeds(s.t, err)
	s.loop = l
	return s
}

func (s *stage) resume() *stage {
	s.t.Helper()
	_, err := s.loops.Resume(s.t.Context(), s.loop.ID, loop.Resumption{}, false)
	succeeds(s.t, err)
	return s.tick(s.loop.ID)
}

func (s *stage) is(status loop.Status, words ...string) {
	s.t.Helper()
	stands(s.t, s.loop, status, words...)
}

// head is the commit of the work.
func (s *stage) head() string {
	round, _ := s.loop.Frozen()
	return round.Head
}

func (s *stage) diff() string {
	s.t.Helper()
	var diff strings.Builder
	succeeds(s.t, s.loops.Diff(s.t.Context(), s.loop, &diff))
	return diff.String()
}

// land lands the work as the branch "landed".
func (s *stage) land() {
	s.t.Helper()
	_, err := s.loops.Land(s.t.Context(), s.loop, "landed", s.environ)
	succeeds(s.t, err)
}

// landed lands the work, and runs a script in a copy of that tree.
func (s *stage) landed(script string) string {
	s.t.Helper()
	s.land()
	return s.sh("mkdir ~/landed; git archive landed | tar -xC ~/landed; cd ~/landed; " + script)
}

// cast plays a stage's agents. Each job is done by the time that it is registered.
type cast struct{ *stage }

func (c cast) Register(ctx context.Context, tx *registry.Tx, req dispatch.Request) (job.Job, error) {
	agent, script := c.in(c.request.Folder), c.create
	if req.To != c.request.Team.Creator {
		agent, script = c.shell, c.review+"\necho '[VERDICT: PASS]'"
	}
	said := agent.answer(string(req.Prompt), script)
	pending := job.Job{Workspace: req.Workspace, To: req.To, Ending: job.Ending{Status: job.Pending}}
	j, err := tx.AddJob(ctx, pending, nil)
	if err != nil {
		return j, err
	}
	return tx.ChangeJob(ctx, j.ID, func(change *job.Change) error {
		change.End(job.Ending{Status: job.Completed, Detail: said, By: job.ByAgent})
		return nil
	})
}

func (cast) Admissible(context.Context, *registry.Tx, dispatch.Request) error { return nil }

func (cast) CallersJob(context.Context) (job.ID, error) { return "", nil }

func (cast) Cancel(context.Context, job.ID, string) (job.Job, error) {
	return job.Job{}, errors.New("no job on a stage is ever open")
}
