package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

func (a *app) jobCommand() *cobra.Command {
	return family("job", "Submit, follow and cancel jobs",
		`  mam job submit --to creator-claude-01 --prompt "fix the flaky test" --wait`,
		a.submitCommand(), a.waitCommand(), a.listCommand(), a.showCommand(), a.logsCommand(),
		a.cancelCommand(), a.extendCommand(), a.replyCommand(), a.verifyCommand(), a.pruneCommand())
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
		Args: noArgs,
	}
	task.add(cmd)
	cmd.Flags().StringVar(&to, "to", "",
		"the session's `NAME`, remote:NAME for a worker, or human for a job that you do yourself")
	acceptOldRecipient(cmd, &to)
	cmd.Flags().BoolVar(&wait, "wait", false, "wait, print the result instead, and exit with the job's code")
	cmd.RunE = a.connected(func(ctx context.Context, _ []string) error {
		if to == "" {
			return usageError(cmd, errors.New("name a session with --to; `mam status` lists them"))
		}
		prompt, err := task.readPrompt(ctx)
		if err != nil {
			return err
		}
		req := a.Request(session.Name(to), prompt, task.terms)
		if task.dryRun {
			j, err := a.Jobs.Draft(ctx, req)
			if err != nil {
				return err
			}
			return a.printDraft(j)
		}
		j, err := a.Jobs.Submit(ctx, req)
		if err != nil {
			return err
		}
		if j.Route.Traits().ByHand {
			a.say("When it is done: mam report %s completed --detail \"...\"", text.Quote(j.Mailbox()))
		}
		if wait {
			return a.waitAndPrint(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}})
		}
		a.say("Queued for %s. Get the result with: mam job wait %s", j.To, j.ID)
		return a.print(view.OfJob(j), line(j.ID))
	})
	return cmd
}

func (a *app) printDraft(j job.Job) error {
	a.say("This is a dry run: nothing was registered.")
	return a.print(view.OfJob(j), func(w io.Writer) { showJob(w, j, view.Dossier{}) })
}
