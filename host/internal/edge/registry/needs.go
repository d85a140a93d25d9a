package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
)

// ErrClosed refuses an answer that comes too late.
var ErrClosed = errors.New("has been answered, or needs no answer any more")

const selectNeeds = "SELECT json_set(body, '$.need_id', 'n' || n) FROM needs WHERE "

// Needs lists a workspace's open needs, oldest first.
func (v View) Needs(ctx context.Context, workspace string) ([]need.Record, error) {
	stored, err := bodies[need.Record](ctx, v, selectNeeds+"? IN (workspace, '') ORDER BY n", workspace)
	return slices.DeleteFunc(stored, func(r need.Record) bool { return !r.Open() }), err
}

// Need finds an open need. Read in the transaction that acts on its answer, it refuses one that is stale.
func (v View) Need(ctx context.Context, id need.ID) (need.Record, error) {
	found, err := bodies[need.Record](ctx, v, selectNeeds+"n = ?", id)
	if err == nil && len(found) > 0 && found[0].Open() {
		return found[0], nil
	}
	given, countErr := column[int](ctx, v, "SELECT 1 FROM sqlite_sequence WHERE name = 'needs' AND seq >= ?", id)
	if err := errors.Join(err, countErr); err != nil || len(given) == 0 {
		return only[need.Record](nil, err, "need "+id.String(), "`mam answer` lists them")
	}
	return need.Record{}, fmt.Errorf("%s %w, so nothing was done: `mam answer` lists what waits now", id, ErrClosed)
}

// TakeAnswer reads a need as [View.Need] does, and logs its answer with an owner.
func (tx *Tx) TakeAnswer(ctx context.Context, id need.ID, owner job.Owner, answer string) (need.Record, error) {
	r, err := tx.Need(ctx, id)
	if err == nil {
		_, err = tx.Note(ctx, r.Workspace, owner, r.Answered(answer))
	}
	return r, err
}

// WorkspacesInUse lists those that have a session, a backlog or a need.
func (v View) WorkspacesInUse(ctx context.Context) ([]string, error) {
	return column[string](ctx, v,
		"SELECT workspace FROM sessions UNION SELECT workspace FROM backlogs UNION SELECT workspace FROM needs")
}

// NeedsOf lists what is stored for the source of a set.
func (v View) NeedsOf(ctx context.Context, set need.Set) ([]need.Record, error) {
	return bodies[need.Record](ctx, v, selectNeeds+"workspace = ? AND source = ? ORDER BY n", set.Workspace, set.Source)
}

// KeepNeeds makes a set the needs of its source. Saving a session, job, loop, task or backlog does that for its own.
func (tx *Tx) KeepNeeds(ctx context.Context, set need.Set) error {
	stored, err := tx.NeedsOf(ctx, set)
	if err != nil {
		return err
	}
	save, drop := set.Reconcile(stored, tx.now().Wall)
	for _, id := range drop {
		if _, err := tx.exec(ctx, "DELETE FROM needs WHERE n = ?", id); err != nil {
			return err
		}
	}
	for _, r := range save {
		if err := tx.SaveNeed(ctx, set.Source, r); err != nil {
			return err
		}
	}
	return nil
}

// SaveNeed stores a need that was read in this transaction, or a new one.
func (tx *Tx) SaveNeed(ctx context.Context, source need.Source, r need.Record) error {
	body, err := encode(r)
	if err == nil {
		const save = "INSERT OR REPLACE INTO needs (n, workspace, source, body) VALUES (nullif(?, 0), ?, ?, ?)"
		_, err = tx.exec(ctx, save, r.ID, r.Workspace, source, body)
	}
	return err
}

// Tell has the person told of those needs of a set of which they have not been. notice words that for each.
func (tx *Tx) Tell(ctx context.Context, set need.Set, notice func(need.Record) (job.Notice, error)) error {
	if len(set.Records) == 0 {
		return nil
	}
	stored, err := tx.NeedsOf(ctx, set)
	for _, r := range stored {
		if r.Told || !r.Open() {
			continue
		}
		r.Told = true
		n, err := notice(r)
		if err != nil {
			return err
		}
		err = errors.Join(tx.SaveNeed(ctx, set.Source, r), tx.AddNotice(ctx, need.Notice{Notice: n, Need: r}))
		if err != nil {
			return err
		}
	}
	return err
}

