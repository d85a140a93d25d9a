package backlog

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// newLease returns one with a ref of its own, for some work on a base.
func (s *shop) newLease(ctx context.Context, errand job.Errand, base, head string) (job.Lease, error) {
	prefix, err := s.leaseRefs(ctx)
	return job.Lease{
		Errand: errand, Ref: prefix + strings.ToLower(rand.Text()), Commit: head, Base: base, Head: head,
		Checks: s.asRun().Checks(),
	}, err
}

// post pushes a lease's commit, and returns as much of a request as takes it to a worker.
func (s *shop) post(ctx context.Context, worker string, lease job.Lease) (dispatch.Request, error) {
	req := dispatch.Request{
		Workspace: s.Workspace, To: session.Name(worker), Broker: s.plan.Broker, Lease: lease, Terms: s.plan.Terms,
	}
	return req, s.courier.trip(ctx, func(ctx context.Context, d git.Depot) error {
		return d.Put(ctx, lease.Ref, git.Hash(lease.Commit))
	})
}

// postForTask is post to the worker at which the task has its place. If the push fails, that is left alone for a while.
func (s *seat) postForTask(ctx context.Context, lease job.Lease) (dispatch.Request, error) {
	place := s.slots.of(s.task.ID)
	lease.Task, lease.Slot = s.task.ID.String(), place.number
	err := s.set(ctx, func(t *task.Task) {
		t.Seat.Worker, t.Seat.Slot, t.Seat.Lease = place.worker, place.number, lease.Ref
	})
	if err != nil {
		return dispatch.Request{}, err
	}
	began := time.Now().UTC()
	req, err := s.post(ctx, place.worker, lease)
	if err == nil || ctx.Err() != nil {
		return req, err
	}
	news := fleet.Unable(err.Error(), time.Now().UTC()).Outage
	return req, cmp.Or(s.changeOutage(ctx, place.worker, s.meeting(news, began)), errRecast)
}

// leaseStep readies a step for the worker that has been cast.
func (s *seat) leaseStep(ctx context.Context, l *loop.Loop, step *loop.Step) (req dispatch.Request, err error) {
	if s.slots.of(s.task.ID).worker != step.Agent {
		return req, errRecast
	}
	// An agent here that has had the role would know nothing of what is done there.
	if err := s.sendOff(ctx, *s.task.Seat.Of(step.Role())); err != nil {
		return req, err
	}
	errand, head := job.Review, git.Hash(l.Rounds[step.Round-1].Head)
	if !step.Kind.Judges() {
		errand = job.Create
		head, err = s.commitSoFar(ctx, l)
	}
	lease, leaseErr := s.newLease(ctx, errand, l.Base, string(head))
	relief, reliefErr := s.otherIsFree(ctx, step.Role(), step.Agent)
	if err := cmp.Or(err, leaseErr, reliefErr); err != nil {
		return req, err
	}
	lease.Patient = !relief || step.Replaced > 0
	if errand == job.Review {
		step.Copy, lease.Avoid = loop.Copy{Rel: lease.Ref}, strings.Join(s.asRun().MakesIn(s.task), " ")
	}
	if step.From != "" { // one more commit brings that tree along
		carrier, err := s.repo.Wrap(ctx, git.Hash(step.From), "What the creator was given", head)
		if err != nil {
			return req, err
		}
		lease.From, lease.Commit = step.From, string(carrier.Commit)
	}
	return s.postForTask(ctx, lease)
}

// commitSoFar returns the files that a creator is to go on from, as a commit. It empties the seat's own checkout.
func (s *seat) commitSoFar(ctx context.Context, l *loop.Loop) (files git.Hash, err error) {
	if s.task.Seat.Filled {
		kept, rescued, err := s.keepOrRescue(ctx, *l)
		if err == nil {
			err = s.update(ctx, func(tx *registry.Tx, t *task.Task) (err error) {
				t.Work, t.Seat.Filled = cmp.Or(kept, t.Work), false
				if rescued != "" {
					_, err = tx.Note(ctx, s.Workspace, t.ID.Owner(), rescued)
				}
				return err
			})
		}
		if err != nil {
			return "", err
		}
	}
	if t := s.task; t.Work.Commit != "" || t.From.Commit == "" && t.Takes == "" {
		return git.Hash(cmp.Or(t.Work.Commit, l.Base)), nil
	}
	err = s.inLab(ctx, func(c checkout) (err error) {
		files, err = s.filesSoFar(ctx, c, l)
		return err
	})
	if err != nil {
		return "", err
	}
	given, err := s.repo.Wrap(ctx, files, "What the creator is given", git.Hash(l.Base))
	return given.Commit, err
}

// tendLease is tend for a step that a worker has.
func (s *seat) tendLease(ctx context.Context, l *loop.Loop, i int, j job.Job) (due bool, err error) {
	outcome, sent, err := s.Registry.Outcome(ctx, j.ID)
	if err != nil {
		return false, err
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
	m, waited := fleet.Stuck(failure.Error(), now), now.Sub(s.unfetched)
	if errors.Is(failure, git.ErrWithdrawn) || waited >= max(terms.LimitWait, terms.Idle) {
		m.Passing, m.Counts = false, true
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
		t.Work = cmp.Or(work, t.Work)
		t.Receive(j.ID, used, wrote)
		return s.spend(ctx, tx, used)
	})
	if err == nil {
		// A person may have taken the task away, which the next change of it will find.
		s.task.Work, s.task.Seat, s.task.Tokens, s.task.Makes = t.Work, t.Seat, t.Tokens, t.Makes
		s.unfetched = time.Time{}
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

// recall ends the lease of a task that is giving its seat back. A creator's worker gets a moment to send its files.
func (s *seat) recall(ctx context.Context, l loop.Loop) error {
	ids := []job.ID{s.task.Seat.Gate}
	for _, step := range l.Steps {
		if !step.Done && task.IsWorker(step.Agent) {
			ids = append(ids, step.Job)
		}
	}
	for _, id := range ids {
		j, err := s.Jobs.Cancel(ctx, id, "its task is no longer under way")
		switch {
		case errors.Is(err, registry.ErrNotFound):
		case err != nil:
			return err
		case j.Remote.Lease.Errand == job.Create && j.Remote.Heard > 0 && s.plan.GitRemote != "":
			if err := s.salvage(ctx, l, j); err != nil && ctx.Err() == nil {
				s.mark(ctx, s.task.ID, task.Mark{}, fmt.Sprintf("what %s had written stays there: %v", j.To, err))
			}
		}
	}
	return context.Cause(ctx)
}

func (s *seat) salvage(ctx context.Context, l loop.Loop, j job.Job) (err error) {
	const patience = 30 * time.Second
	name, _ := job.WorkerIn(j.To)
	var outcome fleet.Outcome
	var sent bool
	proc.Poll(ctx, patience, func() bool {
		worker, _ := s.Registry.Worker(ctx, name) // one that is not known is waited for
		outcome, sent, err = s.Registry.Outcome(ctx, j.ID)
		return sent || err != nil || worker.Silence != "" || !j.Active()
	})
	if err != nil || !sent {
		return cmp.Or(err, errors.New("it has not answered in time"))
	}
	return s.receive(ctx, l, j, outcome)
}
