package backlog

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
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

// push sends a lease's commit, and returns as much of a request as takes it to a worker.
func (s *shop) push(ctx context.Context, worker string, lease job.Lease) (dispatch.Request, error) {
	req := dispatch.Request{
		Workspace: s.Workspace, To: session.Name(worker), Broker: s.plan.Broker, Lease: lease, Terms: s.plan.Terms,
	}
	return req, s.courier.trip(ctx, func(ctx context.Context, d git.Depot) error {
		return d.Put(ctx, lease.Ref, git.Hash(lease.Commit))
	})
}

// pushForTask is push to the worker at which the task has its place. If the push fails, that is left alone for a while.
func (s *seat) pushForTask(ctx context.Context, lease job.Lease) (dispatch.Request, error) {
	place := s.slots.of(s.task.ID)
	lease.Task, lease.Slot = s.task.ID.String(), place.number
	err := s.set(ctx, func(t *task.Task) {
		t.Seat.Worker, t.Seat.Slot, t.Seat.Lease = place.worker, place.number, lease.Ref
	})
	if err != nil {
		return dispatch.Request{}, err
	}
	began := time.Now().UTC()
	req, err := s.push(ctx, place.worker, lease)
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
	return s.pushForTask(ctx, lease)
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
