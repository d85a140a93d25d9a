package dispatch

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
)

// Collect moves what is new in a job's mailbox into the registry. It serves an
// ended job too, whose refused reports belong in its log.
func (d *Dispatcher) Collect(ctx context.Context, j job.Job) (job.Job, error) {
	if j.Delivered.IsZero() || !j.HasMailbox() {
		return j, nil
	}
	mail, err := read(j)
	if err != nil || len(mail.Letters) == 0 && mail.Ending == nil && len(mail.Faults) == 0 {
		return d.noteFault(ctx, j, err)
	}
	return d.change(ctx, j, func(tx *registry.Tx, c *job.Change) error {
		for _, fault := range mail.Faults {
			c.Note(fault)
		}
		ending := mail.Ending
		hear := func(wanted func(mailbox.Letter) bool) {
			for _, letter := range mail.Letters {
				if letter.Number != c.Heard+1 || !wanted(letter) {
					continue
				}
				c.Heard++
				if letter.Fault != "" {
					c.Note(letter.Fault)
				} else {
					c.Hear(letter.Event)
				}
			}
		}
		if ending != nil && c.Open() && c.Stage() != job.Finishing {
			hear(func(letter mailbox.Letter) bool { return letter.Number < ending.Seq && !letter.Event.Data.Refused })
			children, err := tx.OpenChildren(ctx, c.ID)
			if err != nil {
				return err
			}
			c.Receipt(*ending)
			c.Conclude(ending.AsEnding(), len(children))
			if err := tx.SaveText(ctx, c.ID, registry.Result, []byte(ending.Data.Result)); err != nil {
				return err
			}
		}
		hear(func(mailbox.Letter) bool { return true })
		return nil
	})
}

func read(j job.Job) (mailbox.Mail, error) {
	box, err := mailbox.Open(j)
	if err != nil {
		return mailbox.Mail{}, err
	}
	defer box.Close()
	return box.Read(j.Heard, j.Stage() == job.Working)
}

// noteFault records that a running job's mailbox can no longer be read, or can be again.
func (d *Dispatcher) noteFault(ctx context.Context, j job.Job, cause error) (job.Job, error) {
	fault := ""
	if cause != nil {
		fault = text.Line(cause.Error(), 300)
	}
	return d.Revise(ctx, j, func(c *job.Change) {
		if c.Stage() != job.Working || c.MailboxFault == fault {
			return
		}
		c.MailboxFault = fault
		if fault != "" {
			c.Note("the mailbox cannot be read: " + fault)
		}
	})
}

// restore makes a running job's mailbox again after something, such as git clean, has removed it.
func (d *Dispatcher) restore(ctx context.Context, j job.Job) (job.Job, error) {
	box, err := mailbox.Open(j)
	if err == nil {
		return j, box.Close()
	}
	if !errors.Is(err, fs.ErrNotExist) || mailbox.Prepare(j.Folder) != nil {
		return j, nil
	}
	p, err := d.routes[j.Route].Presence(ctx, j)
	if err != nil {
		return j, err
	}
	// The new mailbox numbers its events from one, and that is recorded before any can be written.
	j, err = d.Revise(ctx, j, func(c *job.Change) {
		if c.Status == job.Running {
			c.Heard = 0
			c.Note("the mailbox was deleted, and has been made again")
		}
	})
	if err != nil || j.Status != job.Running {
		return j, err
	}
	return j, d.writeBrief(ctx, j, cmp.Or(p.Mam, d.mam))
}

func (d *Dispatcher) writeBrief(ctx context.Context, j job.Job, mam string) error {
	prompt, err := d.registry.Text(ctx, j.ID, registry.Prompt)
	if err != nil {
		return err
	}
	if _, err := os.Stat(mam); err != nil {
		// An upgrade has removed the mam that started the agent.
		mam = d.mam
	}
	if err := mailbox.Create(j, j.Brief(mam, prompt)); err != nil || j.Said.Count == 0 {
		return err
	}
	return d.publish(ctx, j)
}