// keepNeedsOfJob also queues the change's notices. The event that tells of a need goes with that need, and so once.
func (tx *Tx) keepNeedsOfJob(ctx context.Context, c job.Change) error {
	set := need.OfJob(c.Job)
	if err := tx.KeepNeeds(ctx, set); err != nil {
		return err
	}
	if c.Appeal.Seq != 0 && c.Blocked() && c.Appeal.Kind != job.Question {
		s, err := tx.Session(ctx, c.Session)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
		set = need.OfSession(s)
	}
	for _, e := range c.Notices {
		if c.OfTask && e.Seq != c.Urgent.Seq || e.Seq == c.Appeal.Seq && len(set.Records) > 0 {
			continue
		}
		if _, err := tx.exec(ctx, "INSERT INTO notices (job, seq) VALUES (?, ?)", c.ID, e.Seq); err != nil {
			return err
		}
		tx.rings[Work] = true
	}
	if c.Appeal.Seq == 0 {
		return nil
	}
	return tx.Tell(ctx, set, func(need.Record) (job.Notice, error) { return c.Notice(c.Appeal), nil })
}

func (v View) needsOfTask(ctx context.Context, t task.Task) (need.Set, error) {
	var rounds loop.Loop
	var err error
	if t.Status == task.Paused && t.Loop != "" {
		rounds, err = v.Loop(ctx, t.Loop)
	}
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return need.OfTask(t, rounds), err
}

// keepNeedsOfBacklog keeps a task's or a run's, and tells the person of new ones on the run's terms.
func (tx *Tx) keepNeedsOfBacklog(ctx context.Context, set need.Set, title string) error {
	if err := tx.KeepNeeds(ctx, set); err != nil {
		return err
	}
	return tx.Tell(ctx, set, func(r need.Record) (job.Notice, error) {
		b, err := tx.Backlog(ctx, set.Workspace)
		e := job.Aside(job.Progress, fmt.Sprintf("%s needs you: %s", r.Name(), r.Detail), tx.now().Wall)
		return b.Run.Plan.Terms.Notice(e, set.Workspace, title), err
	})
}

// raiseNeeds gives their needs to all things that were stored with none, or under another workspace.
// The person is not told of those again.
func (tx *Tx) raiseNeeds(ctx context.Context) error {
	sessions, sessionsErr := tx.UnfinishedSessions(ctx, Everywhere)
	jobs, jobsErr := tx.Jobs(ctx, Everywhere, 0)
	const stuck = " WHERE body ->> 'status' IN ('paused', 'failed')"
	loops, loopsErr := bodies[loop.Loop](ctx, tx.View, "SELECT body FROM loops"+stuck)
	tasks, tasksErr := bodies[task.Task](ctx, tx.View, "SELECT body FROM tasks"+stuck)
	workspaces, err := tx.WorkspacesInUse(ctx)
	errs := []error{sessionsErr, jobsErr, loopsErr, tasksErr, err}
	raise := func(set need.Set, err error) {
		for i := range set.Records {
			set.Records[i].Told = true
		}
		errs = append(errs, err, tx.KeepNeeds(ctx, set))
	}
	for _, s := range sessions {
		raise(need.OfSession(s), nil)
	}
	for _, j := range jobs {
		raise(need.OfJob(j), nil)
	}
	for _, l := range loops {
		raise(need.OfLoop(l), nil)
	}
	for _, t := range tasks {
		raise(tx.needsOfTask(ctx, t))
	}
	for _, workspace := range workspaces {
		b, err := tx.Backlog(ctx, workspace)
		raise(need.OfRun(workspace, b.Run), err)
	}
	return errors.Join(errs...)
}
