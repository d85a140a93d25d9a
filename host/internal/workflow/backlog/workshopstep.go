package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

// engagement is one step in a workshop.
type engagement struct {
	*Workshop
	// m is as it was last read or changed.
	m registry.Mirror
}

// Do takes a step on from where it stands, until it is done or ctx ends. wanted ends when its origin recalls it.
func (w *Workshop) Do(ctx, wanted context.Context, m registry.Mirror) (err error) {
	e := &engagement{Workshop: w}
	e.m, err = w.Registry.Mirror(ctx, m.Origin, m.ID)
	if err != nil || e.m.Step.Done {
		return err
	}
	if clone := e.m.Step.Clone; clone != "" && clone != w.Workspace {
		return e.abandon(ctx)
	}
	if !e.m.Step.Settled {
		if err := e.settle(ctx, wanted); err != nil {
			return err
		}
	}
	unsent := e.handIn(ctx, wanted)
	if ctx.Err() != nil {
		return nil
	}
	return e.set(ctx, func(s *fleet.Step) {
		if unsent != nil {
			s.Outcome.Commit, s.Outcome.Mishap = "", fleet.Unable(unsent.Error(), time.Now().UTC())
		}
		s.Finish()
	})
}

// abandon gives back a step whose clone has gone.
func (e *engagement) abandon(ctx context.Context) error {
	former := e.Backlog
	former.Workspace = e.m.Step.Clone
	if err := former.dismiss(ctx, e.m.Step.Session); err != nil {
		return err
	}
	_, err := e.Jobs.Cancel(ctx, e.m.Job, "its clone has gone")
	if err != nil && !errors.Is(err, registry.ErrNotFound) {
		return err
	}
	return e.set(ctx, func(s *fleet.Step) {
		s.Outcome = fleet.Outcome{Mishap: task.Mishap{What: "has lost the clone that had its work"}}
		s.Finish()
	})
}

func (e *engagement) change(ctx context.Context, act func(*registry.Tx, *registry.Mirror) error) error {
	m, err := e.Registry.ChangeMirror(ctx, e.m, func(tx *registry.Tx, m *registry.Mirror) error {
		m.Step.Clone = cmp.Or(m.Step.Clone, e.Workspace)
		return act(tx, m)
	})
	if err == nil {
		e.m = m
	}
	return err
}

func (e *engagement) set(ctx context.Context, act func(*fleet.Step)) error {
	return e.change(ctx, func(_ *registry.Tx, m *registry.Mirror) error {
		act(&m.Step)
		return nil
	})
}

// givenBack is a mishap as an error.
type givenBack struct{ task.Mishap }

func (g givenBack) Error() string { return g.What }

