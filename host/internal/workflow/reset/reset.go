// Package reset gives sessions fresh conversations. Behind a fence it records a
// spec, stops each session, purges it, starts it again in the same row and sends
// it an onboarding job. Every step may be repeated, so a reset that was killed
// is finished by running it again from its spec.
package reset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Resetter resets sessions for one caller.
type Resetter struct {
	Registry *registry.Registry
	Sessions *launch.Launcher
	Purger   *purge.Purger
	Jobs     Jobs
	// Current returns a session with the conversation that its agent holds now.
	Current func(context.Context, session.Session) session.Session
	// Terms are those of the onboarding jobs.
	Terms job.Terms
	// Progress is told each step as it begins.
	Progress func(step string)
}

// Jobs is what a resetter needs of [dispatch.Dispatcher].
type Jobs interface {
	Collect(ctx context.Context, j job.Job) (job.Job, error)
	Register(ctx context.Context, tx *registry.Tx, req dispatch.Request) (job.Job, error)
}

// Outcome is what became of one session.
type Outcome struct {
	Plan
	Purges []purge.Report
	// PurgeErr names the conversations that could not be erased. The session is started all the same.
	PurgeErr error
	// Err is why the session is not ready. If Onboarding is empty too, its reset is unfinished.
	Err        error
	Onboarding job.ID
}

func fenceOf(s session.Session) registry.FenceKey { return registry.SessionFence(s.Workspace, s.Name) }

// Run carries out plans, which it makes again behind the fence.
// With no outcomes, it was refused and has changed nothing.
func (r *Resetter) Run(ctx context.Context, agreed []Plan, keep bool) (outcomes []Outcome, err error) {
	sessions := make([]session.Session, len(agreed))
	for i, p := range agreed {
		sessions[i] = p.Session
	}
	if err := r.fence(ctx, sessions); err != nil {
		return nil, err
	}
	defer func() {
		for _, s := range sessions {
			err = errors.Join(err, r.Registry.Lower(ctx, fenceOf(s)))
		}
	}()
	plans, err := r.Plan(ctx, sessions, keep)
	if err != nil {
		return nil, err
	}
	for i, p := range plans {
		grown := slices.ContainsFunc(p.Erase, func(id sdk.ConversationID) bool {
			return !slices.Contains(agreed[i].Erase, id)
		})
		if grown || agreed[i].Unfinished && !p.Unfinished {
			return nil, fmt.Errorf("%s has been used or reset meanwhile, so nothing was changed: "+
				"see `mam reset %[1]s --dry-run`", p.Session.Name)
		}
		outcomes = append(outcomes, Outcome{Plan: p})
	}
	if err := r.record(ctx, plans...); err != nil {
		return nil, err
	}
	// An agent that is half stopped or half started would look like a holder to a purge, so the steps do not overlap.
	r.each(ctx, outcomes, "Stopping", r.stop)
	for i := range outcomes {
		r.each(ctx, outcomes[i:i+1], "", r.purge)
	}
	r.each(ctx, outcomes, "Starting", r.renew)
	return outcomes, nil
}

