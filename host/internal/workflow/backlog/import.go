package backlog

import (
	"cmp"
	"context"
	"slices"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
)

// Imported is what an import has done, or would do.
type Imported struct {
	// Board is the backlog as the import leaves it.
	Board   *task.Board
	Changes []task.Change
}

// Import adds a batch's new tasks and updates its old ones: all of that, or none.
func (b Backlog) Import(ctx context.Context, batch task.Batch, dryRun bool) (im Imported, err error) {
	err = b.Registry.Update(ctx, func(tx *registry.Tx) error {
		im, err = b.reconcile(ctx, tx, batch)
		if err != nil || dryRun {
			return err
		}
		for changes := range slices.Chunk(im.Changes, storedAtOnce) {
			if err := cmp.Or(context.Cause(ctx), b.store(ctx, tx, im.Board, changes)); err != nil {
				return err
			}
		}
		return nil
	})
	return im, err
}

func (b Backlog) reconcile(ctx context.Context, tx *registry.Tx, batch task.Batch) (im Imported, err error) {
	known, err := tx.Imports(ctx, b.Workspace)
	if err != nil {
		return im, err
	}
	last, err := tx.LastTask(ctx, b.Workspace)
	if err != nil {
		return im, err
	}
	im.Board, err = tx.Board(ctx, b.Workspace)
	if err != nil {
		return im, err
	}
	im.Changes, err = im.Board.Import(batch, known, last)
	return im, err
}

const storedAtOnce = 100

func (b Backlog) store(ctx context.Context, tx *registry.Tx, board *task.Board, changes []task.Change) error {
	var added []registry.Newcomer
	for _, c := range changes {
		if !c.Save && c.Imported == nil {
			continue
		}
		t, err := board.Get(c.ID)
		if t.Status == task.Ready {
			t.Status = task.Waiting
		}
		switch {
		case err != nil:
		case c.Effect == task.Added:
			added = append(added, registry.Newcomer{Task: t, Spec: c.Draft.Spec, Imported: *c.Imported})
		default:
			err = b.storeAgain(ctx, tx, t, c)
		}
		if err != nil {
			return err
		}
	}
	return tx.AddImports(ctx, b.Workspace, added)
}

func (b Backlog) storeAgain(ctx context.Context, tx *registry.Tx, t task.Task, c task.Change) (err error) {
	if c.Save {
		_, err = b.changeIn(ctx, tx, c.ID, func(_ *registry.Tx, stored *task.Task) error {
			*stored = t
			return respecify(ctx, tx, t, c)
		})
	}
	if err != nil || c.Imported == nil {
		return err
	}
	return tx.SaveImport(ctx, t, *c.Imported)
}

func respecify(ctx context.Context, tx *registry.Tx, t task.Task, c task.Change) error {
	if c.Goal == nil && c.Acceptance == nil {
		return nil
	}
	old, err := tx.TaskSpec(ctx, t.Workspace, t.ID)
	if err != nil {
		return err
	}
	spec := task.Spec{Goal: *cmp.Or(c.Goal, &old.Goal), Acceptance: *cmp.Or(c.Acceptance, &old.Acceptance)}
	if err := spec.Check(); err != nil {
		return c.Draft.Place.Errorf("%w", err)
	}
	return tx.SaveTaskSpec(ctx, t, spec)
}
