package mcp

import (
	"cmp"
	"context"
	"errors"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
)

type loopOrder struct {
	Task      string         `json:"task"`
	Creator   session.Name   `json:"creator,omitempty" jsonschema:"by default the session with that role"`
	Reviewers []session.Name `json:"reviewers,omitempty" jsonschema:"by default the first session with that role"`
	Planner   session.Name   `json:"planner,omitempty" jsonschema:"who plans, and rules on disputes; by default the session with that role"`
	Plan      bool           `json:"plan,omitempty" jsonschema:"begin with a plan"`
	MaxLoop   uint8          `json:"max_loop,omitempty" jsonschema:"give up after this many rounds; by default 3"`
	budget
}

func startLoop(ctx context.Context, c *core.Core, in loopOrder) (view.StartedLoop, error) {
	terms, err := in.terms()
	err = cmp.Or(c.Unsettled, err)
	if err != nil {
		return view.StartedLoop{}, err
	}
	choice := team.Choice{Team: loop.Team{Creator: in.Creator, Reviewers: in.Reviewers, Planner: in.Planner}}
	l, warnings, err := c.StartLoop(ctx, choice, review.Request{
		Task: []byte(in.Task), Plan: in.Plan, MaxRounds: cmp.Or(int(in.MaxLoop), loop.DefaultRounds),
		Terms: c.Terms(terms),
	})
	if err != nil {
		return view.StartedLoop{}, err
	}
	return view.StartedLoop{Loop: view.OfLoop(l), Warnings: warnings}, nil
}

type namedLoop struct {
	LoopID string `json:"loop_id,omitempty" jsonschema:"by default the newest loop"`
}

func (n namedLoop) find(ctx context.Context, c *core.Core) (loop.Loop, error) {
	l, err := c.Loops.Find(ctx, c.Place.Workspace, n.LoopID)
	if errors.Is(err, registry.ErrNotFound) || err == nil && l.Workspace != c.Place.Workspace {
		return loop.Loop{}, notHere("loop", n.LoopID)
	}
	return l, err
}

type loopWait struct {
	namedLoop
	patience
}

func waitForLoop(ctx context.Context, c *core.Core, in loopWait) (view.Loop, error) {
	l, err := in.find(ctx, c)
	if err == nil {
		err = c.Supervisor.Follow(ctx, in.limit(), func(bool) (over bool, err error) {
			l, err = c.Registry.Loop(ctx, l.ID)
			return !l.Active(), err
		})
	}
	if err != nil {
		return view.Loop{}, err
	}
	return view.SummaryOf(ctx, c.Registry, l), nil
}

// loopCancellation has no default, since the newest loop may be someone else's.
type loopCancellation struct {
	LoopID string `json:"loop_id"`
}

func cancelLoop(ctx context.Context, c *core.Core, in loopCancellation) (view.Loop, error) {
	if in.LoopID == "" {
		return view.Loop{}, errors.New("loop_id is empty: name the loop to cancel")
	}
	l, err := namedLoop(in).find(ctx, c)
	if err == nil {
		l, err = c.Loops.Cancel(ctx, l.ID)
	}
	if err != nil {
		return view.Loop{}, err
	}
	return view.OfLoop(l), nil
}

func reports(ctx context.Context, c *core.Core, in namedLoop) (view.Reports, error) {
	l, err := in.find(ctx, c)
	if err != nil {
		return view.Reports{}, err
	}
	return view.ReportsOf(ctx, c.Registry, l)
}
