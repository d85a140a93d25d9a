package cli

import (
	"context"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/supervisor"
)

type jobWaitOptions struct {
	wait supervisor.Wait

	follower jobFollower
}

func jobWaitCommand(f *factory) *cobra.Command {
	var o jobWaitOptions
	cmd := &cobra.Command{
		Use:   "wait ID...",
		Short: "Wait for jobs, print their results, and exit with their code",
		Long: "Wait for jobs, print their results, and exit with the code of the first that did not complete.\n" +
			"Ending the wait cancels nothing.",
		Example: "  mam job wait 0a1b2c3d\n  mam job wait 0a1b2c3d 4e5f6a7b --any --for 90",
		Args:    checked(cobra.MinimumNArgs(1)),

		ValidArgsFunction: f.completer(jobIDs(recentJobs)),
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, args []string) error {
			o.follower = f.jobFollower(c)
			return o.run(ctx, args)
		}),
	}
	cmd.Flags().BoolVar(&o.wait.Any, "any", false, "return when the first of them ends")
	cmd.Flags().Var((*durationFlag)(&o.wait.For), "for", "give up after this long with exit 7; the jobs go on")
	return cmd
}

func (o jobWaitOptions) run(ctx context.Context, args []string) error {
	for _, arg := range args {
		id, err := job.ParseID(arg)
		if err != nil {
			return err
		}
		o.wait.Jobs = append(o.wait.Jobs, id)
	}
	return o.follower.follow(ctx, o.wait)
}
