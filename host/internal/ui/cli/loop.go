package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/input"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
)

func names(words []string) []session.Name {
	return view.All(words, func(word string) session.Name { return session.Name(word) })
}

func (a *app) loopCommand() *cobra.Command {
	var req review.Request
	var choice team.Choice
	var task, taskFile, validate string
	var reviewers []string
	var budget durationFlag
	var detach bool
	cmd := &cobra.Command{
		Use:   "loop --task TEXT",
		Short: "Have a creator do a task and reviewers check it, round after round, until all pass",
		Long: "Have a creator do a task and reviewers check it, round after round, until all pass.\n" +
			"The loop goes on if this command ends. Exit 6 means that the rounds were spent, " +
			"and 7 that it waits for you.",
		Example: `  mam loop --task "make the parser accept tabs" --validate "go test ./..."
  mam loop --task-file task.md --plan --all-reviewer --max-loop 5 --detach`,
		Args: noArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&task, "task", "", "the task, as `TEXT`")
	flags.StringVar(&taskFile, "task-file", "", "read the task from `FILE`, or with - from standard input")
	flags.StringVar((*string)(&choice.Creator), "target-agent", "",
		"the creator's `NAME` (default: the session with that role)")
	flags.StringSliceVar(&reviewers, "reviewer", nil,
		"a reviewer's `NAME`; may be repeated (default: the first session with that role)")
	flags.BoolVar(&choice.AllReviewers, "all-reviewer", false, "every running session with the role reviewer")
	flags.StringVar((*string)(&choice.Planner), "planner", "",
		"the `NAME` of the planner, who also rules on disputes (default: the session with that role)")
	flags.BoolVar(&req.Plan, "plan", false, "begin with a plan")
	flags.IntVar(&req.PlanTalk, "plan-talk", 0, "let the creator challenge the plan up to `N` times")
	flags.IntVar(&req.MaxRounds, "max-loop", loop.DefaultRounds, "give up after `N` rounds")
	flags.Var(&budget, "job-timeout", "each step's budget (default: the job_timeout setting, 1h)")
	flags.StringVar(&validate, "validate", "",
		"a shell `COMMAND` that must succeed in the creator's folder before each review")
	flags.StringVar(&req.Base, "base", "", "review all the changes since the work left `REV` (default HEAD)")
	flags.BoolVar(&detach, "detach", false, "print the loop's id, and do not wait")
	cmd.MarkFlagsMutuallyExclusive("task", "task-file")
	cmd.RunE = a.connected(func(ctx context.Context, _ []string) (err error) {
		req.Task = []byte(task)
		switch {
		case task == "" && taskFile == "":
			return usageError(cmd, errors.New("there is no task: give one with --task or --task-file"))
		case req.MaxRounds < 1 || req.PlanTalk < 0:
			return usageError(cmd, errors.New("--max-loop is at least 1, and --plan-talk at least 0"))
		case taskFile != "":
			req.Task, err = input.File(ctx, os.Stdin, taskFile, loop.MaxTask)
			if err != nil {
				return fmt.Errorf("read the task: %w", err)
			}
		}
		choice.Reviewers = names(reviewers)
		req.Terms, req.Gate = a.Terms(job.Terms{Budget: time.Duration(budget)}), a.Check(validate)
		l, warnings, err := a.StartLoop(ctx, choice, req)
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			a.warn("%s", warning)
		}
		return a.goOn(ctx, l, detach)
	})
	cmd.AddCommand(a.loopListCommand(), a.loopShowCommand(), a.loopWaitCommand(), a.loopDiffCommand(),
		a.loopLandCommand(), a.loopResumeCommand(), a.loopCancelCommand())
	return cmd
}

func (a *app) goOn(ctx context.Context, l loop.Loop, detach bool) error {
	if !detach {
		return a.followLoop(ctx, l, 0)
	}
	a.say("The loop is running. Follow it with: mam loop wait %s", l.ID)
	return a.print(view.OfLoop(l), line(l.ID))
}

// onLoop returns a command about one loop, by default this workspace's newest.
func (a *app) onLoop(use, short, example string, run func(context.Context, loop.Loop) error) *cobra.Command {
	return &cobra.Command{
		Use: use + " [ID]", Short: short,
		Long:    short + ".\nThe end of an ID is enough. Without one, it is this workspace's newest loop.",
		Example: "  mam loop " + use + example, Args: checked(cobra.MaximumNArgs(1)),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			l, err := a.Loops.Find(ctx, a.Place.Workspace, strings.Join(args, ""))
			if err != nil {
				return err
			}
			return run(ctx, l)
		}),
	}
}

