package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/input"
	"mam.local/mam/host/internal/ui/view"
)

type jobReplyOptions struct {
	answer, file string

	out   *printer
	stdin io.Reader
	jobs  *dispatch.Dispatcher
}

func jobReplyCommand(f *factory) *cobra.Command {
	o := jobReplyOptions{out: f.out, stdin: f.streams.In}
	cmd := &cobra.Command{
		Use:     "reply ID [TEXT]",
		Short:   "Answer a job's question",
		Example: "  mam job reply 0a1b2c3d \"use the staging database\"\n  mam job reply 0a1b2c3d --file answer.md",
		Args:    checked(cobra.MinimumNArgs(1)),

		ValidArgsFunction: at(0, f.completer(jobIDs(0))),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			o.answer = strings.Join(args[1:], " ")
			if (o.answer == "") == (o.file == "") {
				return usageError(cmd, errors.New("give the answer once: as TEXT, or with --file"))
			}
			return nil
		},
		RunE: f.onJob(rescuing, func(ctx context.Context, c *core.Core, j job.Job) error {
			o.jobs = c.Jobs
			return o.run(ctx, j)
		}),
	}
	cmd.Flags().StringVar(&o.file, "file", "", "read the answer from `FILE`, or with - from standard input")
	return cmd
}

func (o jobReplyOptions) run(ctx context.Context, j job.Job) (err error) {
	answer := []byte(o.answer)
	if o.file != "" {
		answer, err = input.File(ctx, o.stdin, o.file, job.MaxPrompt)
		if err != nil {
			return err
		}
	}
	j, err = o.jobs.Reply(ctx, j, answer)
	if err != nil {
		return err
	}
	o.out.say("The agent is told as soon as it is idle. Go on waiting with: mam job wait %s", j.ID)
	return o.out.print(view.OfJob(j), nil)
}
