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
	into, gate string

	out     *printer
	backlog backlog.Backlog
	settle  func(context.Context, task.Run) (task.Run, error)
}

func taskLandCommand(f *factory) *cobra.Command {
	o := taskLandOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "land",
		Short: "Fast-forward your branch to the merged tasks",
		Long: "Fast-forward your branch to the merged tasks. Your uncommitted and ignored files are spared.\n" +
			"If your branch has moved, it is first merged with them, through the gate. " +
			"Exit 7 means that a task has to do that.",
		Example: "  mam task land",
		Args:    noArgs,
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
			if err := c.RefuseInPane("mam task land"); err != nil {
				return err
			}
			o.backlog = c.Backlog
			o.settle = c.SettleLanding
			return o.run(ctx)
		}),
	}
	cmd.Flags().StringVar(&o.into, "into", "", "land the `BRANCH` that a run has merged into (default: the last run's)")
	cmd.Flags().StringVar(&o.gate, "validate", "",
		"the gate for a branch that has moved, as a shell `COMMAND` (default: the last run's)")
	return cmd
}

func (o taskLandOptions) run(ctx context.Context) error {
	landing, err := o.backlog.Land(ctx, backlog.LandRequest{
		Into: o.into, Gate: strings.TrimSpace(o.gate), Settle: o.settle, Say: o.out.say,
	})
	if err != nil {
		return err
	}
	if landing.From == landing.To {
		o.out.say("Nothing to land: %s has all that is on %s.", landing.Base, landing.Into)
	} else {
		o.out.say("Landed %s on %s, from %.12s.", count(len(landing.Tasks), "task"), landing.Base, landing.From)
	}
	return o.out.print(struct {
		Branch string    `json:"branch"`
		From   git.Hash  `json:"from"`
		Commit git.Hash  `json:"commit"`
		Tasks  []task.ID `json:"tasks"`
	}{landing.Base, landing.From, landing.To, append([]task.ID{}, landing.Tasks...)}, line(landing.To))
}
