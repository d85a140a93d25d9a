package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// tendLease is tend for a step that a worker has.
func (s *seat) tendLease(ctx context.Context, l *loop.Loop, i int, j job.Job) (due bool, err error) {
	outcome, sent, err := s.Registry.Outcome(ctx, j.ID)
	if err != nil {
		return false, err
	}
	if j.By == job.ByCancel && !sent {
		s.salvage(ctx, *l, j)
		return true, context.Cause(ctx)
	}
	m, struck := fleet.Diagnose(j, outcome, sent, time.Now().UTC())
	if err := s.credit(ctx, l.Steps[i], j, struck); err != nil {
		return false, err
	}
	var unfetched error
	switch {
	case s.plan.GitRemote == "":
		m, struck = task.Mishap{What: "had it from an earlier run, and this one has no workers"}, true
	case sent:
		unfetched = s.receive(ctx, *l, j, outcome)
	}
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	if unfetched != nil {
		m, struck = s.afterFailedFetch(unfetched)
	}
	if struck {
		if relieved, err := s.relieve(ctx, l, i, j, m); relieved || err != nil {
			s.unfetched = time.Time{}
			return false, err
		}
	}
	switch {
	case unfetched != nil:
		s.nap.Store(&nap{j.ID, time.Now().Add(min(time.Since(s.unfetched)/2, j.Terms.Idle/4))})
		return false, s.show(ctx, *l, job.Job{}, "its work cannot be fetched: "+m.Outage.Detail)
	case !j.Open():
		return true, nil
	}
	s.napOn(j)
	if err := s.show(ctx, *l, j, ""); err != nil {
		return false, err
	}
	return false, s.keepCaps(ctx, l.Steps[i].Role(), true)
}

// napOn waits for a lease's job to change. One that is held up is looked at again, since another may be free by then.
func (s *seat) napOn(j job.Job) {
	length := time.Minute
	if obstacle, _ := j.Remote.Obstacle(); obstacle != "" {
		length = j.Terms.Idle / 4
	}
	s.nap.Store(&nap{j.ID, time.Now().Add(length)})
}

// afterFailedFetch lets finished work wait on the remote, for as long as a step may be held up.
func (s *seat) afterFailedFetch(failure error) (m task.Mishap, struck bool) {
	now, terms := time.Now().UTC(), s.plan.Terms
	s.unfetched = cmp.Or(s.unfetched, now)
	m, waited := fleet.Stuck(failure.Error(), true, now), now.Sub(s.unfetched)
	if errors.Is(failure, git.ErrWithdrawn) || waited >= max(terms.LimitWait, terms.Idle) {
		m.Passing = false
	}
	return m, !m.Passing || waited >= terms.Idle
}

// receive takes in a lease's outcome, once. Of a creator's commit it takes the files alone, and commits those itself.
func (s *seat) receive(ctx context.Context, l loop.Loop, j job.Job, outcome fleet.Outcome) error {
	if s.task.Seat.Received == j.ID {
		return nil
	}
	var work task.Work
	var wrote string
	if lease := j.Remote.Lease; lease.Errand == job.Create && outcome.Commit != "" {
		err := s.courier.trip(ctx, func(ctx context.Context, d git.Depot) error {
			return d.Get(ctx, lease.Ref, git.Hash(outcome.Commit), true)
		})
		if err != nil {
			return err
		}
		files, err := s.pinFiles(ctx, l, git.Hash(outcome.Commit), unfinishedRef(l), unfinishedMessage(l))
		if err != nil {
			return err
		}
		work, wrote = task.Work{Base: l.Base, Commit: string(files.Commit), Ref: unfinishedRef(l)}, outcome.Make
	}
	t, err := s.change(ctx, s.task.ID, func(tx *registry.Tx, t *task.Task) error {
		used := outcome.Tokens.Total()
		if work.Commit != "" {
			t.Work = work
			t.Wrote(j.Agent)
		}
		t.Receive(j.ID, used, wrote)
		return s.spend(ctx, tx, used)
	})
	if err == nil {
		// A person may have taken the task away, which the next change of it will find.
		s.task.Work, s.task.Seat, s.task.Tokens, s.task.Makes = t.Work, t.Seat, t.Tokens, t.Makes
		s.task.Authors, s.unfetched = t.Authors, time.Time{}
	}
	return err
}

func (s *seat) pinFiles(ctx context.Context, l loop.Loop, files git.Hash, ref, message string) (git.Snapshot, error) {
	pinned, err := s.repo.Wrap(ctx, files, message, git.Hash(l.Base))
	if err != nil {
		return pinned, err
	}
	return pinned, s.repo.Keep(ctx, ref, pinned.Commit)
}

// freezeReceived is for work that is in no checkout here.
func (s *seat) freezeReceived(ctx context.Context, l *loop.Loop, message string) (git.Snapshot, []string, error) {
	made, _ := l.LastWork()
	outcome, _, err := s.Registry.Outcome(ctx, made.Job)
	if err == nil && outcome.Unfit != "" {
		err = &git.UnfitError{Reason: outcome.Unfit}
	}
	if err != nil {
		return git.Snapshot{}, nil, err
	}
	frozen, err := s.pinFiles(ctx, *l, git.Hash(cmp.Or(s.task.Work.Commit, l.Base)), l.Ref(), message)
	return frozen, outcome.Ignored, err
}

// lapse ends a job's lease, if it has one, in the transaction that gives its step to another.
func lapse(ctx context.Context, tx *registry.Tx, t *task.Task, j job.Job) error {
	if !j.Remote.Lease.Held() {
		return nil
	}
	t.Seat.Lease = ""
	_, err := tx.ChangeJob(ctx, j.ID, func(c *job.Change) error {
		c.Lapse("its step has gone elsewhere")
		return nil
	})
	return err
}

// recall ends the lease of a task that is giving its seat back.
func (s *seat) recall(ctx context.Context, l loop.Loop) error {
	ids := []job.ID{s.task.Seat.Gate}
	for _, step := range l.Steps {
		if !step.Done && task.IsWorker(step.Agent) {
			ids = append(ids, step.Job)
		}
	}
	for _, id := range ids {
		j, err := s.Jobs.Cancel(ctx, id, "its task is no longer under way")
		if err != nil && !errors.Is(err, registry.ErrNotFound) {
			return err
		}
		s.salvage(ctx, l, j)
	}
	return context.Cause(ctx)
}

// salvage gives the worker of a creator that is called off a moment to send its files. The log says if it does not.
func (s *seat) salvage(ctx context.Context, l loop.Loop, j job.Job) {
	const patience = 30 * time.Second
	if j.Remote.Lease.Errand != job.Create || j.Remote.Heard == 0 || s.plan.GitRemote == "" {
		return
	}
	name, _ := job.WorkerIn(j.To)
	var outcome fleet.Outcome
	var sent bool
	var err error
	proc.Poll(ctx, patience, func() bool {
		// What cannot be read is not waited for.
		now, _ := s.Registry.Job(ctx, j.ID)
		worker, _ := s.Registry.Worker(ctx, name)
		outcome, sent, err = s.Registry.Outcome(ctx, j.ID)
		return sent || worker.Silence != "" || !now.Active()
	})
	if sent {
		err = s.receive(ctx, l, j, outcome)
	} else {
		err = cmp.Or(err, errors.New("it has not answered in time"))
	}
	if err != nil && ctx.Err() == nil {
		s.mark(ctx, s.task.ID, task.Mark{}, fmt.Sprintf("what %s had written has not come back: %v", j.To, err))
	}
}
