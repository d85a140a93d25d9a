package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// begin gives a task a seat, and a loop unless it goes on with one.
func (s *shop) begin(ctx context.Context, tx *registry.Tx, run task.Run, start task.Start) error {
	_, err := s.changeIn(ctx, tx, start.ID, func(tx *registry.Tx, t *task.Task) error {
		if t.Loop == "" || t.Afresh != "" {
			if err := s.beginAttempt(ctx, tx, run, t); err != nil {
				return err
			}
		}
		t.Seat, t.Returned, t.Awaits = task.Seat{Number: start.Seat}, false, ""
		return changeLoop(ctx, tx, t.Loop, func(l *loop.Loop) (err error) {
			// An earlier run may have had another gate.
			l.Terms, l.Gate.Command = run.Plan.Terms, run.Orders.Gate
			if l.Status == loop.Paused && l.Phase != loop.AwaitingRuling {
				err = l.Resume(loop.Resumption{})
			}
			t.Follow(*l, job.Job{}, "")
			t.Reckon(*l, time.Now().UTC())
			return err
		})
	})
	return err
}

func (s *shop) beginAttempt(ctx context.Context, tx *registry.Tx, run task.Run, t *task.Task) error {
	spec, specErr := tx.TaskSpec(ctx, s.Workspace, t.ID)
	reworks, reworksErr := tx.TaskReworks(ctx, s.Workspace, t.ID)
	if err := cmp.Or(specErr, reworksErr); err != nil {
		return err
	}
	var before []task.Predecessor
	for _, id := range t.After {
		merged, err := tx.Task(ctx, s.Workspace, id)
		notes, _ := tx.TaskNotes(ctx, s.Workspace, id)
		if err == nil { // it may have been cleaned away
			before = append(before, task.Predecessor{Task: merged, Summary: notes.Summary})
		}
	}
	now := time.Now().UTC()
	l := loop.Loop{
		ID: loop.NewID(now), Task: t.ID.String(), Workspace: s.Workspace, Title: t.Title, Created: now,
		Checkout: run.Plan.Home, Home: run.Plan.Shelf, Base: run.Tip.Commit, MaxRounds: run.Orders.MaxRounds,
		Team: loop.Team{Creator: creator, Reviewers: []session.Name{reviewer}},
	}
	l.Begin()
	brief := t.Brief(spec, before, reworks)
	t.Earlier = t.Effort(now)
	t.Attempt, t.Afresh, t.GoesOn = t.NextAttempt(), "", false
	t.Loop, t.Began = l.ID, now
	t.Creator, t.Reviewer = run.Preferred(*t)
	return tx.AddLoop(ctx, &l, brief)
}

// changeLoop reads, changes and stores a loop.
func changeLoop(ctx context.Context, tx *registry.Tx, id loop.ID, change func(*loop.Loop) error) error {
	l, err := tx.Loop(ctx, id)
	if err == nil {
		err = change(&l)
	}
	if err != nil {
		return err
	}
	return tx.SaveLoop(ctx, &l)
}

// tries is how often in a row a move may fail before its task is set aside.
const tries = 3

// serve takes a task through its rounds until they end, or until wanted ends, and then gives its seat back. It returns
// what should keep other tasks from starting for a while.
func (s *shop) serve(ctx, wanted context.Context, t task.Task, h hand) error {
	at, err := aside(func() (*seat, error) { return s.sit(ctx, t, h) })
	if err != nil {
		return err
	}
	defer at.release()
	trouble := at.rounds(wanted, h.wake)
	if wanted.Err() != nil || errors.Is(trouble, errTakenAway) {
		trouble = nil
	}
	if trouble != nil {
		trouble = at.suffer(ctx, trouble)
	}
	// A run that is being killed leaves the agents at work, for the next process to find.
	if ctx.Err() != nil {
		return nil
	}
	if err := at.vacate(ctx); err != nil {
		return fmt.Errorf("%s cannot give its checkouts back: %w", t.ID, err)
	}
	return trouble
}

func (s *seat) rounds(ctx context.Context, wake <-chan struct{}) error {
	for failures := 0; s.task.Status.InRounds(); {
		moved, err := aside(func() (bool, error) { return s.step(ctx) })
		_, isNeed := errors.AsType[need](err)
		pause := wake
		var rested <-chan time.Time
		switch {
		case err == nil && (moved || !s.task.Status.InRounds()),
			errors.Is(err, registry.ErrStale), errors.Is(err, errRecast):
			failures = 0
			continue
		case err == nil:
		case isNeed, failures == tries-1, errors.Is(err, errTakenAway):
			return err
		default:
			failures++
			pause, rested = nil, time.After(time.Second)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-pause:
		case <-rested:
		}
	}
	return nil
}

// aside does something on a goroutine of its own. That needs a deep stack, which a task that waits would keep.
func aside[T any](work func() (T, error)) (result T, err error) {
	var working sync.WaitGroup
	working.Go(func() { result, err = work() })
	working.Wait()
	return result, err
}

