package remote_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow"
	"mam.local/mam/host/internal/workflow/remote"
	"mam.local/mam/host/test/rig/sim"
)

// machines are two worlds that share nothing but a broker. The second has a session "box".
type machines struct {
	here, there *sim.World
	broker      *sim.Broker
	// out is the origin's way to the broker, and in the worker's.
	out, in *sim.Link
	agent   *sim.Agent
}

var settings = config.Broker{Host: "broker.invalid", Port: 1883, Key: "a key that is long enough to sign with"}

// onTwoMachines runs a test in a bubble. The agent of the session "box" obeys its prompts, and answers
// one that begins with "echo" with that prompt.
func onTwoMachines(t *testing.T, test func(t *testing.T, m machines)) {
	sim.Run(t, func(t *testing.T, here *sim.World) {
		m := machines{here: here, there: sim.New(t), broker: &sim.Broker{}}
		m.out, m.in = &sim.Link{Broker: m.broker}, &sim.Link{Broker: m.broker}
		here.Jobs.AddRoute(job.ToRemote, remote.ToWorker{
			Registry: here.Registry, Jobs: here.Jobs, Broker: settings, Dial: m.out.Dial, Log: here.Log,
		})
		here.Supervisor.Workflows = []workflow.Workflow{
			remote.Origin{Registry: here.Registry, Jobs: here.Jobs, Dial: m.out.Dial, Log: here.Log},
		}
		m.agent = m.there.Start("box", func(turn sim.Turn) {
			if prompt := turn.Prompt(); strings.HasPrefix(prompt, "echo") {
				_ = turn.Report(job.Done, prompt) // the job's log shows a refusal
			} else {
				sim.Obeys(turn)
			}
		})
		test(t, m)
	})
}

// worker serves a session's name, from when it returns until stop is called or the test ends.
func (m machines) worker(name session.Name) (stop func()) {
	there := m.there
	w := &remote.Worker{
		Registry: there.Registry, Jobs: there.Jobs, Dial: m.in.Dial, Log: there.Log,
		Name: string(name), Session: name, Broker: settings, Folder: there.Workspace,
		Supervise: there.Supervisor.Ensure, Say: func(string, ...any) {},
		Request: func(to session.Name, prompt []byte, limits job.Terms) dispatch.Request {
			req := there.Request(to, string(prompt))
			req.Terms.Budget, req.Terms.Idle, req.Terms.Queue = limits.Budget, limits.Idle, limits.Queue
			req.Terms.Stall.Off = true
			return req
		},
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := w.Run(ctx); err != nil {
			there.T.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	there.T.Cleanup(stop)
	there.Pass(2 * time.Second)
	return stop
}

// started submits a job that stays open until the test reports on it, and returns its id and its mirror.
func (m machines) started() (job.ID, job.Job) {
	m.here.T.Helper()
	id := m.here.Submit("remote:box", "started")
	m.here.AwaitEvent(id, "started")
	return id, m.mirrors()[len(m.mirrors())-1]
}

// mirrors returns the worker's own jobs.
func (m machines) mirrors() []job.Job {
	jobs, err := m.there.Registry.Jobs(m.there.T.Context(), m.there.Workspace, -1)
	m.there.Must(err)
	return jobs
}

// lasted fails the test unless about so long has passed between a time and a job's ending.
func lasted(t *testing.T, from time.Time, j job.Job, want time.Duration) {
	t.Helper()
	if got := j.Ended.Sub(from); got < want || got > want+time.Second {
		t.Errorf("the job ended after %s, want %s", got, want)
	}
}
