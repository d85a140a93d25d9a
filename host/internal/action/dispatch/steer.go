package dispatch

import (
	"context"
	"fmt"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
)

// Extend gives a job more time on a person's word.
func (d *Dispatcher) Extend(ctx context.Context, j job.Job, by time.Duration) (job.Job, error) {
	return d.change(ctx, j, func(_ *registry.Tx, c *job.Change) error { return c.Extend(by) })
}

// Reply answers a job's question. The supervisor points the agent at the answer once it is idle.
func (d *Dispatcher) Reply(ctx context.Context, j job.Job, answer []byte) (job.Job, error) {
	return d.reply(ctx, j, answer, func(*registry.Tx) error { return nil })
}

// Answer is [Dispatcher.Reply] to the very question that a need holds.
func (d *Dispatcher) Answer(ctx context.Context, question need.Record, answer string) error {
	j, err := d.registry.Job(ctx, question.Job)
	if err == nil {
		j, err = d.Collect(ctx, j)
	}
	if err == nil {
		_, err = d.reply(ctx, j, []byte(answer), func(tx *registry.Tx) error {
			_, err := tx.Need(ctx, question.ID)
			return err
		})
	}
	return err
}

// AnswerAfar sends an answer to the need of a step's agent on a worker, unless that has closed.
func (d *Dispatcher) AnswerAfar(ctx context.Context, r need.Record, answer string) error {
	_, err := d.registry.ChangeJob(ctx, r.Job, func(tx *registry.Tx, c *job.Change) error {
		_, err := tx.Need(ctx, r.ID)
		c.AnswerAfar(answer, r.Answered(answer))
		return err
	})
	return err
}

func (d *Dispatcher) reply(
	ctx context.Context, j job.Job, answer []byte, check func(*registry.Tx) error,
) (job.Job, error) {
	if err := job.CheckPrompt(answer); err != nil {
		return j, fmt.Errorf("the reply cannot be sent: %w", err)
	}
	j, err := d.change(ctx, j, func(tx *registry.Tx, c *job.Change) error {
		if err := check(tx); err != nil {
			return err
		}
		if err := c.Reply(text.Line(string(answer[:min(len(answer), job.MaxDetail)]), 1000)); err != nil {
			return err
		}
		return tx.SaveText(ctx, c.ID, registry.Reply, answer)
	})
	if err != nil || !j.HasMailbox() {
		return j, err
	}
	return j, d.leaveReply(ctx, j)
}

func (d *Dispatcher) leaveReply(ctx context.Context, j job.Job) error {
	answer, err := d.registry.Text(ctx, j.ID, registry.Reply)
	if err != nil {
		return err
	}
	box, err := mailbox.Open(j)
	if err != nil {
		return err
	}
	defer box.Close()
	return box.Leave(j.ReplyFile(), answer)
}