// step makes the task's next move, if there is one.
func (s *seat) step(ctx context.Context) (moved bool, err error) {
	s.nap.Store(nil)
	l, err := s.Registry.Loop(ctx, s.task.Loop)
	if err != nil {
		return false, err
	}
	switch l.Status {
	case loop.Passed:
		return true, s.pass(ctx, l)
	case loop.Paused:
		return true, s.unpause(ctx, l)
	case loop.NotPassed, loop.Cancelled:
		return true, s.fail(ctx, l)
	case loop.Running:
	}
	// A task has one step at a time.
	if i := slices.IndexFunc(l.Steps, func(step loop.Step) bool { return !step.Done }); i >= 0 {
		due, err := s.tend(ctx, &l, i)
		if err != nil || !due {
			return l.Steps[i].Done, err
		}
	}
	if l.Phase == loop.Gating {
		if waits, err := s.leaseGate(ctx, l); waits || err != nil {
			return false, err
		}
	}
	if err := s.show(ctx, l, job.Job{}, ""); err != nil {
		return false, err
	}
	moved, err = s.Rounds.Move(ctx, s, &l)
	s.retrying = err != nil && !errors.Is(err, errRecast) && !errors.Is(err, registry.ErrStale)
	if err == nil && moved && l.Phase == loop.Stepping {
		err = s.Supervise(ctx)
	}
	return moved, err
}

// tend sees to the agent of step i, and reports whether the loop can move: to give the step out, or to take its result.
func (s *seat) tend(ctx context.Context, l *loop.Loop, i int) (due bool, err error) {
	step := l.Steps[i]
	// Were it cast again, a step that tries an account would wait for its own try, and its trouble would never be told.
	if step.Job == "" && s.retrying {
		return true, nil
	}
	if step.Job == "" {
		if err := s.keepCaps(ctx, step.Role(), false); err != nil || !s.task.Status.InRounds() {
			return false, err
		}
		return s.cast(ctx, *l, step)
	}
	j, err := s.Registry.Job(ctx, step.Job)
	if err != nil {
		return false, err
	}
	if j.Remote.Lease.Held() {
		return s.tendLease(ctx, l, i, j)
	}
	if relieved, err := s.watch(ctx, l, i, j); relieved || err != nil || !j.Open() {
		return !relieved, err
	}
	if err := s.show(ctx, *l, j, ""); err != nil || j.Stage() == job.Finishing {
		return false, err
	}
	return false, s.keepCaps(ctx, step.Role(), true)
}

// show records where the task's rounds stand, if that is news.
func (s *seat) show(ctx context.Context, l loop.Loop, open job.Job, wait string) error {
	shown := s.task
	shown.Follow(l, open, wait)
	if shown.Status == s.task.Status && shown.Detail == s.task.Detail && shown.Seat.Away == s.task.Seat.Away {
		return nil
	}
	return s.set(ctx, func(t *task.Task) {
		t.Follow(l, open, wait)
		t.Reckon(l, time.Now().UTC())
	})
}

// pass hands the commit that has passed to the merge queue.
func (s *seat) pass(ctx context.Context, l loop.Loop) error {
	work := task.Work{Base: l.Base, Commit: l.Rounds[l.Round()-1].Head, Ref: l.Ref()}
	files, err := s.repo.Between(ctx, git.Hash(work.Base), git.Hash(work.Commit))
	if err != nil {
		return err
	}
	made, _ := l.LastWork()
	judged, _ := l.VerdictOf(reviewer, l.Round())
	notes := task.Notes{Summary: s.report(ctx, made), Review: s.report(ctx, judged)}
	afar, _, _ := s.Registry.Outcome(ctx, judged.Job) // without it, the worker's make will do
	return s.update(ctx, func(tx *registry.Tx, t *task.Task) error {
		t.Pass(work, files)
		t.Creator, t.Reviewer = cmp.Or(made.Agent, t.Creator), cmp.Or(judged.Agent, t.Reviewer)
		t.SameMake = t.SameMake && t.Commit != "" || s.asRun().SameMake(*t, t.Reviewer) ||
			slices.Contains(s.asRun().MakesIn(*t), afar.Make)
		if notes.Review == "" { // its job has been pruned since it first passed
			return nil
		}
		t.Remarks = loop.Remarks(notes.Review)
		return tx.SaveTaskNotes(ctx, *t, notes.Shortened())
	})
}

// report returns a step's, or nothing if its job has been pruned.
func (s *seat) report(ctx context.Context, step loop.Step) string {
	report, _ := s.Rounds.Report(ctx, step)
	return strings.TrimSpace(report)
}

func (s *seat) fail(ctx context.Context, l loop.Loop) error {
	reason := l.Reason
	if refusal, ok := l.VerdictOf(reviewer, l.Round()); ok && refusal.Reading.Verdict == loop.NotPass {
		reason += ": the reviewer said: " + text.Line(loop.Objection(s.report(ctx, refusal)), 300)
	}
	return s.set(ctx, func(t *task.Task) { t.Fail(reason) })
}

// unpause decides on a loop that would wait for a person. Overnight there is none, so few things are worth that wait.
func (s *seat) unpause(ctx context.Context, l loop.Loop) error {
	return s.update(ctx, func(tx *registry.Tx, t *task.Task) error {
		var last job.Job
		for _, step := range l.Steps {
			if step.Done {
				last, _ = tx.Job(ctx, step.Job) // one that has been pruned was not cancelled
			}
		}
		t.Interrupted(l, last.Ending)
		return nil
	})
}
