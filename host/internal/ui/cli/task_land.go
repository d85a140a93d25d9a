package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

const taskLandHelp = `Fast-forward your branch to the merged tasks. Your uncommitted and ignored files are spared.
If your branch has moved, it is first merged with them, through the gate. Exit 7 means that a task has to do that.

With ids, only those tasks are landed, with what they come after, once that very tree has passed the gate.
--pr pushes the result and opens a pull request with gh, or updates the one that it has opened. Nothing else pushes.`

type taskLandOptions struct {
	into, gate, branch string
	pull, tick         bool

	out     *printer
	streams Streams
	folder  string
	backlog backlog.Backlog
	settle  func(context.Context, task.Run) (task.Run, error)
}

func taskLandCommand(f *factory) *cobra.Command {
	o := taskLandOptions{out: f.out, streams: f.streams}
	cmd := &cobra.Command{
		Use:   "land [ID...]",
		Short: "Bring the merged tasks to your branch, to another, or to a pull request",
		Long:  taskLandHelp,
		Example: `  mam task land
  mam task land t2 t5 --branch parser
  mam task land --pr`,
		Args: checked(func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("branch") && o.branch == "" {
				return errors.New("--branch is empty: name one, or leave it out to land on your own")
			}
			if o.tick && (o.pull || o.branch != "") {
				return errors.New("--tick is for work that your own branch has: once it has, run `mam task tick`")
			}
			return nil
		}),
		ValidArgsFunction: f.taskCompleter(task.Task.Unlanded),
		RunE: f.onLandable("task land", func(ctx context.Context, c *core.Core, ids []task.ID) error {
			o.folder = c.Place.Checkout()
			o.backlog = c.Backlog
			o.settle = c.SettleLanding
			return o.run(ctx, ids)
		}),
	}
	cmd.Flags().StringVar(&o.into, "into", "", "land the `BRANCH` that a run has merged into (default: the last run's)")
	cmd.Flags().StringVar(&o.gate, "validate", "",
		"the gate for some tasks alone, or for a branch that has moved, as a shell `COMMAND` (default: the last run's)")
	cmd.Flags().StringVar(&o.branch, "branch", "", "leave the result on this `BRANCH`, and your own as it is")
	cmd.Flags().BoolVar(&o.pull, "pr", false, "push the result, and open or update a pull request")
	cmd.Flags().BoolVar(&o.tick, "tick", false, "tick the tasks' boxes and close their beads, without asking")
	return cmd
}

// onLandable runs a command that is the user's alone, on the tasks that are named, if any are.
func (f *factory) onLandable(
	name string, run func(context.Context, *core.Core, []task.ID) error,
) func(*cobra.Command, []string) error {
	return f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
		if err := c.RefuseInPane(name); err != nil {
			return err
		}
		ids, err := task.ParseIDs(args)
		if err != nil {
			return err
		}
		return run(ctx, c, ids)
	})
}

func (o taskLandOptions) run(ctx context.Context, ids []task.ID) error {
	req := backlog.LandRequest{
		Into: o.into, Gate: strings.TrimSpace(o.gate), Tasks: ids, Branch: o.branch, Settle: o.settle, Say: o.out.say,
	}
	if o.pull {
		req.Pull = &backlog.PullRequest{Attended: o.streams.canAsk(), Body: view.PullRequestBody}
	}
	landing, err := o.backlog.Land(ctx, req)
	if err != nil {
		return err
	}
	o.out.say("%s", landing)
	err = o.out.print(struct {
		Branch   string    `json:"branch"`
		From     git.Hash  `json:"from"`
		Commit   git.Hash  `json:"commit"`
		Tasks    []task.ID `json:"tasks"`
		Reverted []task.ID `json:"reverted"`
		Request  string    `json:"pull_request,omitempty"`
	}{
		landing.Branch, landing.From, landing.To, append([]task.ID{}, landing.Tasks...),
		append([]task.ID{}, landing.Reverted...), landing.Request,
	}, line(landing.To))
	if err == nil && landing.Branch == landing.Base {
		// The landing stands, whatever becomes of this.
		if err := o.offerToTick(ctx, landing); err != nil {
			o.out.warn("%v", err)
		}
	}
	return err
}

func (o taskLandOptions) offerToTick(ctx context.Context, landing backlog.Landing) error {
	untold, err := o.backlog.Untold(ctx, o.folder, nil)
	if err != nil {
		return err
	}
	for _, unfound := range untold.Unfound {
		if slices.ContainsFunc(unfound.Tasks, func(id task.ID) bool { return slices.Contains(landing.Tasks, id) }) {
			o.out.warn("%v", unfound)
		}
	}
	switch asks := !o.tick && o.streams.canAsk() && !o.out.json; {
	case untold.Empty():
		return nil
	case !o.tick && (!asks || !confirm(ctx, o.streams, fmt.Sprintf("Also %s?", untold), false)):
		o.out.say("To %s: mam task tick", untold)
		return nil
	}
	return tick(ctx, o.out, o.backlog, untold)
}
