package review_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
	"mam.local/mam/host/test/rig/sim"
)

const oneCommit = "git init -q -b main; echo one > tracked; git add .; git commit -qm first"

// crew is a creator c and the reviewers a and b in a simulated world, whose supervisor drives their loops.
type crew struct {
	*sim.World
	shell
	loops   review.Driver
	request review.Request
	// cases are those of a shell `case` on "session:step:round". An agent that says "hold" works on for ever.
	cases string

	mu    sync.Mutex
	taken []string
}

func newCrew(w *sim.World, cases string) *crew {
	c := &crew{World: w, shell: shell{w.T, w.Workspace, w.Environ}, cases: cases}
	c.sh(oneCommit)
	roster := team.Roster{Registry: w.Registry, Environ: w.Environ}
	c.loops = review.Driver{Registry: w.Registry, Jobs: w.Jobs, Desk: roster.Desk, Environ: w.Environ}
	w.Supervisor.Workflows = []workflow.Workflow{&c.loops}
	c.request = review.Request{
		Workspace: w.Workspace, Home: w.Workspace, Folder: w.Workspace, Task: []byte("the task"), Terms: w.Terms,
		Team: loop.Team{Creator: "c", Reviewers: []session.Name{"a"}}, MaxRounds: loop.DefaultRounds,
	}
	w.Start("c", c.play, session.Creator)
	w.Start("a", c.play, session.Reviewer)
	w.Start("b", c.play, session.Reviewer)
	return c
}

func (c *crew) play(turn sim.Turn) {
	if !turn.IsPointer() {
		return
	}
	prompt := turn.Prompt()
	var kind string
	var round int
	_, _ = fmt.Sscanf(prompt, "Step: %s round %d", &kind, &round) // any other job has neither
	step := fmt.Sprintf("%s:%s:%d", turn.Name, strings.TrimSuffix(kind, ","), round)
	c.mu.Lock()
	c.taken = append(c.taken, step)
	c.mu.Unlock()
	_ = turn.Report(job.Started, "") // the job's log shows a refusal
	said := c.answer(prompt, "case "+step+" in "+c.cases+" esac")
	if said == "hold" {
		turn.Work(time.Hour)
		return
	}
	_ = turn.Report(job.Done, "I am done.\n"+said)
}

// steps lists those that the agents have been given.
func (c *crew) steps() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.taken)
}

func (c *crew) took(want ...string) {
	c.T.Helper()
	if !slices.Equal(c.steps(), want) {
		c.T.Errorf("the steps were %q, want %q", c.steps(), want)
	}
}

func (c *crew) awaitStep(step string) {
	c.T.Helper()
	c.Await(step, func() bool { return slices.Contains(c.steps(), step) })
}

// start registers a loop, which waits for a supervisor.
func (c *crew) start() loop.ID {
	c.T.Helper()
	l, _, err := c.loops.Start(c.T.Context(), c.request)
	c.Must(err)
	return l.ID
}

func (c *crew) supervise() { c.Must(c.Supervisor.Ensure(c.T.Context())) }

func (c *crew) loop(id loop.ID) loop.Loop {
	c.T.Helper()
	l, err := c.Registry.Loop(c.T.Context(), id)
	c.Must(err)
	return l
}

// comesTo waits until a loop needs no supervisor, which it must with this status and these words in its reason.
func (c *crew) comesTo(id loop.ID, status loop.Status, words ...string) loop.Loop {
	c.T.Helper()
	c.supervise()
	c.Await("the loop to rest", func() bool { return !c.loop(id).Active() })
	l := c.loop(id)
	stands(c.T, l, status, words...)
	return l
}

func (c *crew) resume(id loop.ID, r loop.Resumption) {
	c.T.Helper()
	_, err := c.loops.Resume(c.T.Context(), id, r, false)
	c.Must(err)
}

func (c *crew) stop(name session.Name) {
	c.T.Helper()
	_, err := c.Registry.ChangeSession(c.T.Context(), c.Session(name).ID, markStopped)
	c.Must(err)
}

func markStopped(_ *registry.Tx, s *session.Session) error {
	s.Become(session.Stopped, "", time.Now().UTC())
	return nil
}
