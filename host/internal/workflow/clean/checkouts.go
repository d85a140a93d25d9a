package clean

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

func (s *survey) surveyCheckout(ctx context.Context, name string) {
	path := filepath.Join(s.shelf, name)
	files, _ := measure(path)
	diff, _ := measure(filepath.Join(s.shelf, diffOf(name)))
	item := s.note(Checkout, path, files+diff, "")
	item.Named = s.named.some()
	if (fate{item}).spare(s.inspect(ctx, name)) == nil {
		s.checkouts = append(s.checkouts, doomed[string]{fate{item}, name})
	}
}

// diffOf names the file beside a checkout in which its reviewer is given the work.
func diffOf(checkout string) string { return loop.Copy{Rel: checkout}.DiffFile() }

func (s *survey) inspect(ctx context.Context, name string) error {
	switch {
	case s.noRepo != nil:
		return fmt.Errorf("%s%w", whyNoRepo, s.noRepo)
	// Even a short claim would get in the run's way.
	case s.runIsOpen():
		return errors.New(whyRunning)
	case len(s.steps) > 0:
		return stepsAreOpen(s.steps)
	}
	c, err := s.repo.Claim(ctx, s.shelf, name)
	if err != nil {
		return claimError(err)
	}
	defer c.Leave()
	return s.checkSpent(ctx, c, s.request)
}

func stepsAreOpen(steps []registry.Mirror) error {
	return fmt.Errorf("the worker %s has open steps", steps[0].Worker)
}

func claimError(err error) error {
	if errors.Is(err, git.ErrClaimed) {
		return errors.New("another mam command is using it")
	}
	return err
}

// checkSpent says why a claimed checkout stays. It reads all afresh, since only the claim keeps that true.
func (c Cleaner) checkSpent(ctx context.Context, checkout *git.Reusable, req Request) error {
	if err := cmp.Or(c.checkIdle(ctx, checkout.Path), checkout.CheckRemovable(ctx)); err != nil {
		return err
	}
	if checkout.SetUp() && c.Unallowed != nil {
		return fmt.Errorf("its teardown may be due, but %w", c.Unallowed)
	}
	if len(req.Names) > 0 {
		return nil
	}
	used, err := checkout.Used()
	if err != nil {
		return err
	}
	if !used.Before(req.Before) && !checkout.Vacant() {
		return errors.New(whyNew)
	}
	unsaved, err := checkout.Unsaved(ctx)
	if len(unsaved) > 0 {
		return fmt.Errorf("it may have the only copy of %s: `mam clean %s` removes it even so",
			text.Some(unsaved), filepath.Base(checkout.Path))
	}
	return err
}

// checkIdle fails if a run, a step, a task, a session or any process may be at work in a checkout.
func (c Cleaner) checkIdle(ctx context.Context, path string) error {
	board, stored, err := c.Backlog.Read(ctx)
	sessions, sessionsErr := c.Registry.UnfinishedSessions(ctx, c.Place.Workspace)
	steps, stepsErr := c.Registry.OpenStepsIn(ctx, c.Place.Workspace)
	processes, scanErr := proc.Scan()
	if err := cmp.Or(err, sessionsErr, stepsErr, scanErr); err != nil {
		return err
	}
	if len(steps) > 0 {
		return stepsAreOpen(steps)
	}
	inside := func(folder string) bool { return strings.HasPrefix(folder+"/", path+"/") }
	if stored.Run.Open(stored.Run.Owner.Life()) {
		return errors.New(whyRunning)
	}
	if seated := board.Seated(); len(seated) > 0 {
		return fmt.Errorf("%s has yet to give its checkouts back: `mam task run` has it do that", seated[0].ID)
	}
	if i := slices.IndexFunc(sessions, func(s session.Session) bool { return inside(s.Spec.Folder) }); i >= 0 {
		return fmt.Errorf("the session %s works in it: `mam stop %[1]s --forget` removes that", sessions[i].Name)
	}
	for _, p := range processes.All {
		if inside(p.Folder()) {
			return fmt.Errorf("a process (pid %d) is in it, such as a shell or an editor: leave it", p.PID)
		}
	}
	return nil
}

// removeCheckout deletes the lock last, by which the next clean finds what is left if this one is killed.
func (c Cleaner) removeCheckout(ctx context.Context, name string, req Request) error {
	plan, err := c.Settings(ctx)
	if err != nil {
		return err
	}
	checkout, recipe, err := c.Backlog.Borrow(ctx, plan, name)
	if err != nil {
		return claimError(err)
	}
	defer checkout.Leave()
	if err := c.checkSpent(ctx, checkout, req); err != nil {
		return err
	}
	if err := checkout.TearDown(ctx, recipe); err != nil {
		return fmt.Errorf("its teardown failed, and is not run again: %w", err)
	}
	if err := checkout.Remove(ctx); err != nil {
		return err
	}
	diff := file{plan.Shelf, diffOf(name)}
	if err := errors.Join(diff.remove(), c.Registry.RemoveCheckoutNumber(ctx, checkout.Path)); err != nil {
		return err
	}
	return checkout.Unshelve()
}
