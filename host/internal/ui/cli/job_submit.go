package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

// requester makes this caller's request for a job, with the limits that it did not ask for filled in.
type requester func(to session.Name, prompt []byte, asked job.Terms) dispatch.Request

type jobSubmitOptions struct {
	task jobFlags
	to   string
	wait bool

	out      *printer
	stdin    io.Reader
	jobs     *dispatch.Dispatcher
	request  requester
	follower jobFollower
}

func jobSubmitCommand(f *factory) *cobra.Command {
	o := jobSubmitOptions{out: f.out, stdin: f.streams.In}
	cmd := &cobra.Command{
		Use:   "submit --to NAME (--prompt TEXT | --prompt-file FILE)",
		Short: "Queue a job for a session, and print its id",
		Example: `  mam job submit --to creator-claude-01 --prompt "fix the flaky test" --wait
  mam job submit --to creator-claude-01 --prompt-file task.md --timeout 15m`,
		Args: noArgs,
	}
	o.task.add(cmd)
	cmd.Flags().StringVar(&o.to, "to", "",
		"the session's `NAME`, remote:NAME for a worker, or human for a job that you do yourself")
	cmd.Flags().BoolVar(&o.wait, "wait", false, "wait, print the result instead, and exit with the job's code")
	acceptOldRecipient(cmd, &o.to)
	cmd.RunE = f.connected(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
		if o.to == "" {
			return usageError(cmd, errors.New("name a session with --to; `mam status` lists them"))
		}
		o.jobs = c.Jobs
		o.request = c.Request
		o.follower = f.jobFollower(c)
		return o.run(ctx)
	})
	return cmd
}

func (o jobSubmitOptions) run(ctx context.Context) error {
	prompt, err := o.task.readPrompt(ctx, o.stdin)
	if err != nil {
		return err
	}
	req := o.request(session.Name(o.to), prompt, o.task.terms)
	if o.task.dryRun {
		j, err := o.jobs.Draft(ctx, req)
		if err != nil {
			return err
		}
		return printDraft(o.out, j)
	}
	j, err := o.jobs.Submit(ctx, req)
	if err != nil {
		return err
	}
	if j.Route.Traits().ByHand {
		o.out.say("When it is done: mam report %s completed --detail \"...\"", text.Quote(j.Mailbox()))
	}
	if o.wait {
		return o.follower.follow(ctx, supervisor.Wait{Jobs: []job.ID{j.ID}})
	}
	o.out.say("Queued for %s. Get the result with: mam job wait %s", j.To, j.ID)
	return o.out.print(view.OfJob(j), line(j.ID))
}

func printDraft(out *printer, j job.Job) error {
	out.say("This is a dry run: nothing was registered.")
	return out.print(view.OfJob(j), func(w io.Writer) { showJob(w, j, view.Dossier{}) })
}
