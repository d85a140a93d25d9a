package backlog

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

// courier makes the trips to the git remote, a few at a time and each within a bound.
type courier struct {
	depot func() git.Depot
	turns chan struct{}

	mu sync.Mutex
	// patience doubles whenever a trip outlasts it, so that a dead link is soon given up and a slow one still serves.
	patience time.Duration
	// failure is that of the last trip that did, at failed.
	failure error
	failed  time.Time
}

func newCourier(repo git.Repo, plan task.Plan) *courier {
	const atOnce, leastPatience = 8, 10 * time.Second
	return &courier{
		depot: sync.OnceValue(func() git.Depot { return repo.Depot(context.Background(), plan.GitRemote) }),
		turns: make(chan struct{}, atOnce), patience: max(plan.Terms.Idle, leastPatience),
	}
}

func (c *courier) trip(ctx context.Context, visit func(context.Context, git.Depot) error) error {
	asked := time.Now()
	select {
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.mu.Lock()
	patience, failure, failed := c.patience, c.failure, c.failed
	c.mu.Unlock()
	// Those that have queued behind a failure are not each made to wait for their own.
	if failed.After(asked) {
		return failure
	}
	bounded, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("it took over %s", patience))
	defer cancel()
	err := visit(bounded, c.depot())
	if err == nil || ctx.Err() != nil || errors.Is(err, git.ErrWithdrawn) {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if bounded.Err() != nil {
		c.failure, c.failed, c.patience = err, time.Now(), min(2*patience, time.Hour)
	}
	return err
}

// knock fails unless the remote answers while a person would wait.
func (c *courier) knock(ctx context.Context) error {
	const patience = 20 * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("no answer within %s", patience))
	defer cancel()
	_, err := c.depot().List(ctx, job.LeaseRefs+anchorRef)
	return err
}

// leaseRefs returns where this backlog's refs lie on the git remote, apart from those of any other.
func (s *shop) leaseRefs(ctx context.Context) (string, error) {
	identity, err := s.Registry.Identity(ctx)
	return fmt.Sprintf("%s%s-%.4x/", job.LeaseRefs, identity, sha256.Sum256([]byte(s.Workspace))), err
}

// anchorRef keeps the integration branch's tip on the remote during a run, so that a lease's push is small.
const anchorRef = "tip"

// sweeping says what a sweep leaves.
type sweeping int

const (
	// duringRun leaves the tasks' leases and the anchor, ending only the leases, and abandoning nothing.
	duringRun sweeping = iota
	ending
	abandoning
)

// sweep removes the backlog's refs that no task needs from the git remote, also those of a process that was killed.
func (s *shop) sweep(ctx context.Context, when sweeping) error {
	if s.plan.GitRemote == "" {
		return nil
	}
	if when != duringRun { // someone is waiting for the run to end or to begin
		const patience = 30 * time.Second
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, patience, fmt.Errorf("it took over %s", patience))
		defer cancel()
	}
	prefix, err := s.leaseRefs(ctx)
	if err != nil {
		return err
	}
	visit := func(ctx context.Context, d git.Depot) error { return s.sweepBelow(ctx, d, prefix, when) }
	if err := s.courier.trip(ctx, visit); err != nil {
		return fmt.Errorf("refs may be left below %s, which the next run with workers removes: %w", prefix, err)
	}
	return nil
}

func (s *shop) sweepBelow(ctx context.Context, d git.Depot, prefix string, when sweeping) error {
	// A lease is recorded before it is pushed, so one that is listed here is in what is read next.
	there, err := d.List(ctx, prefix+"*")
	wanted, wantedErr := s.Registry.Leases(ctx, s.Workspace)
	stored, storedErr := s.Registry.Backlog(ctx, s.Workspace)
	if err := errors.Join(err, wantedErr, storedErr); err != nil {
		return err
	}
	anchor := git.Ref{Name: prefix + anchorRef, Target: git.Hash(stored.Run.Tip.Commit)}
	switch when {
	case duringRun:
		wanted = append(wanted, anchor.Name)
	case abandoning:
		wanted = nil
	case ending:
	}
	var spent []string
	for _, ref := range there {
		if !slices.Contains(wanted, ref.Name) {
			spent = append(spent, ref.Name)
		}
	}
	if when == duringRun && !slices.Contains(there, anchor) {
		err = d.Put(ctx, anchor.Name, anchor.Target)
	}
	return errors.Join(err, d.Remove(ctx, spent...))
}

// keepTidy sweeps after each ring, but not often, until stop is called.
func (s *shop) keepTidy(ctx context.Context, untidy chan struct{}) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var sweeper sync.WaitGroup
	if s.plan.GitRemote != "" {
		sweeper.Go(func() { s.sweepAsRung(ctx, untidy) })
	}
	return func() {
		cancel()
		sweeper.Wait()
	}
}

func (s *shop) sweepAsRung(ctx context.Context, untidy chan struct{}) {
	const apart = 10 * time.Second
	for {
		rest(ctx, apart)
		select {
		case <-ctx.Done():
			return
		case <-untidy:
		}
		if err := s.sweep(ctx, duringRun); err != nil && ctx.Err() == nil {
			s.Log.Warn("sweep the git remote", "error", err)
			ring(untidy)
			rest(ctx, 2*apart)
		}
	}
}
