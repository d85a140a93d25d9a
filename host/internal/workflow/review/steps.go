package review

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// collect finishes the first step whose job has ended, and reports whether there was one.
func (d Driver) collect(ctx context.Context, site Site, l *loop.Loop) (bool, error) {
	for i, s := range l.Steps {
		if s.Done || s.Job == "" {
			continue
		}
		j, err := d.Registry.Job(ctx, s.Job)
		if err != nil {
			return false, err
		}
		if j.Open() {
			continue
		}
		outcome, err := d.outcome(ctx, site, *l, s, j)
		if err == nil {
			l.Finish(i, outcome)
		}
		return true, err
	}
	return false, nil
}

func (d Driver) outcome(ctx context.Context, site Site, l loop.Loop, s loop.Step, j job.Job) (loop.Outcome, error) {
	if j.Status != job.Completed {
		ending := j.Status.With(j.Label) + ": " + j.Detail
		return loop.Outcome{Failure: text.Line(ending, longestFailure), Withdrawn: j.By == job.ByCancel}, nil
	}
	report, err := d.Report(ctx, s)
	if err != nil {
		return loop.Outcome{}, err
	}
	if err := file(l, s, report); err != nil {
		return loop.Outcome{}, fmt.Errorf("file the report of job %s: %w", j.ID, err)
	}
	if !s.Kind.Judges() {
		return loop.Outcome{Report: report}, nil
	}
	changed, err := site.Changed(ctx, l, s)
	switch {
	case ctx.Err() != nil:
		return loop.Outcome{}, context.Cause(ctx)
	case err != nil:
		return void("its checkout cannot be compared with the work: " + err.Error()), nil
	case len(changed) > 0:
		return void("it changed " + strings.Join(changed, ", ")), nil
	}
	return loop.Outcome{Report: report}, nil
}

const longestFailure = 300

func void(why string) loop.Outcome {
	return loop.Outcome{Failure: text.Line("its verdict is void, since "+why, longestFailure)}
}

// Report returns the result of a step's job, or its detail if the agent put all that it had to say there.
func (d Driver) Report(ctx context.Context, s loop.Step) (string, error) {
	j, err := d.Registry.Job(ctx, s.Job)
	if err != nil {
		return "", err
	}
	result, err := d.Registry.Text(ctx, j.ID, registry.Result)
	return cmp.Or(string(result), j.Detail), err
}

// file keeps a step's report for the person, where `git add` does not take it.
func file(l loop.Loop, s loop.Step, report string) error {
	if err := inFolder(l.Filed(), loop.Reports, mailbox.HideFromGit); err != nil {
		return err
	}
	return inFolder(l.Filed(), path.Dir(s.Report()), func(dir *nofollow.Dir) error {
		return dir.Replace(path.Base(s.Report()), []byte(report))
	})
}

// inFolder makes a folder below another, through no link, and acts in it.
func inFolder(top, rel string, act func(*nofollow.Dir) error) error {
	root, err := nofollow.Open(top)
	if err != nil {
		return err
	}
	defer root.Close()
	dir, err := root.Make(rel)
	if err != nil {
		return err
	}
	defer dir.Close()
	return act(dir)
}

// register prepares the steps that have no job, and registers their jobs in one transaction with the loop.
func (d Driver) register(ctx context.Context, site Site, l *loop.Loop) error {
	var due []int
	for i, s := range l.Steps {
		if !s.Done && s.Job == "" {
			due = append(due, i)
		}
	}
	if len(due) == 0 {
		return nil
	}
	requests := make([]dispatch.Request, len(due))
	for n, i := range due {
		var err error
		requests[n], err = d.prepare(ctx, site, l, i)
		if err != nil {
			return fmt.Errorf("the %s by %s cannot begin: %w", l.Steps[i].Kind, l.Steps[i].To, err)
		}
	}
	// Should the transaction fail, the caller's loop must not name jobs that do not exist.
	registered := *l
	registered.Steps = slices.Clone(l.Steps)
	err := d.Registry.Update(ctx, func(tx *registry.Tx) error {
		for n, i := range due {
			j, err := d.Jobs.Register(ctx, tx, requests[n])
			if err != nil {
				return err
			}
			registered.Steps[i].Job = j.ID
		}
		return tx.SaveLoop(ctx, &registered)
	})
	if err == nil {
		*l = registered
	}
	return err
}

func (d Driver) prepare(ctx context.Context, site Site, l *loop.Loop, i int) (dispatch.Request, error) {
	req, err := site.Ready(ctx, l, i)
	if err != nil {
		return dispatch.Request{}, err
	}
	s := l.Steps[i]
	material, err := d.gather(ctx, *l, s)
	if err != nil {
		return dispatch.Request{}, err
	}
	req.Prompt = bytes.ToValidUTF8(bytes.ReplaceAll(l.Prompt(s, material), []byte{0}, nil), nil)
	req.Workspace, req.Title, req.Terms = l.Workspace, l.TitleOf(s), l.Terms
	req.Parent, req.Owner = l.Parent, l.ID.Owner()
	return req, nil
}

func (d Driver) gather(ctx context.Context, l loop.Loop, s loop.Step) (m loop.Material, err error) {
	m.Task, err = d.Registry.LoopTask(ctx, l.ID)
	if err == nil {
		m.Notes, err = d.Registry.LoopNotes(ctx, l)
	}
	if err == nil && s.Kind.Judges() {
		m.Diff, err = d.leaveDiff(ctx, l, s)
	}
	if err != nil {
		return m, err
	}
	m.Reports = map[job.ID]string{}
	for _, cited := range l.Cites(s) {
		m.Reports[cited.Job], err = d.Report(ctx, cited)
		// The brief names the filed report of a job that has been pruned.
		if err != nil && !errors.Is(err, registry.ErrNotFound) {
			return m, err
		}
	}
	return m, nil
}

// withdraw cancels the jobs that a loop has dropped.
func (d Driver) withdraw(ctx context.Context, l loop.Loop) error {
	reason := "another reviewer has taken over"
	if l.Status == loop.Cancelled {
		reason = "its loop was cancelled"
	}
	for _, id := range l.Dropped {
		if _, err := d.Jobs.Cancel(ctx, id, reason); err != nil && !errors.Is(err, registry.ErrNotFound) {
			return err
		}
	}
	return nil
}