// settle does the step, and records how it has come out. A worker that is being ended leaves its agent at work.
func (e *engagement) settle(ctx, wanted context.Context) error {
	var trouble error
	if !e.m.Step.Recalled && e.m.Step.Outcome.Mishap.What == "" {
		trouble = e.perform(wanted)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if wanted.Err() == nil {
		if err := e.suffer(ctx, trouble); err != nil {
			return err
		}
	}
	if err := e.suffer(ctx, e.windUp(ctx)); err != nil {
		return err
	}
	return e.set(ctx, func(s *fleet.Step) { s.Settled, s.Afar.Need, s.Afar.Wait = true, job.FarNeed{}, "" })
}

// suffer records a trouble as the step's mishap, unless it has had one.
func (e *engagement) suffer(ctx context.Context, trouble error) error {
	if trouble == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	given, worded := errors.AsType[givenBack](trouble)
	if !worded {
		// Unless any step would meet it, it may be this work's doing, and must not come back for ever.
		_, general := errors.AsType[outage](trouble)
		given.Mishap = fleet.Unable(trouble.Error(), time.Now().UTC())
		given.Counts = !general
	}
	return e.set(ctx, func(s *fleet.Step) { s.Outcome.Mishap = cmp.Or(s.Outcome.Mishap, given.Mishap) })
}

func (e *engagement) perform(ctx context.Context) error {
	lease := e.m.Step.Lease
	if e.m.Job != "" {
		return e.await(ctx)
	}
	if lease.Errand == job.Gate && (e.orders.Gate == "" || lease.Checks != e.asRun().Checks()) {
		return outage{error: errors.New("its owner has not allowed this gate with this set-up")}
	}
	if err := e.fetch(ctx); err != nil {
		return outage{error: err}
	}
	switch lease.Errand {
	case job.Probe:
		echo, err := e.repo.Wrap(ctx, git.Hash(lease.Commit), "A trial of the git remote", git.Hash(lease.Commit))
		return cmp.Or(err, e.set(ctx, func(s *fleet.Step) { s.Outcome.Commit = string(echo.Commit) }))
	case job.Gate:
		return e.with(ctx, e.checkout(), func(c checkout) error { return e.judge(ctx, c) })
	default:
		if err := e.with(ctx, e.checkout(), func(c checkout) error { return e.begin(ctx, c) }); err != nil {
			return err
		}
		return e.await(ctx)
	}
}

func (e *engagement) checkout() string {
	names := map[job.Errand]string{job.Create: creatorsCheckout, job.Review: reviewersCheckout, job.Gate: gatesCheckout}
	return e.at(names[e.m.Step.Lease.Errand], e.m.Step.Slot)
}

// WorkersRefs owns those in a worker's clone, below refs/mam/. Each slot has one for what it was last given, which
// keeps the next fetch small, and one for what it has last written.
const WorkersRefs = "workers"

func (e *engagement) ref(what string) string {
	return fmt.Sprintf("refs/mam/%s/%s/%s-%d", WorkersRefs, strings.ReplaceAll(e.worker, ".", "_"), what, e.m.Step.Slot)
}

func (e *engagement) fetch(ctx context.Context) error {
	lease := e.m.Step.Lease
	get := func(ctx context.Context, d git.Depot) error {
		return d.Get(ctx, lease.Ref, git.Hash(lease.Commit), false)
	}
	var err error
	if lease.Errand == job.Probe { // it brings the whole history, and a person is waiting for any failure
		err = get(ctx, e.courier.depot())
	} else {
		err = e.persist(ctx, get)
	}
	if errors.Is(err, git.ErrWithdrawn) {
		return fmt.Errorf("%w: is git_remote the same repository on both machines?", err)
	}
	return cmp.Or(err, e.repo.Keep(ctx, e.ref("given"), git.Hash(lease.Commit)))
}

// handIn swaps the lease's ref for the step's commit. Once the origin has removed that ref, this can leave nothing.
func (e *engagement) handIn(ctx, wanted context.Context) error {
	lease, commit := e.m.Step.Lease, e.m.Step.Outcome.Commit
	if commit == "" {
		return nil
	}
	swap := func(ctx context.Context, d git.Depot) error {
		return d.Swap(ctx, lease.Ref, git.Hash(lease.Commit), git.Hash(commit))
	}
	err := e.persist(wanted, swap)
	if err != nil && wanted.Err() != nil { // a person who has called it off wants its files, if they are to be had
		return e.courier.trip(ctx, swap)
	}
	return err
}

// longestAbsence is how long a step waits for the git remote, which may be on an origin that sleeps.
const longestAbsence = 7 * 24 * time.Hour

// persist repeats a trip until the remote answers, and has the origin told meanwhile. That decides how long to wait.
func (e *engagement) persist(ctx context.Context, visit func(context.Context, git.Depot) error) error {
	for pause := time.Second; ; pause = min(2*pause, max(e.m.Step.Terms.Idle/4, time.Second)) {
		failure := e.courier.trip(ctx, visit)
		over := failure == nil || errors.Is(failure, git.ErrWithdrawn) || time.Since(e.m.Step.Taken) > longestAbsence
		trouble := ""
		if !over {
			trouble = text.Line(failure.Error(), 400)
		}
		if ctx.Err() != nil {
			return cmp.Or(failure, context.Cause(ctx))
		}
		if trouble != e.m.Step.Afar.Trouble {
			if err := e.set(ctx, func(s *fleet.Step) { s.Afar.Trouble = trouble }); err != nil {
				return err
			}
		}
		if over {
			return failure
		}
		rest(ctx, pause)
	}
}

// judge runs the gate. A red one counts only if the base is green here, since this machine may lack what it needs.
func (e *engagement) judge(ctx context.Context, c checkout) error {
	lease := e.m.Step.Lease
	base, head := git.Hash(lease.Base), git.Hash(lease.Head)
	id, _ := task.ParseID(lease.Task) // the gate can do without one
	tree, err := e.repo.TreeOf(ctx, head)
	if err != nil {
		return err
	}
	v, err := e.tryTwice(ctx, c, base, head, id)
	if err != nil {
		return err
	}
	given := fleet.Verdict{Tree: string(tree), Checks: e.asRun().Checks(), Output: v.output, Flaky: v.flaky}
	if v.passed() {
		given.Output = text.End(v.output, keptOfPass)
	} else {
		given.Failure = v.failure.Error()
		if without, err := e.tryTwice(ctx, c, base, base, 0); err != nil || !without.passed() {
			return cmp.Or(err, fmt.Errorf("the gate fails there without the work too: %s", without))
		}
	}
	return e.set(ctx, func(s *fleet.Step) { s.Outcome.Verdict = given })
}
