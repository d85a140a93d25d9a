package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// onTrial is the role of the sessions in which a run's agents are tried.
const onTrial session.Role = "trial"

// checkAgents starts each agent in a checkout and gives it a tiny job, since a lapsed login shows only then.
func (p preflight) checkAgents(ctx context.Context, run *task.Run, commit git.Hash) error {
	c, err := p.trialCheckout(ctx, commit)
	if err != nil {
		return err
	}
	defer c.Release()
	agents := slices.Concat(run.Orders.Agents, run.Orders.Reviewers)
	for t := range p.board.All() {
		if t.Agent != "" && t.Status.Pending() {
			agents = append(agents, t.Agent)
		}
	}
	agents = slices.Compact(slices.Sorted(slices.Values(agents)))
	p.req.Say("Trying the agents: %s", strings.Join(agents, ", "))
	failures := make([]error, len(agents))
	var all sync.WaitGroup
	var person sync.Mutex
	for i, agent := range agents {
		all.Go(func() { failures[i] = p.tryAgent(ctx, c, agent, &person) })
	}
	all.Wait()
	run.Plan.Makes = map[string]string{}
	for i, agent := range agents {
		switch {
		case failures[i] == nil:
			run.Plan.Makes[agent] = p.makeOf(agent)
		case slices.Contains(p.setting.Picked, agent) && run.Orders.Drop(agent):
			p.req.Say("mam: warning: %s is left out: %v", agent, failures[i])
			failures[i] = nil
		}
	}
	return errors.Join(failures...)
}

// trialCheckout returns a reviewer's checkout that no task has, with no session of an earlier trial left in it.
func (p preflight) trialCheckout(ctx context.Context, commit git.Hash) (checkout, error) {
	sessions, err := p.Registry.Sessions(ctx, p.Workspace)
	var left []session.Name
	for _, s := range sessions {
		if slices.Contains(s.Spec.Roles, onTrial) && filepath.Dir(s.Spec.Folder) == p.plan.Shelf && !s.Finished() {
			left = append(left, s.Name)
		}
	}
	if err := cmp.Or(err, p.dismiss(ctx, left...)); err != nil {
		return checkout{}, err
	}
	seat, seated := 1, p.board.Seated()
	for slices.ContainsFunc(seated, func(t task.Task) bool { return t.Seat.Number == seat }) {
		seat++
	}
	c, err := p.claim(ctx, atSeat(reviewersCheckout, seat))
	if err != nil {
		return c, err
	}
	if err := c.Show(ctx, commit, commit); err != nil {
		c.Release()
		return c, err
	}
	return c, nil
}

func (p preflight) tryAgent(ctx context.Context, c checkout, agent string, person *sync.Mutex) error {
	s, err := p.startAgent(ctx, c, launch.Request{Agent: agent, Roles: []session.Role{onTrial}})
	if err != nil {
		person.Lock()
		s, err = p.req.Usher(ctx, s, err)
		person.Unlock()
	}
	if _, kept := errors.AsType[*launch.NotReadyError](err); kept {
		return fmt.Errorf("%w\nThen run this command again", err)
	}
	if err == nil {
		err = p.probe(ctx, s)
	}
	return errors.Join(err, p.dismiss(context.WithoutCancel(ctx), s.Name))
}

const (
	probePrompt = "This only checks that you can be reached. Read and change nothing else, and answer: ready"
	probeTime   = 3 * time.Minute
)

// probe fails if only a person could make the agent work. What may pass by itself, such as a limit, is a warning.
func (p preflight) probe(ctx context.Context, s session.Session) error {
	terms := p.plan.Terms
	terms.Budget, terms.Queue, terms.Notify = probeTime, probeTime, ""
	j, err := p.Jobs.Submit(ctx, dispatch.Request{
		Workspace: p.Workspace, To: s.Name, Prompt: []byte(probePrompt), Title: "a trial before a run", Terms: terms,
	})
	if err != nil {
		return err
	}
	var look session.Look
	stuck := []sdk.State{sdk.StateNeedsLogin, sdk.StateBlocked, sdk.StateLimited}
	var looked time.Time
	proc.Poll(ctx, probeTime, func() bool {
		if time.Since(looked) > time.Second {
			looked = time.Now()
			err = p.Supervise(ctx)
			look = p.Sessions.Panes.Look(ctx, s)
		}
		if err == nil {
			j, err = p.Registry.Job(ctx, j.ID)
		}
		return err != nil || !j.Open() || slices.Contains(stuck, look.State)
	})
	agent, said := s.Spec.Agent, text.Line(cmp.Or(j.Detail, look.Detail, "no answer"), 300)
	switch {
	case err != nil || ctx.Err() != nil:
		return cmp.Or(err, context.Cause(ctx))
	case j.Status == job.Completed:
		_ = mailbox.Remove(j) // `mam job prune` names one that stays
	case look.State == sdk.StateNeedsLogin:
		return fmt.Errorf("%s is not logged in (%s): start it in a terminal, log in, and run this command again",
			agent, said)
	case look.State == sdk.StateBlocked && p.orders.Permissions.Unattended():
		return fmt.Errorf("%s stops to ask, also with --permissions %s (%s): `mam run --agent %[1]s hello` shows "+
			"the dialog, for you to answer once", agent, p.orders.Permissions, said)
	case j.Label == job.AgentExited:
		return fmt.Errorf("%s dies at its first job (%s): `mam job show %s` has its last screen", agent, said, j.ID)
	default:
		p.req.Say("mam: warning: %s did not finish a trial job (%s), so its tasks may wait or fail.", agent, said)
	}
	return nil
}

// makeOf tells agents apart by their adapters. The generic one serves any number of makes.
func (b Backlog) makeOf(agent string) string {
	if plugin := b.Sessions.Config.Agent(agent).Plugin; plugin != config.GenericPlugin {
		return plugin
	}
	return agent
}
