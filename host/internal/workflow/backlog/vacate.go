package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// vacate gives a seat back: it stops the sessions, ends the lease, and keeps under a ref what the creator had written.
func (s *seat) vacate(ctx context.Context) error {
	t, err := s.Registry.Task(ctx, s.Workspace, s.task.ID)
	if err != nil {
		return err
	}
	s.task = t
	if err := s.sendOff(ctx, t.Seat.Creator, t.Seat.Reviewer); err != nil {
		return err
	}
	l, err := s.Registry.Loop(ctx, t.Loop)
	if err != nil {
		return err
	}
	if err := s.recall(ctx, l); err != nil {
		return err
	}
	work, rescued, err := s.keepOrRescue(ctx, l)
	if err != nil {
		return err
	}
	s.removeMailboxes(ctx, l)
	_, err = s.change(ctx, t.ID, func(tx *registry.Tx, t *task.Task) error {
		t.Reckon(l, time.Now().UTC())
		t.Vacate(work, rescued)
		if rescued != "" {
			if _, err := tx.Note(ctx, s.Workspace, t.ID.Owner(), rescued); err != nil {
				return err
			}
		}
		return changeLoop(ctx, tx, t.Loop, func(l *loop.Loop) error {
			l.Suspend()
			return nil
		})
	})
	return err
}

// keepOrRescue is keep, but moves the files that no commit can hold out of the checkout, and says where to.
func (s *seat) keepOrRescue(ctx context.Context, l loop.Loop) (work task.Work, rescued string, err error) {
	work, err = s.keep(ctx, l)
	if unfit, ok := errors.AsType[*git.UnfitError](err); ok {
		rescued, err = s.work.Rescue(ctx)
		rescued = fmt.Sprintf("its last files are in %s, since no commit can hold them: %v", rescued, unfit)
	}
	return work, rescued, err
}

func unfinishedRef(l loop.Loop) string { return fmt.Sprintf("refs/mam/%s/unfinished", l.ID) }

func unfinishedMessage(l loop.Loop) string { return l.Title + "\n\nUnfinished work of " + l.Task + "." }

// keep returns the creator's files as a commit, if they are other than the task's last work.
func (s *seat) keep(ctx context.Context, l loop.Loop) (task.Work, error) {
	// What is written after a freeze is no part of the work, and no reviewer has seen it.
	if round := l.Rounds[l.Round()-1]; !s.holdsWork() || round.Head != "" {
		return task.Work{}, nil
	}
	last, err := s.repo.TreeOf(ctx, git.Hash(cmp.Or(s.task.Work.Commit, l.Base)))
	if err != nil {
		return task.Work{}, err
	}
	ref := unfinishedRef(l)
	kept, err := s.work.Freeze(ctx, ref, unfinishedMessage(l), git.Hash(l.Base))
	if err != nil || kept.Tree == last && s.task.Work.Ref != ref {
		return task.Work{}, err
	}
	return task.Work{Base: l.Base, Commit: string(kept.Commit), Ref: ref}, nil
}

// removeMailboxes keeps the checkouts from growing, and the next task's agents from reading this one's briefs.
func (s *seat) removeMailboxes(ctx context.Context, l loop.Loop) {
	for _, step := range l.Steps {
		j, err := s.Registry.Job(ctx, step.Job)
		if err == nil && !j.Open() {
			_ = mailbox.Remove(j) // `mam job prune` names one that stays
		}
	}
}
