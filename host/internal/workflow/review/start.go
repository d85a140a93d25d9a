package review

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// Request is a loop to start.
type Request struct {
	// Workspace lists the loop. Its reports are filed there too, unless Home is another folder.
	Workspace, Home string
	// Folder is where the creator works and the gate runs. The checkout that holds it is the loop's until it ends.
	Folder string
	// Team is complete, though it may have no planner.
	Team      loop.Team
	Task      []byte
	Plan      bool
	PlanTalk  int
	MaxRounds int
	// Base is a revision, by default HEAD.
	Base  string
	Terms job.Terms
	Gate  job.Check
	Setup git.Setup
}

// Start checks all that can be checked before a token is spent, and registers the loop. It returns warnings too.
func (d Driver) Start(ctx context.Context, req Request) (loop.Loop, []string, error) {
	if err := loop.CheckTask(req.Task); err != nil {
		return loop.Loop{}, nil, err
	}
	parent, err := d.Jobs.CallersJob(ctx)
	if err != nil {
		return loop.Loop{}, nil, err
	}
	now := time.Now().UTC()
	l := loop.Loop{
		ID: loop.NewID(now), Workspace: req.Workspace, Title: job.TitleOf(req.Task), Team: req.Team, Parent: parent,
		Plan: req.Plan || req.PlanTalk > 0, TalksLeft: req.PlanTalk, MaxRounds: req.MaxRounds,
		Terms: req.Terms, Gate: req.Gate, Setup: loop.Setup(req.Setup), Created: now,
	}
	l.Terms.Origin = proc.Here(d.Environ)
	if req.Home != req.Workspace {
		l.Home = req.Home
	}
	if l.Team.Planner == "" || l.Team.Planner == l.Team.Creator {
		l.TalksLeft = 0
	}
	warnings, err := d.occupy(ctx, &l, req.Folder, req.Base)
	if err != nil {
		return loop.Loop{}, nil, err
	}
	if l.Plan && l.Team.Planner == "" {
		warnings = slices.Insert(warnings, 0, fmt.Sprintf("no other running session has the role planner, "+
			"so %s writes the plan itself, with no one to challenge it", l.Team.Creator))
	}
	l.Begin()
	err = d.Registry.Update(ctx, func(tx *registry.Tx) error {
		if err := d.admit(ctx, tx, l); err != nil {
			return err
		}
		return tx.AddLoop(ctx, &l, req.Task)
	})
	return l, warnings, err
}

// occupy gives a loop the checkout that holds a folder, and makes sure that the work there can be frozen.
func (d Driver) occupy(ctx context.Context, l *loop.Loop, folder, base string) (warnings []string, err error) {
	repo, err := git.Open(ctx, folder, d.Environ)
	if err != nil {
		return nil, err
	}
	l.Checkout = repo.Dir
	if l.Gate.Command != "" {
		l.Gate.Folder = folder
	}
	dirty, err := anchor(ctx, repo, l, base)
	if dirty && base == "" {
		warnings = append(warnings, repo.Dir+" has uncommitted changes or untracked files, "+
			"which will be reviewed and landed with the work: see `git status`")
	}
	return warnings, err
}

// anchor records how the checkout stands, and reports whether it has changes.
func anchor(ctx context.Context, repo git.Repo, l *loop.Loop, base string) (dirty bool, err error) {
	repo.From, err = repo.Anchor(ctx, ownFiles())
	if err != nil {
		return false, err
	}
	head := git.Hash(repo.From.Head)
	found, err := repo.Tree(ctx)
	if err != nil {
		return false, err
	}
	committed, err := repo.TreeOf(ctx, head)
	l.Start = loop.Anchor(repo.From)
	if err != nil || base == "" {
		l.Base, l.Found = string(head), string(found)
		return found != committed, err
	}
	against, err := repo.Resolve(ctx, base)
	if err != nil {
		return false, err
	}
	fork, err := repo.Fork(ctx, against, head)
	l.Against, l.Base = string(against), string(fork)
	if fork == head {
		l.Found = string(found)
	}
	return found != committed, err
}

// admit checks, in the transaction that sets a loop running, that its checkout is free and its sessions can take jobs.
func (d Driver) admit(ctx context.Context, tx *registry.Tx, l loop.Loop) error {
	if err := l.Team.CheckLocal(); err != nil {
		return err
	}
	others, err := tx.OpenLoops(ctx, l.Workspace)
	if err != nil {
		return err
	}
	for _, other := range others {
		if other.ID != l.ID && other.Checkout == l.Checkout {
			const taken = "%s is %s in %s: see it to its end, cancel it (`mam loop cancel %[1]s`), " +
				"or name another creator that has a checkout to itself (--target-agent)"
			return fmt.Errorf(taken, other.ID, other.Status, l.Checkout)
		}
	}
	for _, name := range l.Team.Members() {
		req := dispatch.Request{Workspace: l.Workspace, To: name}
		// A planner that only stands by may be the agent that starts the loop.
		if name != l.Team.Planner || l.Plan {
			req.Parent = l.Parent
		}
		if err := d.Jobs.Admissible(ctx, tx, req); err != nil {
			return err
		}
	}
	return nil
}
