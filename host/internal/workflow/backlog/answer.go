package backlog

import (
	"context"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	needs "mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// Answer does what a person has chosen for a need of a task or of the run, unless that has closed.
func (b Backlog) Answer(ctx context.Context, r needs.Record, answer string) error {
	if r.Task == 0 {
		return b.answerRun(ctx, r, answer)
	}
	ruling := ""
	if r.TakesText {
		ruling = answer
	}
	if err := loop.CheckRuling(ruling); err != nil {
		return err
	}
	return b.steer(ctx, []task.ID{r.Task}, func(tx *registry.Tx, t *task.Task) error {
		if _, err := tx.TakeAnswer(ctx, r.ID, t.ID.Owner(), answer); err != nil {
			return err
		}
		switch {
		case r.TakesText:
		case answer == needs.Retry:
			return t.Retry()
		case answer == needs.Cancel:
			return t.Cancel("cancelled on request")
		case answer == sdk.Deny:
			return t.Cancel("its change to protected paths was denied")
		}
		if err := rule(ctx, tx, *t, ruling); err != nil {
			return err
		}
		return t.Release()
	})
}

func (b Backlog) answerRun(ctx context.Context, r needs.Record, answer string) error {
	return b.changeRun(ctx, func(tx *registry.Tx, run *task.Run) error {
		r, err := tx.TakeAnswer(ctx, r.ID, task.TheRun, answer)
		if err != nil {
			return err
		}
		needs.AnswerRun(run, r)
		// Whoever believes it mended has to be told if it comes back.
		r.Relapses = false
		return tx.SaveNeed(ctx, needs.OfRun(b.Workspace, *run).Source, r)
	})
}
