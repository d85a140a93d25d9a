package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/need"
)

// Resume sets a paused or spent loop going again. On a running loop it changes only what is asked.
// With asIs the person overrules the doubts on which its freeze has paused.
func (d Driver) Resume(ctx context.Context, id loop.ID, r loop.Resumption, asIs bool) (loop.Loop, error) {
	return d.resume(ctx, id, r, asIs, unchecked)
}

// Answer does what a person has chosen for a paused loop, unless that pause is over.
func (d Driver) Answer(ctx context.Context, pause need.Record, answer string) (err error) {
	take := func(tx *registry.Tx) error {
		_, err := tx.TakeAnswer(ctx, pause.ID, pause.Loop.Owner(), answer)
		return err
	}
	switch {
	case pause.TakesText:
		_, err = d.resume(ctx, pause.Loop, loop.Resumption{Ruling: answer}, false, take)
	case answer == need.Resume:
		_, err = d.resume(ctx, pause.Loop, loop.Resumption{}, false, take)
	default:
		_, err = d.cancel(ctx, pause.Loop, take)
	}
	return err
}

// check comes first in the transaction of a person's change, and may refuse it.
type check func(*registry.Tx) error

func unchecked(*registry.Tx) error { return nil }

func (d Driver) resume(
	ctx context.Context, id loop.ID, r loop.Resumption, asIs bool, first check,
) (l loop.Loop, err error) {
	if err := loop.CheckRuling(r.Ruling); err != nil {
		return l, err
	}
	// The loop goes on as this caller would run it, which may be what mends it.
	origin := proc.Here(d.Environ)
	if asIs {
		l, err = d.Registry.Loop(ctx, id)
		if err != nil {
			return l, err
		}
		l.Terms.Origin = origin
		accepted, err := d.repo(l).Accept(ctx)
		if err != nil {
			return l, err
		}
		r.AsIs = (*loop.Anchor)(&accepted)
	}
	parent, err := d.Jobs.CallersJob(ctx)
	if err != nil {
		return l, err
	}
	err = d.Registry.Update(ctx, func(tx *registry.Tx) error {
		l, err = tx.Loop(ctx, id)
		if err := cmp.Or(err, first(tx)); err != nil {
			return err
		}
		if len(r.Reviewers) > 0 {
			team, err := l.Team.WithReviewers(r.Reviewers)
			if err != nil {
				return err
			}
			r.Reviewers = team.Reviewers
		}
		if err := l.Resume(r); err != nil {
			return err
		}
		l.Parent, l.Terms.Origin = parent, origin
		if err := d.admit(ctx, tx, l); err != nil {
			return err
		}
		return tx.SaveLoop(ctx, &l)
	})
	if err != nil {
		return l, err
	}
	return l, d.withdraw(ctx, l)
}

// Cancel ends a loop and its open jobs. The creator's work and the frozen rounds stay.
func (d Driver) Cancel(ctx context.Context, id loop.ID) (loop.Loop, error) {
	return d.cancel(ctx, id, unchecked)
}

func (d Driver) cancel(ctx context.Context, id loop.ID, first check) (l loop.Loop, err error) {
	err = d.Registry.Update(ctx, func(tx *registry.Tx) error {
		l, err = tx.Loop(ctx, id)
		if err := cmp.Or(err, first(tx)); err != nil {
			return err
		}
		if err := l.Cancel("cancelled on request"); err != nil {
			return err
		}
		return tx.SaveLoop(ctx, &l)
	})
	if err != nil {
		return l, err
	}
	return l, d.withdraw(ctx, l)
}

// Diff writes the work of the last frozen round.
func (d Driver) Diff(ctx context.Context, l loop.Loop, w io.Writer) error {
	round, ok := l.Frozen()
	if !ok {
		return fmt.Errorf("%s has frozen no work yet", l.ID)
	}
	repo, err := d.history(ctx, l)
	if err != nil {
		return err
	}
	return repo.Diff(ctx, git.Hash(l.Base), git.Hash(round.Head), w)
}

// Land makes a branch of exactly the tree that passed. environ is the caller's whole one, which signing may need.
func (d Driver) Land(ctx context.Context, l loop.Loop, branch string, environ []string) (git.Snapshot, error) {
	if l.Status != loop.Passed {
		return git.Snapshot{}, fmt.Errorf("%s is %s, and only work that has passed is landed: "+
			"`mam loop diff %[1]s` shows it", l.ID, l.Status)
	}
	repo, err := d.history(ctx, l)
	if err != nil {
		return git.Snapshot{}, err
	}
	repo.Environ = environ
	round, _ := l.Frozen()
	landed := git.Snapshot{Commit: git.Hash(round.Head), Tree: git.Hash(round.Tree)}
	if home, err := git.Open(ctx, l.Filed(), environ); err == nil && home.Dir != repo.Dir {
		if err := repo.Share(ctx, landed.Tree, home); err != nil {
			return git.Snapshot{}, fmt.Errorf("copy the work's submodule commits to %s: %w", home.Dir, err)
		}
	}
	message := fmt.Sprintf("%s\n\nPassed review in round %d of %s.", l.Title, l.Round(), l.ID)
	landed.Commit, err = repo.Land(ctx, branch, landed, message)
	return landed, err
}

// history opens a repository that has the loop's commits, also when the creator's worktree is gone.
func (d Driver) history(ctx context.Context, l loop.Loop) (git.Repo, error) {
	if repo, err := git.Open(ctx, l.Checkout, d.Environ); err == nil && repo.Dir == l.Checkout {
		return repo, nil
	}
	return git.Open(ctx, git.Place{Workspace: l.Workspace}.Home(), d.Environ)
}

// Find returns the loop that a user names by its id or the end of it, or with no name the workspace's newest.
func (d Driver) Find(ctx context.Context, workspace, name string) (loop.Loop, error) {
	if name != "" {
		return d.Registry.LoopNamed(ctx, name)
	}
	loops, err := d.Registry.Loops(ctx, workspace)
	if err != nil {
		return loop.Loop{}, err
	}
	if len(loops) == 0 {
		return loop.Loop{}, errors.New("this workspace has no loop: start one with `mam loop --task \"...\"`")
	}
	return loops[len(loops)-1], nil
}

// Needed lists the jobs that a workspace's open loops still read.
func (d Driver) Needed(ctx context.Context, workspace string) ([]job.ID, error) {
	return d.Registry.JobsOfOpenLoops(ctx, workspace)
}
