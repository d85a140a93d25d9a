package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
)

func jobCommand(f *factory) *cobra.Command {
	return family("job", "Submit, follow and cancel jobs",
		`  mam job submit --to creator-claude-01 --prompt "fix the flaky test" --wait`,
		jobSubmitCommand(f),
		jobWaitCommand(f),
		jobListCommand(f),
		jobShowCommand(f),
		jobLogsCommand(f),
		jobCancelCommand(f),
		jobExtendCommand(f),
		jobReplyCommand(f),
		jobSayCommand(f),
		jobVerifyCommand(f),
		jobPruneCommand(f),
	)
}

// onJob runs a command whose first argument is a job's id, after reading the job's mailbox.
func (f *factory) onJob(s stance, run func(context.Context, *core.Core, job.Job) error) runE {
	return f.connected(s, func(ctx context.Context, c *core.Core, args []string) error {
		id, err := job.ParseID(args[0])
		if err != nil {
			return err
		}
		j, err := c.Registry.Job(ctx, id)
		if err != nil {
			return err
		}
		collected, err := c.Jobs.Collect(ctx, j)
		if err != nil {
			f.out.warn("%v", err)
			return run(ctx, c, j)
		}
		return run(ctx, c, collected)
	})
}
