package clean

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// ErrIncomplete follows a removal that has spared some of its plan's items. Each of those says why.
var ErrIncomplete = errors.New("not all of it could be removed: mend what is named above, and run this again")

// Remove carries out a fresh plan. With any other error than [ErrIncomplete], it has removed nothing.
func (c Cleaner) Remove(ctx context.Context, p *Plan) error {
	workspace := c.Place.Workspace
	if err := c.Registry.RemoveTasks(ctx, workspace, p.tasks); err != nil {
		return err
	}
	// A purge reads the jobs, and an adapter may look for the folder in which its conversation began.
	err := errors.Join(
		p.removeRefs(ctx),
		each(ctx, p.files, file.remove),
		each(ctx, p.sessions, func(s spentSession) error { return c.removeSession(ctx, s) }),
		c.removeJobs(ctx, p.jobs),
		c.removeLoops(ctx, p.loops),
		each(ctx, p.checkouts, func(name string) error { return c.removeCheckout(ctx, name, p.request) }))
	if p.events != nil {
		err = errors.Join(err, p.events.spare(c.Registry.RemoveRunEvents(ctx, workspace, p.request.Before)))
	}
	if err != nil {
		return ErrIncomplete
	}
	return nil
}

// each goes on past a failure, and returns the last.
func each[T any](ctx context.Context, all []doomed[T], remove func(T) error) (failure error) {
	for _, d := range all {
		err := context.Cause(ctx)
		if err == nil {
			err = remove(d.it)
		}
		if d.spare(err) != nil {
			failure = err
		}
	}
	return failure
}

func (p *Plan) removeRefs(ctx context.Context) error {
	var refs []git.Ref
	var items fate
	for _, ref := range p.refs {
		refs, items = append(refs, ref.it), append(items, ref.fate...)
	}
	return items.spare(p.repo.DeleteRefs(ctx, refs))
}

func (c Cleaner) removeJobs(ctx context.Context, all []doomed[job.Job]) error {
	if len(all) == 0 {
		return nil
	}
	jobs := make([]job.Job, len(all))
	for i, d := range all {
		jobs[i] = d.it
	}
	removed, err := c.Jobs.Prune(ctx, jobs)
	slices.Sort(removed)
	for _, d := range all {
		if _, gone := slices.BinarySearch(removed, d.it.ID); !gone {
			err = d.spare(cmp.Or(err, context.Cause(ctx)))
		}
	}
	return err
}

func (c Cleaner) removeLoops(ctx context.Context, all map[loop.ID]*loopItems) error {
	var ids []loop.ID
	var rows fate
	for id, l := range all {
		switch {
		case !l.row.Goes():
		case slices.ContainsFunc(l.parts, func(item *Item) bool { return !item.Goes() }):
			l.row.Why = "a part of it could not be removed"
		default:
			ids, rows = append(ids, id), append(rows, l.row)
		}
	}
	return rows.spare(c.Registry.RemoveLoops(ctx, c.Place.Workspace, ids))
}
