package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskLandOptions struct {
	into, gate, branch string

	out     *printer
	backlog backlog.Backlog
	settle  func(context.Context, task.Run) (task.Run, error)
}

func taskLandCommand(f *factory) *cobra.Command {
	o := taskLandOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "land [ID...]",
		Short: "Fast-forward your branch to the merged tasks",
		Long: "Fast-forward your branch to the merged tasks. Your uncommitted and ignored files are spared.\n" +
			"If your branch has moved, it is first merged with them, through the gate. " +
			"Exit 7 means that a task has to do that.",
		Example:           "  mam task land",
		ValidArgsFunction: f.taskCompleter(task.Task.Unlanded),
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			if err := c.RefuseInPane("mam task land"); err != nil {
				return err
			}
			o.backlog = c.Backlog
			o.settle = c.SettleLanding
			ids, err := task.ParseIDs(args)
			if err != nil {
				return err
			}
			return o.run(ctx, ids)
		}),
	}
	cmd.Flags().StringVar(&o.into, "into", "", "land the `BRANCH` that a run has merged into (default: the last run's)")
	cmd.Flags().StringVar(&o.gate, "validate", "",
		"the gate for a branch that has moved, as a shell `COMMAND` (default: the last run's)")
	cmd.Flags().StringVar(&o.branch, "branch", "", "leave the result on this `BRANCH`, and your own as it is")
	return cmd
}

func (o taskLandOptions) run(ctx context.Context, ids []task.ID) error {
	landing, err := o.backlog.Land(ctx, backlog.LandRequest{
		Into: o.into, Tasks: ids, Branch: o.branch, Gate: strings.TrimSpace(o.gate), Settle: o.settle, Say: o.out.say,
	})
	if err != nil {
		return err
	}
	if landing.From == landing.To {
		o.out.say("Nothing to land: %s has all that is on %s.", landing.Base, landing.Into)
	} else {
		o.out.say("Landed %s on %s, from %.12s.", count(len(landing.Tasks), "task"), landing.Branch, landing.From)
	}
	return o.out.print(struct {
		Branch   string    `json:"branch"`
		From     git.Hash  `json:"from"`
		Commit   git.Hash  `json:"commit"`
		Tasks    []task.ID `json:"tasks"`
		Reverted []task.ID `json:"reverted"`
	}{landing.Branch, landing.From, landing.To, append([]task.ID{}, landing.Tasks...),
		append([]task.ID{}, landing.Reverted...)}, line(landing.To))
}
