package registry

import (
	"context"
	"fmt"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

const isNote = "body ->> 'event' = '" + string(job.Noted) + "'"

// Notes lists what the person has said to a job, in order.
func (v View) Notes(ctx context.Context, id job.ID) ([]string, error) {
	return column[string](ctx, v, "SELECT body ->> 'detail' FROM events WHERE job = ? AND "+isNote+" ORDER BY seq", id)
}

// keeperOfNotes is a loop's task if it has one, since that outlasts its loops.
func keeperOfNotes(l loop.Loop) job.Owner {
	if l.Task != "" {
		return job.Owner{Kind: job.OfTask, ID: l.Task}
	}
	return l.ID.Owner()
}

// LoopNotes lists what the person has said to any step of a loop, or of its task, in order.
func (v View) LoopNotes(ctx context.Context, l loop.Loop) ([]string, error) {
	const query = "SELECT body ->> 'detail' FROM owned_events WHERE workspace = ? AND kind = ? AND owner = ? AND "
	owner := keeperOfNotes(l)
	return column[string](ctx, v, query+isNote+" ORDER BY n", l.Workspace, owner.Kind, owner.ID)
}

// KeepNote adds one to [View.LoopNotes].
func (tx *Tx) KeepNote(ctx context.Context, id loop.ID, note string) error {
	l, err := tx.Loop(ctx, id)
	if err != nil {
		return err
	}
	earlier, err := tx.LoopNotes(ctx, l)
	switch {
	case err != nil:
	case len(earlier) >= job.MaxNotes:
		err = fmt.Errorf("%s has had its limit of %d notes", keeperOfNotes(l).ID, job.MaxNotes)
	default:
		_, err = tx.logOwned(ctx, l.Workspace, keeperOfNotes(l), job.Noted, note, task.Mark{})
	}
	return err
}
