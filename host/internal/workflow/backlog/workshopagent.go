package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	needs "mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/review"
)

// StepSessions is the first word in the name of a step's session, where that of a task's own has the task's id.
const StepSessions = "step"

// begin fills a slot's checkout, starts a fresh agent in it, and gives that the step's job.
func (e *engagement) begin(ctx context.Context, c checkout) error {
	step := e.m.Step
	offer, err := e.Offer(ctx)
	// One that an earlier process has started never got the job.
	if err := cmp.Or(err, e.dismiss(ctx, step.Session)); err != nil {
		return err
	}
	agent, worthTrying := offer.Choose(step.Lease, time.Now())
	if !worthTrying {
		return givenBack{task.Mishap{What: agent.Outage.Words(), Outage: agent.Outage}}
	}
	prompt, role, err := e.prepare(ctx, c)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s-%s-%s", StepSessions, step.Lease.Task, role)
	err = e.change(ctx, func(tx *registry.Tx, m *registry.Mirror) (err error) {
		m.Step.Session, err = freeName(ctx, tx, e.Workspace, name)
		m.Step.Outcome.Agent, m.Step.Outcome.Make = agent.Name, agent.Make
		return err
	})
	if err != nil {
		return err
	}
	if err := e.startForStep(ctx, c, e.m.Step.Session, agent.Name); err != nil && ctx.Err() == nil {
		news := failedStart(err)
		return e.afterOutage(ctx, agent.Name, task.Mishap{What: news.Words(), Outage: news}, news.Since)
	}
	if err := cmp.Or(context.Cause(ctx), mailbox.Prepare(c.Path)); err != nil {
		return err
	}
	return e.change(ctx, func(tx *registry.Tx, m *registry.Mirror) error {
		j, err := e.Jobs.Register(ctx, tx, dispatch.Request{
			Workspace: e.Workspace, To: m.Step.Session, Prompt: []byte(prompt), Terms: step.Terms, Lease: step.Lease,
		})
		m.Job, m.Step.Prompt = j.ID, ""
		return err
	})
}

// prepare fills the checkout, and returns the step's prompt with this machine's paths in it.
func (e *engagement) prepare(ctx context.Context, c checkout) (prompt string, role session.Role, err error) {
	lease, prompt := e.m.Step.Lease, e.m.Step.Prompt
	base, head := git.Hash(lease.Base), git.Hash(lease.Head)
	if lease.Errand == job.Create {
		return prompt, session.Creator, c.lend(ctx, base, head)
	}
	shown, err := c.present(ctx, base, head)
	if err == nil {
		err = review.LeaveDiff(shown, func(w io.Writer) error {
			return e.repo.Diff(ctx, git.Hash(cmp.Or(lease.From, lease.Base)), head, w)
		})
	}
	return strings.ReplaceAll(prompt, lease.Ref, shown.Path()), session.Reviewer, err
}

// await returns when the step's job has ended, or has to be taken from its agent.
func (e *engagement) await(ctx context.Context) error {
	news, err := e.Registry.Listen(registry.News)
	if err != nil {
		return err
	}
	defer news.Close()
	beat := time.NewTicker(time.Second)
	defer beat.Stop()
	if err := e.Supervise(ctx); err != nil {
		return err
	}
	for {
		if over, err := e.look(ctx); over || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-news.C:
		case <-beat.C:
		}
	}
}

func (e *engagement) look(ctx context.Context) (over bool, err error) {
	m, err := e.Registry.Mirror(ctx, e.m.Origin, e.m.ID)
	j, jobErr := e.Registry.Job(ctx, e.m.Job)
	if err := cmp.Or(err, jobErr); err != nil {
		return false, err
	}
	e.m = m
	mishap, struck := task.Diagnose(j, e.lost(ctx, j), time.Now().UTC())
	switch {
	case struck && (!mishap.Passing || !m.Step.Lease.Patient):
		return true, e.afterOutage(ctx, j.Agent, mishap, j.Created)
	case j.Status == job.Completed:
		return true, e.changeOutage(ctx, j.Agent, func(o account.Outage) account.Outage { return o.Proven(j.Created) })
	case !j.Open():
		return true, nil
	}
	return false, e.relayNeed(ctx, j)
}

