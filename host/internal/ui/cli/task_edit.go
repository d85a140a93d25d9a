package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskEditOptions struct {
	taskFlags
	title    string
	notAfter []string
	// given reports whether a flag was, since an empty value takes something away.
	given func(flag string) bool

	stdin io.Reader
	// inPane is why only held tasks can be edited, if so.
	inPane   error
	backlog  backlog.Backlog
	reporter taskReporter
}

func taskEditCommand(f *factory) *cobra.Command {
	o := taskEditOptions{stdin: f.streams.In}
	cmd := &cobra.Command{
		Use:   "edit ID...",
		Short: "Change what tasks ask for, what they come after, their priority or their agent",
		Long: "Change what tasks ask for, what they come after, their priority or their agent.\n" +
			"A task that is under way takes only a new priority: hold it first. " +
			"After any other change, one that has begun begins again.\n" +
			"An empty value takes away a goal, the criteria or the agent. " +
			"In a session's pane, only held tasks can be edited.",
		Example: "  mam task edit t3 --file goal.md\n  mam task edit t4 t5 --not-after t2 --priority 0",
	}
	o.given = cmd.Flags().Changed
	o.add(cmd, 0)
	cmd.Flags().StringVar(&o.title, "title", "", "the new title, as `TEXT`")
	cmd.Flags().StringSliceVar(&o.notAfter, "not-after", nil,
		"no longer wait for the task `ID`; may be repeated, or a list")
	changes := []string{"title", "goal", "file", "acceptance", "after", "not-after", "priority", "agent"}
	unmerged := func(t task.Task) bool { return t.Status != task.Merged && t.Status != task.Reverted }
	f.onTasks(cmd, ordinary, unmerged, func(ctx context.Context, c *core.Core, ids []task.ID) error {
		if !slices.ContainsFunc(changes, o.given) {
			return usageError(cmd, errors.New("say what to change, with --"+strings.Join(changes, ", --")))
		}
		if err := c.CheckAgentName(o.agent); err != nil {
			return err
		}
		o.inPane = c.RefuseInPane("task edit")
		o.backlog = c.Backlog
		o.reporter = f.taskReporter(c)
		return o.run(ctx, ids)
	})
	return cmd
}

func (o taskEditOptions) run(ctx context.Context, ids []task.ID) error {
	edit, err := o.edit(ctx)
	if err != nil {
		return err
	}
	apply := func(ctx context.Context, ids []task.ID) error {
		if err := o.check(ctx, ids, edit); err != nil {
			return err
		}
		return o.backlog.Edit(ctx, ids, edit)
	}
	return o.reporter.change(ctx, ids, apply, func(was, is task.Task) string {
		if was.Afresh == "" && is.Afresh != "" {
			return "is edited, so its next attempt begins from the branch's tip"
		}
		return "is edited"
	})
}

func (o taskEditOptions) edit(ctx context.Context) (backlog.Edit, error) {
	after, afterErr := task.ParseIDs(o.after)
	notAfter, notAfterErr := task.ParseIDs(o.notAfter)
	if err := cmp.Or(afterErr, notAfterErr); err != nil {
		return backlog.Edit{}, err
	}
	if i := slices.IndexFunc(after, func(id task.ID) bool { return slices.Contains(notAfter, id) }); i >= 0 {
		return backlog.Edit{}, fmt.Errorf("%s is in both --after and --not-after: give it once", after[i])
	}
	spec, err := o.readSpec(ctx, o.stdin)
	return backlog.Edit{
		Title:      ifGiven(o.given("title"), o.title),
		Goal:       ifGiven(o.given("goal") || o.file != "", spec.Goal),
		Acceptance: ifGiven(o.given("acceptance"), spec.Acceptance),
		Agent:      ifGiven(o.given("agent"), o.agent),
		Priority:   ifGiven(o.given("priority"), o.priority),
		After:      after,
		NotAfter:   notAfter,
	}, err
}

// ifGiven returns a value if it was given, and otherwise nil.
func ifGiven[T any](given bool, value T) *T {
	if !given {
		return nil
	}
	return &value
}

// check refuses an agent's edit of what the user has released, and a --not-after that would do nothing.
func (o taskEditOptions) check(ctx context.Context, ids []task.ID, edit backlog.Edit) error {
	var awaited []task.ID
	for _, id := range ids {
		t, err := o.reporter.registry.Task(ctx, o.reporter.workspace, id)
		if err != nil {
			return err
		}
		if o.inPane != nil && t.Status != task.Held {
			return fmt.Errorf("%s is not held, so %w", id, o.inPane)
		}
		awaited = append(awaited, t.After...)
	}
	for _, id := range edit.NotAfter {
		if !slices.Contains(awaited, id) {
			return fmt.Errorf("%s is not among the tasks that %s must come after: see `mam task show %s`",
				id, task.Join(ids, " or "), task.Join(ids, " "))
		}
	}
	return nil
}
