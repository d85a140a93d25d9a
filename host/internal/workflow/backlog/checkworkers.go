package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

// ErrNoGitRemote refuses steps on workers to a machine with no way for commits.
var ErrNoGitRemote = errors.New("steps on a worker need a git remote that both machines can push to: " +
	"set MAM_GIT_REMOTE, or git_remote in your config.yaml, to its name or its address")

// planWorkers lists the workers that a run and its tasks ask for, unless the settings lack a way to them.
func (b Backlog) planWorkers(ctx context.Context, s *Setting, askedFor []string) error {
	workers := task.WorkersAmong(s.Orders.Agents, s.Orders.Reviewers, askedFor)
	if len(workers) == 0 {
		return nil
	}
	keys, err := b.Registry.Keys(ctx)
	for _, worker := range workers {
		_, nameErr := fleet.ParseName(worker)
		err = cmp.Or(err, nameErr)
		if !keys.Revoked(worker) { // its trial says that, and the run may do without it
			_, reachErr := keys.Reach(s.Broker, worker)
			err = cmp.Or(err, reachErr)
		}
	}
	if s.GitRemote == "" {
		err = errors.Join(err, ErrNoGitRemote)
	}
	s.Plan.Workers, s.Plan.GitRemote = workers, s.GitRemote
	return err
}

// checkWorkers has each worker fetch the tip and push a commit back. One that cannot is only a warning, if the run has
// another creator and reviewer.
func (p preflight) checkWorkers(ctx context.Context, run *task.Run) error {
	if len(p.plan.Workers) == 0 {
		return nil
	}
	lfs, err := p.repo.UsesLFS(ctx, git.Hash(run.Tip.Commit))
	if err != nil || lfs {
		return cmp.Or(err, errors.New("this repository keeps files in Git LFS, whose contents mam cannot carry "+
			"to workers or back: run it with this machine's agents"))
	}
	agents := make([]string, len(p.plan.Workers))
	for i, worker := range p.plan.Workers {
		agents[i] = job.RemotePrefix + worker
	}
	p.req.Say("Trying the workers: %s. The code and its history are pushed to %s for them, below refs/mam/.",
		text.Some(p.plan.Workers), p.courier.depot())
	failures := p.probeWorkers(ctx, agents, run.Tip.Commit)
	works := func(agent string) bool { return failures[agent] == nil }
	working := slices.DeleteFunc(slices.Clone(agents), func(agent string) bool { return !works(agent) })
	err = cmp.Or(context.Cause(ctx), p.weighOffers(ctx, run, working))
	enough := slices.ContainsFunc(run.Orders.Agents, works) && slices.ContainsFunc(run.Orders.Reviewers, works)
	for _, agent := range agents {
		switch {
		case works(agent) || ctx.Err() != nil:
		case enough:
			p.req.Say("mam: warning: %s gets steps once it can take them: %v", agent, failures[agent])
		default:
			err = errors.Join(err, fmt.Errorf("%s cannot take steps: %w", agent, failures[agent]))
		}
	}
	if err != nil {
		_ = p.sweep(context.WithoutCancel(ctx), ending) // the remote may be what has failed, and has nothing then
	}
	return err
}

// probeWorkers returns the failure of each that has one, by its agent's name.
func (p preflight) probeWorkers(ctx context.Context, agents []string, tip string) map[string]error {
	failures, unreachable := map[string]error{}, p.pushAnchor(ctx, tip)
	var mu sync.Mutex
	var all sync.WaitGroup
	for _, agent := range agents {
		all.Go(func() {
			err := unreachable
			if err == nil {
				err = p.probeWorker(ctx, agent, tip)
			}
			mu.Lock()
			defer mu.Unlock()
			failures[agent] = err
		})
	}
	all.Wait()
	return failures
}

