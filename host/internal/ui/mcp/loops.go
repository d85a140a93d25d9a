package mcp

import (
	"cmp"
	"context"
	"errors"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
)

// loopTools are the tools on one workspace's loops.
type loopTools struct {
	workspace string
	// unsettled is why no new work is taken, if none is.
	unsettled error
	registry  *registry.Registry
	loops     review.Driver
	waiter    supervisor.Waiter
	terms     func(asked job.Terms) job.Terms
	startLoop func(context.Context, team.Choice, review.Request) (loop.Loop, []string, error)
}

func loopToolsOf(c *core.Core) loopTools {
	return loopTools{
		workspace: c.Place.Workspace,
		unsettled: c.Unsettled,
		registry:  c.Registry,
		loops:     c.Loops,
		waiter:    c.Supervisor,
		terms:     c.Terms,
		startLoop: c.StartLoop,
	}
}

type loopOrder struct {
	Task      string         `json:"task"`
	Creator   session.Name   `json:"creator,omitempty" jsonschema:"by default the session with that role"`
	Reviewers []session.Name `json:"reviewers,omitempty" jsonschema:"by default the first session with that role"`
	//nolint:lll // a tag cannot be wrapped
	Planner session.Name `json:"planner,omitempty" jsonschema:"who plans, and rules on disputes; by default the session with that role"`
	Plan    bool         `json:"plan,omitempty" jsonschema:"begin with a plan"`
	MaxLoop uint8        `json:"max_loop,omitempty" jsonschema:"give up after this many rounds; by default 3"`
	budget
}

func (t loopTools) start(ctx context.Context, in loopOrder) (view.StartedLoop, error) {
	terms, err := in.terms()
	err = cmp.Or(t.unsettled, err)
	if err != nil {
		return view.StartedLoop{}, err
	}
	choice := team.Choice{Team: loop.Team{Creator: in.Creator, Reviewers: in.Reviewers, Planner: in.Planner}}
	l, warnings, err := t.startLoop(ctx, choice, review.Request{
		Task: []byte(in.Task), Plan: in.Plan, MaxRounds: cmp.Or(int(in.MaxLoop), loop.DefaultRounds),
		Terms: t.terms(terms),
	})
	if err != nil {
		return view.StartedLoop{}, err
	}
	return view.StartedLoop{Loop: view.OfLoop(l), Warnings: warnings}, nil
}

type namedLoop struct {
	LoopID string `json:"loop_id,omitempty" jsonschema:"by default the newest loop"`
}

func (t loopTools) find(ctx context.Context, n namedLoop) (loop.Loop, error) {
	l, err := t.loops.Find(ctx, t.workspace, n.LoopID)
	if errors.Is(err, registry.ErrNotFound) || err == nil && l.Workspace != t.workspace {
		return loop.Loop{}, notHere("loop", n.LoopID)
	}
	return l, err
}

// findOwn is [loopTools.find] for a tool that must leave a task's loop alone, and names a command instead.
func (t loopTools) findOwn(ctx context.Context, n namedLoop, instead string) (loop.Loop, error) {
	l, err := t.find(ctx, n)
	return l, cmp.Or(err, view.RefuseTaskLoop(l, instead))
}

type loopWait struct {
	namedLoop
	patience
}

func (t loopTools) wait(ctx context.Context, in loopWait) (view.Loop, error) {
	l, err := t.findOwn(ctx, in.namedLoop, "mam task wait")
	if err == nil {
		err = t.waiter.Follow(ctx, in.limit(), func(bool) (over bool, err error) {
			l, err = t.registry.Loop(ctx, l.ID)
			return !l.Active(), err
		})
	}
	if err != nil {
		return view.Loop{}, err
	}
	return view.SummaryOf(ctx, t.registry, l), nil
}

// loopCancellation has no default, since the newest loop may be someone else's.
type loopCancellation struct {
	LoopID string `json:"loop_id"`
}

func (t loopTools) cancel(ctx context.Context, in loopCancellation) (view.Loop, error) {
	if in.LoopID == "" {
		return view.Loop{}, errors.New("loop_id is empty: name the loop to cancel")
	}
	l, err := t.findOwn(ctx, namedLoop(in), "mam task cancel ID")
	if err == nil {
		l, err = t.loops.Cancel(ctx, l.ID)
	}
	if err != nil {
		return view.Loop{}, err
	}
	return view.OfLoop(l), nil
}

func (t loopTools) reports(ctx context.Context, in namedLoop) (view.Reports, error) {
	l, err := t.find(ctx, in)
	if err != nil {
		return view.Reports{}, err
	}
	return view.ReportsOf(ctx, t.registry, l)
}