// relayNeed keeps the origin told of what the agent waits for, and gives it the origin's answer. An answer counts only
// for the very need that was told.
func (e *engagement) relayNeed(ctx context.Context, j job.Job) error {
	step := e.m.Step
	afar := job.Afar{Wait: task.LimitWait(j), Answered: step.Answer.Number}
	if step.Answer.Number > step.Afar.Answered && step.Answer.Need == step.Afar.Need.ID {
		if err := e.answer(ctx, needs.ID(step.Answer.Need), step.Answer.Text); err != nil {
			_, _ = e.Jobs.Revise(ctx, j, func(c *job.Change) { c.Note(text.Line(err.Error(), 400)) }) // it is only news
		}
	}
	open, err := e.Registry.Needs(ctx, e.Workspace)
	if i := slices.IndexFunc(open, func(r needs.Record) bool {
		return r.Session == step.Session && (r.Kind == needs.Dialog || r.Kind == needs.Stalled)
	}); i >= 0 {
		afar.Need = open[i].Afar(e.worker)
	}
	if err != nil || afar == step.Afar {
		return err
	}
	return e.set(ctx, func(s *fleet.Step) { s.Afar = afar })
}

// afterOutage records that of one of the worker's agents, and returns the mishap as the origin should see it: the
// worker is out only if all its agents are.
func (e *engagement) afterOutage(ctx context.Context, agent string, m task.Mishap, begun time.Time) error {
	m.What = fmt.Sprintf("gives the step back, as its %s %s", agent, m.What)
	if m.Outage.Cause == "" {
		return givenBack{m}
	}
	err := e.changeOutage(ctx, agent, e.meeting(m.Outage, begun))
	offer, offerErr := e.Offer(ctx)
	m.Outage.Detail = strings.TrimSuffix(agent+": "+m.Outage.Detail, ": ")
	if next, _ := offer.Choose(job.Lease{}, time.Now()); next.Outage.Cause == "" {
		m.Outage = account.Outage{}
	}
	return cmp.Or[error](err, offerErr, givenBack{m})
}

// windUp stops the step's agent, if it has had one, and takes what that has left in its checkout.
func (e *engagement) windUp(ctx context.Context) error {
	name := e.m.Step.Session
	if err := e.dismiss(ctx, name); err != nil || e.m.Job == "" {
		return err
	}
	j, err := e.Jobs.Cancel(ctx, e.m.Job, "its step is over")
	if err != nil {
		return err
	}
	used := e.usedBy(ctx, name)
	if err := e.set(ctx, func(s *fleet.Step) { s.Outcome.Tokens = used }); err != nil {
		return err
	}
	return e.with(ctx, e.checkout(), func(c checkout) error {
		defer mailbox.Remove(j) //nolint:errcheck // `mam job prune` names one that stays
		if e.m.Step.Lease.Errand == job.Create {
			return e.freeze(ctx, c)
		}
		changed, err := c.Changed(ctx)
		return cmp.Or(err, e.set(ctx, func(s *fleet.Step) { s.Outcome.Changed = changed }))
	})
}

// freeze commits a creator's files.
func (e *engagement) freeze(ctx context.Context, c checkout) error {
	lease, outcome := e.m.Step.Lease, e.m.Step.Outcome
	if outcome.Unfit != "" {
		return e.rescue(ctx, c)
	}
	frozen, err := c.Freeze(ctx, e.ref("work"), "Work for "+lease.Task, git.Hash(lease.Base))
	if err == nil {
		err = e.checkSubmodules(ctx, git.Hash(lease.Head), frozen.Commit)
	}
	if unfit, ok := errors.AsType[*git.UnfitError](err); ok {
		// It is recorded first: once files have been moved, a freeze would take them for deleted.
		const kept = "%v\nSo none of that step's files have left the worker %s, where they are in %s. " +
			"Your folder has the work from before it."
		words := fmt.Sprintf(kept, unfit, e.worker, c.Refuge())
		if err := e.set(ctx, func(s *fleet.Step) { s.Outcome.Unfit = words }); err != nil {
			return err
		}
		return e.rescue(ctx, c)
	}
	if err != nil {
		return err
	}
	ignored, err := c.Ignored(ctx)
	return cmp.Or(err, e.set(ctx, func(s *fleet.Step) {
		s.Outcome.Commit, s.Outcome.Ignored = string(frozen.Commit), ignored
	}))
}

// rescue moves files that cannot travel aside, since the slot's next step would clear them.
func (e *engagement) rescue(ctx context.Context, c checkout) error {
	_, err := c.Rescue(ctx)
	return err
}

// checkSubmodules refuses work that names a commit which only this machine may have.
func (e *engagement) checkSubmodules(ctx context.Context, given, work git.Hash) error {
	files, err := e.repo.Compare(ctx, given, work)
	for _, f := range files {
		if f.New.Mode == git.Submodule && f.Old.Blob != f.New.Blob {
			const why = "the submodule %s has changed, and its commits cannot travel"
			return &git.UnfitError{Reason: fmt.Sprintf(why, f.New.Path)}
		}
	}
	return err
}
