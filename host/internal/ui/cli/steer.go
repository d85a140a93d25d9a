package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/input"
	"mam.local/mam/host/internal/ui/view"
)

func (a *app) cancelCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use:     "cancel ID",
		Short:   "End a job and its children, and interrupt their agents",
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
				return fmt.Errorf("job %s had already ended (%s), and stays so", j.ID, view.Ending(j))
			}
			a.say("Job %s is cancelled.", j.ID)
			return nil
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "cancelled on request", "why, as `TEXT` for the job's log")
	return cmd
}

func (a *app) extendCommand() *cobra.Command {
	var by durationFlag
	cmd := &cobra.Command{
		Use:     "extend ID [DURATION]",
		Short:   "Give a job more time, by default its budget again",
		Example: "  mam job extend 0a1b2c3d 30m",
		Args:    checked(cobra.RangeArgs(1, 2)),
		PreRunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 2 {
				return by.Set(args[1])
			}
			return nil
		},
		RunE: a.onJob(func(ctx context.Context, j job.Job) error {
			j, err := a.Jobs.Extend(ctx, j, cmp.Or(time.Duration(by), j.Terms.Budget))
			if err != nil {
				return err
			}
			a.say("Job %s now has %s in all.", j.ID, j.Allowance())
			return a.print(view.OfJob(j), nil)
		}),
	}
	cmd.Flags().Var(&by, "by", "the same as DURATION")
	return cmd
}

func (a *app) replyCommand() *cobra.Command {
	var answer, file string
	cmd := &cobra.Command{
		Use:     "reply ID [TEXT]",
		Short:   "Answer a job's question",
		Example: "  mam job reply 0a1b2c3d \"use the staging database\"\n  mam job reply 0a1b2c3d --file answer.md",
		Args:    checked(cobra.MinimumNArgs(1)),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			answer = strings.Join(args[1:], " ")
			if (answer == "") == (file == "") {
				return usageError(cmd, errors.New("give the answer once: as TEXT, or with --file"))
			}
			return nil
		},
		RunE: a.onJob(func(ctx context.Context, j job.Job) (err error) {
			content := []byte(answer)
			if file != "" {
				content, err = input.File(ctx, os.Stdin, file, job.MaxPrompt)
				if err != nil {
					return err
				}
			}
			j, err = a.Jobs.Reply(ctx, j, content)
			if err != nil {
				return err
			}
			a.say("The agent is told as soon as it is idle. Go on waiting with: mam job wait %s", j.ID)
			return a.print(view.OfJob(j), nil)
		}),
	}
	cmd.Flags().StringVar(&file, "file", "", "read the answer from `FILE`, or with - from standard input")
	return cmd
}

func (a *app) verifyCommand() *cobra.Command {
	var command string
	cmd := &cobra.Command{
		Use:     "verify ID",
		Short:   "Run a job's validation now; this changes no ending",
		Example: "  mam job verify 0a1b2c3d\n  mam job verify 0a1b2c3d --validate \"go test ./...\"",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.onJob(func(ctx context.Context, j job.Job) error {
			check := cmp.Or(a.Check(command), j.Terms.Validate)
			if check.Command == "" {
				return fmt.Errorf("job %s was submitted with no validation: name one with --validate", j.ID)
			}
			output, failure, err := a.Jobs.Verify(ctx, j, check)
			if err != nil {
				return err
			}
			err = a.print(struct {
				view.Job
				Passed bool   `json:"passed"`
				Output string `json:"output"`
			}{view.OfJob(j), failure == nil, output}, func(w io.Writer) { fmt.Fprint(w, output) })
			if failure == nil {
				a.say("The validation passes.")
			}
			return errors.Join(failure, err)
		}),
	}
	cmd.Flags().StringVar(&command, "validate", "",
		"run this shell `COMMAND`, in this folder, in place of the job's own")
	return cmd
}

func (a *app) pruneCommand() *cobra.Command {
	var consent consentFlag
	var all, dryRun bool
	age := durationFlag(30 * 24 * time.Hour)
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Remove this workspace's old jobs, with their prompts, results and mailboxes",
		Example: "  mam job prune --older-than 7d --dry-run",
		Args:    noArgs,
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			if all {
				age = 0
			}
			jobs, err := a.Prunable(ctx, time.Now().Add(-time.Duration(age)))
			if err != nil {
				return err
			}
			ids := view.All(jobs, func(j job.Job) job.ID { return j.ID })
			if dryRun || len(jobs) == 0 {
				a.say("%s can be removed.", count(len(jobs), "job"))
			} else {
				if err := consent.ask(ctx, a, fmt.Sprintf("Remove %s for good?",
					count(len(jobs), "ended job"))); err != nil {
					return err
				}
				ids, err = a.Jobs.Prune(ctx, jobs)
				a.say("Removed %s.", count(len(ids), "job"))
			}
			return errors.Join(err, a.print(struct {
				DryRun  bool     `json:"dry_run"`
				Removed []job.ID `json:"removed"`
			}{dryRun, ids}, func(w io.Writer) {
				if dryRun && len(jobs) > 0 {
					jobTable(w, view.Flat(jobs), false)
				}
			}))
		}),
	}
	cmd.Flags().Var(&age, "older-than", "how long ago a job must have ended")
	cmd.Flags().BoolVar(&all, "all", false, "every ended job, however new")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list the jobs, and remove nothing")
	cmd.MarkFlagsMutuallyExclusive("all", "older-than")
	consent.add(cmd)
	return cmd
}
