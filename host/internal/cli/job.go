package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/dispatch"
	"mam.local/mam/host/internal/job"
	"mam.local/mam/host/internal/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/view"
)

func (a *app) jobCommand() *cobra.Command {
	return family("job", "Submit, follow and cancel jobs",
		`  mam job submit --to creator-claude-01 --prompt "fix the flaky test" --wait`,
		a.submitCommand(), a.waitCommand(), a.listCommand(), a.showCommand(), a.logsCommand(), a.cancelCommand())
}

// onJob runs a command whose first argument is a job's id, after reading the job's mailbox.
func (a *app) onJob(run func(context.Context, job.Job) error) func(*cobra.Command, []string) error {
	return a.connected(func(ctx context.Context, args []string) error {
		id, err := job.ParseID(args[0])
		if err != nil {
			return err
		}
		j, err := a.Registry.Job(ctx, id)
		if err != nil {
			return err
		}
		if collected, err := a.Jobs.Collect(ctx, j); err != nil {
			a.warn("%v", err)
		} else {
			j = collected
		}
		return run(ctx, j)
	})
}

func (a *app) submitCommand() *cobra.Command {
	var task jobFlags
	var to string
	var wait bool
	cmd := &cobra.Command{
		Use:   "submit --to NAME (--prompt TEXT | --prompt-file FILE)",
		Short: "Queue a job for a session, and print its id",
		Example: `  mam job submit --to creator-claude-01 --prompt "fix the flaky test" --wait
  mam job submit --to creator-claude-01 --prompt-file task.md --timeout 15m`,
		Args: checked(cobra.NoArgs),
	}
	task.add(cmd)
	cmd.Flags().StringVar(&to, "to", "", "the session's `NAME`")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait, print the result instead, and exit with the job's code")
	cmd.RunE = a.connected(func(ctx context.Context, _ []string) error {
		if to == "" {
			return usageError(cmd, errors.New("name a session with --to; `mam status` lists them"))
		}
		prompt, err := task.readPrompt(ctx)
		if err != nil {
			return err
		}
		j, err := a.Jobs.Submit(ctx, dispatch.Request{Workspace: a.Place.Workspace, To: session.Name(to), Prompt: prompt, Terms: a.Terms(task.terms)})
		if err != nil {
			return err
		}
		if wait {
			return a.waitAndPrint(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}})
		}
		a.say("Queued for %s. Get the result with: mam job wait %s", j.To, j.ID)
		return a.print(view.OfJob(j), line(j.ID))
	})
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     "cancel ID",
		Short:   "End a job, and interrupt its agent",
		Example: `  mam job cancel 0a1b2c3d --reason "wrong branch"`,
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onJob(func(ctx context.Context, j job.Job) error {
			j, err := a.Jobs.Cancel(ctx, j.ID, reason)
			if err != nil {
				return err
			}
			if err := a.print(view.OfJob(j), nil); err != nil {
				return err
			}
			if j.Status != job.Cancelled {
				return fmt.Errorf("job %s had already ended (%s), and stays so", j.ID, ending(j))
			}
			a.say("Job %s is cancelled.", j.ID)
			return nil
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "cancelled on request", "why, as `TEXT` for the job's log")
	return cmd
}