// pushAnchor gives the remote the whole history, which may take long, once that has shown to be there.
func (p preflight) pushAnchor(ctx context.Context, tip string) error {
	prefix, err := p.leaseRefs(ctx)
	if err := cmp.Or(err, p.courier.knock(ctx)); err != nil {
		return err
	}
	return p.courier.depot().Put(ctx, prefix+anchorRef, git.Hash(tip))
}

// probeSilence is the lease of a probe, since a person is waiting.
const probeSilence = 10 * time.Second

func (p preflight) probeWorker(ctx context.Context, agent, tip string) error {
	name, _ := job.WorkerIn(agent)
	keys, keysErr := p.Registry.Keys(ctx)
	lease, err := p.newLease(ctx, job.Probe, tip, tip)
	if err := cmp.Or(err, keysErr, keys.CheckUnrevoked(name)); err != nil {
		return err
	}
	req, err := p.push(ctx, agent, lease)
	if err != nil {
		return err
	}
	req.Title, req.Prompt = "a trial before a run", []byte("Fetch a commit, and push one back.")
	req.Terms.Idle, req.Terms.Notify = min(req.Terms.Idle, probeSilence), ""
	var j job.Job
	err = p.Registry.Update(ctx, func(tx *registry.Tx) (err error) {
		j, err = p.Jobs.Register(ctx, tx, req)
		return err
	})
	if err != nil {
		return err
	}
	var obstacle string
	var supervised time.Time
	proc.Poll(ctx, math.MaxInt64, func() bool {
		if time.Since(supervised) > time.Second {
			supervised, err = time.Now(), p.Supervise(ctx)
		}
		if err == nil {
			j, err = p.Registry.Job(ctx, j.ID)
		}
		obstacle, _ = j.Remote.Obstacle()
		return err != nil || !j.Open() || obstacle != ""
	})
	_, cancelErr := p.Jobs.Cancel(context.WithoutCancel(ctx), j.ID, "the checks before the run are over")
	outcome, sent, outcomeErr := p.Registry.Outcome(ctx, j.ID)
	switch err := cmp.Or(err, cancelErr, outcomeErr, context.Cause(ctx)); {
	case err != nil:
		return err
	case j.Open() && j.Remote.Outage != "":
		return fmt.Errorf("%w%s", mqtt.ErrUnavailable, strings.TrimPrefix(obstacle, mqtt.ErrUnavailable.Error()))
	case !j.Open() && !sent:
		return errors.New(fleet.NoAnswer)
	}
	why, news := cmp.Or(outcome.Mishap.Outage.Detail, obstacle), account.Outage{}
	if why != "" {
		news = p.meeting(fleet.Unable(why, time.Now().UTC()).Outage, j.Created)(news)
		err = errors.New(why)
	}
	return cmp.Or(p.changeOutage(ctx, agent, func(account.Outage) account.Outage { return news }), err)
}

// weighOffers notes the makes of the workers that answer, and says what a person would not expect of them.
func (p preflight) weighOffers(ctx context.Context, run *task.Run, agents []string) error {
	workers, err := p.Registry.Workers(ctx)
	slots := 0
	for _, agent := range agents {
		name, _ := job.WorkerIn(agent)
		offer := workers[name].Offer
		run.Plan.Makes[agent], slots = offer.Make(), slots+offer.Slots
		switch {
		case p.orders.NoGate || offer.Checks == run.Checks():
		case offer.Gate == text.Line(p.orders.Gate, 1000):
			p.req.Say("mam: warning: %s has another set-up than this run, so the gate does not run there. "+
				"Compare the worktree_ settings in `mam config` on both.", agent)
		default:
			p.req.Say("mam: warning: %s does not allow this gate, so it does not run there. "+
				"To allow it, start the worker with: --validate %s", agent, text.Quote(p.orders.Gate))
		}
	}
	if p.req.Asked.Parallel == 0 && slots > p.orders.Parallel {
		p.req.Say("The workers have %d slots, which --parallel %[1]d would fill.", slots)
	}
	return err
}
