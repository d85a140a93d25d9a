package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
)

type jobVerifyOptions struct {
	command string

	out  *printer
	jobs *dispatch.Dispatcher
	// check is the command as this caller would run it, if one was given.
	check job.Check
}

func jobVerifyCommand(f *factory) *cobra.Command {
	o := jobVerifyOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "verify ID",
		Short:   "Run a job's validation now; this changes no ending",
		Example: "  mam job verify 0a1b2c3d\n  mam job verify 0a1b2c3d --validate \"go test ./...\"",
		Args:    checked(cobra.ExactArgs(1)),

		ValidArgsFunction: f.completer(jobIDs(recentJobs)),
		RunE: f.onJob(ordinary, func(ctx context.Context, c *core.Core, j job.Job) error {
			o.jobs = c.Jobs
			o.check = c.Check(o.command)
			return o.run(ctx, j)
		}),
	}
	cmd.Flags().StringVar(&o.command, "validate", "",
		"run this shell `COMMAND`, in this folder, in place of the job's own")
	return cmd
}

func (o jobVerifyOptions) run(ctx context.Context, j job.Job) error {
	check := cmp.Or(o.check, j.Terms.Validate)
	if check.Command == "" {
		return fmt.Errorf("job %s was submitted with no validation: name one with --validate", j.ID)
	}
	output, failure, err := o.jobs.Verify(ctx, j, check)
	if err != nil {
		return err
	}
	err = o.out.print(struct {
		view.Job
		Passed bool   `json:"passed"`
		Output string `json:"output"`
	}{view.OfJob(j), failure == nil, output}, func(w io.Writer) { fmt.Fprint(w, output) })
	if failure == nil {
		o.out.say("The validation passes.")
	}
	return errors.Join(failure, err)
}