// fence takes all the fences or none.
// A job or a loop that is registered at the same moment is either seen here or refused.
func (r *Resetter) fence(ctx context.Context, sessions []session.Session) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	return r.Registry.Update(ctx, func(tx *registry.Tx) error {
		for _, s := range sessions {
			if err := unused(ctx, tx.View, s.ID); err != nil {
				return err
			}
			fence := registry.Fence{Owner: self, Purpose: fmt.Sprintf("session %s is held by a reset", s.Name)}
			if err := tx.Raise(ctx, fenceOf(s), fence); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *Resetter) record(ctx context.Context, plans ...Plan) error {
	return r.Registry.Update(ctx, func(tx *registry.Tx) error {
		for _, p := range plans {
			if err := tx.SaveReset(ctx, p.Session.ID, p.spec); err != nil {
				return err
			}
		}
		return nil
	})
}

// each takes a step, side by side, for the sessions that have not failed.
func (r *Resetter) each(
	ctx context.Context, outcomes []Outcome, doing string, step func(context.Context, *Outcome) error,
) {
	var wg sync.WaitGroup
	for i := range outcomes {
		o := &outcomes[i]
		if o.Err == nil {
			o.Err = context.Cause(ctx)
		}
		if o.Err != nil {
			continue
		}
		if doing != "" {
			r.Progress(fmt.Sprintf("%s %s.", doing, o.Session.Name))
		}
		wg.Go(func() { o.Err = step(ctx, o) })
	}
	wg.Wait()
}

func (r *Resetter) stop(ctx context.Context, o *Outcome) error {
	stopped, err := r.Sessions.Stop(ctx, o.Session, "it is being reset; if that was cut short, `mam reset` finishes it")
	if err != nil {
		return err
	}
	o.Session = stopped.Session
	if !o.spec.Keep {
		o.Session = r.Purger.Rediscover(ctx, o.Session)
	}
	add(&o.spec, o.Session, true)
	return r.record(ctx, o.Plan)
}

func (r *Resetter) purge(ctx context.Context, o *Outcome) error {
	if err := r.sort(ctx, &o.Plan); err != nil || o.spec.Keep {
		return err
	}
	if len(o.share.Lost) > 0 {
		o.Purges = append(o.Purges, purge.Report{Residue: o.share.Lost})
	}
	for _, c := range o.share.Own {
		if err := r.recheck(ctx, o.Plan); err != nil {
			return err
		}
		r.Progress(fmt.Sprintf("Erasing conversation %s of %s.", c.ID, o.Session.Name))
		report, err := r.Purger.Erase(ctx, c, nil)
		if len(report.Conversations) > 0 {
			o.Purges = append(o.Purges, report)
		}
		if err != nil {
			err = fmt.Errorf("%w\nErase it later with: mam conversation purge %s", err, c.ID)
			o.PurgeErr = errors.Join(o.PurgeErr, err)
		}
	}
	o.Kept = o.share.KeptAfter(o.Purges...)
	// The session is about to forget what was erased, and a reset that goes on from the spec must not call that lost.
	s, err := r.Registry.Session(ctx, o.Session.ID)
	if err != nil {
		return err
	}
	add(&o.spec, s, true)
	return r.record(ctx, o.Plan)
}

// recheck makes sure, just before a purge, that the session is still as the spec found it.
func (r *Resetter) recheck(ctx context.Context, p Plan) error {
	s, err := r.Registry.Session(ctx, p.Session.ID)
	switch {
	case err != nil:
		return err
	case s.Status != session.Stopped || s.Run.Agent.Life() != proc.Gone:
		return fmt.Errorf("%s is %s again, so nothing more of it was erased", s.Name, s.Status)
	case s.Spec.Plugin != p.spec.Plugin || s.Run.Server != p.spec.Server:
		const changed = "%s has another agent or server than when the reset began, so nothing more of it was erased"
		return fmt.Errorf(changed, s.Name)
	}
	return unused(ctx, r.Registry.View, s.ID)
}

func (r *Resetter) renew(ctx context.Context, o *Outcome) error {
	s, err := r.Sessions.Renew(ctx, o.Session)
	if s.ID == o.Session.ID {
		o.Session = s
	}
	// An agent at a dialog takes its job once a person has answered.
	if _, waiting := errors.AsType[*launch.NotReadyError](err); err != nil && !waiting {
		return err
	}
	var j job.Job
	// Registering a job removes the spec, so a reset ends in the same transaction.
	failed := r.Registry.Update(ctx, func(tx *registry.Tx) (err error) {
		j, err = r.Jobs.Register(ctx, tx, dispatch.Request{
			Workspace: s.Workspace, Folder: s.Spec.Folder, To: s.Name, Prompt: onboarding(s), Terms: r.Terms,
		})
		return err
	})
	if failed != nil {
		return failed
	}
	o.Onboarding = j.ID
	return err
}