func (a *app) loopListCommand() *cobra.Command {
	var scope scopeFlag
	cmd := &cobra.Command{
		Use: "list", Short: "List the loops, oldest first", Example: "  mam loop list", Args: noArgs,
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			loops, err := a.Registry.Loops(ctx, scope.workspace(a))
			if err != nil {
				return err
			}
			return a.print(view.All(loops, view.OfLoop), func(w io.Writer) {
				rows := [][]string{{"LOOP", "STATUS", "ROUND", "CREATOR", "TASK", "WORKSPACE"}}
				for _, l := range loops {
					rows = append(rows, []string{
						string(l.ID), string(l.Status), fmt.Sprintf("%d/%d", l.Round(), l.MaxRounds),
						string(l.Team.Creator), text.Line(l.Title, 40), l.Workspace,
					})
				}
				table(w, dropLastColumn(rows, !scope.all))
			})
		}),
	}
	scope.add(cmd)
	return cmd
}

func (a *app) loopShowCommand() *cobra.Command {
	return a.onLoop("show", "Show a loop's rounds, verdicts and reports",
		"", func(ctx context.Context, l loop.Loop) error {
			return a.printLoop(ctx, l, true)
		})
}

func (a *app) loopWaitCommand() *cobra.Command {
	var limit durationFlag
	cmd := a.onLoop("wait", "Follow a loop until it ends or pauses, and exit with its code",
		" --for 10m", func(ctx context.Context, l loop.Loop) error {
			return a.followLoop(ctx, l, time.Duration(limit))
		})
	cmd.Flags().Var(&limit, "for", "give up after this long with exit 7; the loop goes on")
	return cmd
}

func (a *app) loopDiffCommand() *cobra.Command {
	return a.onLoop("diff", "Print the work of a loop's last frozen round",
		" | less", func(ctx context.Context, l loop.Loop) error {
			if !a.json && !term.IsTerminal(1) {
				// A patch has to stay byte for byte.
				return a.Loops.Diff(ctx, l, a.stdout)
			}
			var diff strings.Builder
			if err := a.Loops.Diff(ctx, l, &diff); err != nil {
				return err
			}
			return a.print(struct {
				LoopID loop.ID `json:"loop_id"`
				Diff   string  `json:"diff"`
			}{l.ID, diff.String()}, line(diff.String()))
		})
}

func (a *app) loopLandCommand() *cobra.Command {
	var branch string
	cmd := a.onLoop("land", "Make a branch of exactly the tree that passed",
		" --branch parser-tabs", func(ctx context.Context, l loop.Loop) error {
			if branch == "" {
				return errors.New("name the new branch with --branch")
			}
			landed, err := a.Loops.Land(ctx, l, branch, a.environ)
			if err != nil {
				return err
			}
			a.say("The branch %s has the work that passed. Your checkout and index are as they were.", branch)
			return a.print(struct {
				LoopID loop.ID `json:"loop_id"`
				Branch string  `json:"branch"`
				Commit string  `json:"commit"`
				Tree   string  `json:"tree"`
			}{l.ID, branch, string(landed.Commit), string(landed.Tree)}, line(landed.Commit))
		})
	cmd.Flags().StringVar(&branch, "branch", "", "the new branch's `NAME`")
	return cmd
}

func (a *app) loopResumeCommand() *cobra.Command {
	var r loop.Resumption
	var reviewers []string
	var detach, asIs bool
	cmd := a.onLoop("resume", "Go on with a loop that has paused or spent its rounds",
		" --max-loop 5", func(ctx context.Context, l loop.Loop) error {
			r.Reviewers = names(reviewers)
			l, err := a.Loops.Resume(ctx, l.ID, r, asIs)
			if err != nil {
				return err
			}
			return a.goOn(ctx, l, detach)
		})
	cmd.Flags().StringSliceVar(&reviewers, "reviewer", nil,
		"the reviewers' `NAME`s from now on; verdicts given for the present tree are kept")
	cmd.Flags().IntVar(&r.MaxRounds, "max-loop", 0, "allow `N` rounds in all")
	cmd.Flags().StringVar(&r.Ruling, "ruling", "", "your ruling on a dispute, as `TEXT`")
	cmd.Flags().BoolVar(&asIs, "as-is", false,
		"freeze the creator's checkout as it stands, in spite of the doubt on which the loop has paused")
	cmd.Flags().BoolVar(&detach, "detach", false, "do not wait")
	return cmd
}

func (a *app) loopCancelCommand() *cobra.Command {
	return a.onLoop("cancel", "End a loop and its open jobs; the work stays",
		"", func(ctx context.Context, l loop.Loop) error {
			l, err := a.Loops.Cancel(ctx, l.ID)
			if err != nil {
				return err
			}
			a.say("%s is cancelled. The creator's work is still in %s.", l.ID, l.Checkout)
			return a.print(view.OfLoop(l), nil)
		})
}
