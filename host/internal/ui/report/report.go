// Package report carries out `mam report`, for both mam and mam-report. It reads no settings and opens no
// registry, since it has to work inside an agent's sandbox. Every report pays for the initialisers of all that
// it imports.
package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/input"
)

// Options are a report as the agent typed it.
type Options struct {
	Mailbox, Event string
	Detail         string
	// File holds the result, or is "-" for Stdin.
	File  string
	Stdin io.Reader
}

// Receipt is a report that is on disk.
type Receipt struct {
	Event job.Event
	// Words tell the agent so.
	Words string
	// Notes are the person's that the agent has yet to see. Words has them too.
	Notes mailbox.Notes
}

// MayWait reports whether Run may wait, for the result to be written or for an answer.
func (o Options) MayWait() bool {
	_, asks := job.Event{Kind: job.Progress, Detail: o.Detail}.AsksForTime()
	return asks || o.File != ""
}

// Run puts the report in its mailbox.
func (o Options) Run(ctx context.Context) (Receipt, error) {
	report, err := o.compose(ctx)
	if err != nil {
		return Receipt{}, err
	}
	box, err := mailbox.OpenPath(mailbox.Locate(o.Mailbox))
	if err != nil {
		return Receipt{}, err
	}
	defer box.Close()
	var notes mailbox.Notes
	report.Show = func(unseen mailbox.Notes) { notes = unseen }
	e, err := box.Report(report)
	if err != nil {
		return Receipt{}, err
	}
	e.Data.Result = ""
	return Receipt{e, fmt.Sprintf("job %s: %s%s", e.JobID, outcome(ctx, box, e), notes), notes}, nil
}

func (o Options) compose(ctx context.Context) (mailbox.Report, error) {
	kind, err := job.ParseKind(o.Event)
	report := mailbox.Report{Kind: kind, Detail: o.Detail}
	if err != nil || o.File == "" {
		return report, err
	}
	if !kind.Ends() {
		return report, errors.New("--file goes with completed or error: use --detail for other events")
	}
	report.Result, err = input.File(ctx, o.Stdin, o.File, job.MaxResult)
	if err != nil {
		return report, fmt.Errorf("read the result: %w; nothing was reported, "+
			"so write that file or leave out --file, and report again", err)
	}
	return report, nil
}

func outcome(ctx context.Context, box *mailbox.Box, e job.Event) string {
	if _, asks := e.AsksForTime(); !asks {
		return fmt.Sprintf("%s is recorded", e.Kind)
	}
	card, answered := box.AwaitAnswer(ctx, e)
	if !answered {
		return "the request is recorded; the answer and the deadline will be in job.json in the mailbox"
	}
	return fmt.Sprintf("%s; %s are left", card.Answer, time.Until(card.Deadline).Round(time.Second))
}
