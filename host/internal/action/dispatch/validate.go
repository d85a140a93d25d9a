package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
)

// Validate runs a job's check if that is due and no live process is at it, and ends the job with the outcome.
func (d *Dispatcher) Validate(ctx context.Context, j job.Job) (job.Job, error) {
	self, err := proc.Self()
	if err != nil {
		return j, err
	}
	last, claimed := j.Finish, false
	other := last.Checker.Life()
	j, err = d.Revise(ctx, j, func(c *job.Change) {
		claimed = c.Finish.Checker == last.Checker && c.ClaimCheck(self, other)
	})
	if err != nil || !claimed && j.Open() {
		return j, err
	}
	last.Command.EndCommand()
	if !claimed {
		if j.Label == job.ValidationFailed {
			d.keep(ctx, j.ID, d.routes[j.Route].Evidence(ctx, j, job.ValidationFailed))
		}
		return j, nil
	}
	attempt := j.Finish.Attempts
	output, failure := d.check(ctx, j, j.Terms.Validate, func(command proc.ID) {
		if _, err := d.Revise(ctx, j, func(c *job.Change) { c.Finish.Command = command }); err != nil {
			d.log.Warn("record a validation's process", "job", j.ID, "error", err)
		}
	})
	if ctx.Err() != nil {
		return j, nil
	}
	if errors.Is(failure, proc.ErrCutShort) {
		return d.Revise(ctx, j, func(c *job.Change) { c.ReleaseCheck(attempt) })
	}
	if failure != nil {
		d.keep(ctx, j.ID, d.routes[j.Route].Evidence(ctx, j, job.ValidationFailed))
	}
	return d.change(ctx, j, func(tx *registry.Tx, c *job.Change) error {
		c.Checked(attempt, failure)
		return tx.SaveText(ctx, c.ID, registry.Validation, []byte(output))
	})
}

// Verify runs a check on a job now and logs the outcome. It changes no ending. failure is nil for a pass.
func (d *Dispatcher) Verify(ctx context.Context, j job.Job, check job.Check) (output string, failure, err error) {
	output, failure = d.check(ctx, j, check, nil)
	if ctx.Err() != nil {
		return "", nil, context.Cause(ctx)
	}
	note := "verified on request: " + text.Line(check.Command, 200) + " passed"
	if failure != nil {
		note = "verified on request: " + failure.Error()
	}
	_, err = d.Revise(ctx, j, func(c *job.Change) { c.Note(note) })
	return output, failure, err
}

func (d *Dispatcher) check(ctx context.Context, j job.Job, check job.Check, started func(proc.ID)) (string, error) {
	result, err := d.registry.Text(ctx, j.ID, registry.Result)
	if err != nil {
		return "", err
	}
	return RunCheck(ctx, check, d.environ, result, []string{"MAM_JOB_ID=" + string(j.ID)}, started)
}

// RunCheck runs a validation, and returns the end of what it printed. The error is nil for a pass.
func RunCheck(
	ctx context.Context, check job.Check, environ []string, stdin []byte, variables []string, started func(proc.ID),
) (string, error) {
	output, err := proc.Command{
		Argv: proc.Shell(check.Command), Folder: check.Folder, Stdin: stdin, Timeout: check.Timeout, Started: started,
		Environ:    slices.Concat(check.Origin.Environ(environ), []string{"PATH=" + check.Path}, variables),
		Conditions: check.Origin.Conditions,
	}.Run(ctx)
	if err != nil {
		err = fmt.Errorf("%s failed: %w", text.Line(check.Command, 200), err)
	}
	return text.Clean(string(output)), err
}
