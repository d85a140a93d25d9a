package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

type taskAddOptions struct {
	taskFlags
	hold bool

	out   *printer
	stdin io.Reader
	// inPane is set where the caller may be an agent, which only proposes.
	inPane   bool
	backlog  backlog.Backlog
	reporter taskReporter
}

func taskAddCommand(f *factory) *cobra.Command {
	o := taskAddOptions{out: f.out, stdin: f.streams.In}
	cmd := &cobra.Command{
		Use:   "add TITLE",
		Short: "Add a task to the backlog, and print its id",
		Long: "Add a task to the backlog, and print its id. An open run takes it up.\n" +
			"The title becomes the subject of the task's commit. If it has several lines, the rest begin the goal.\n" +
			"In a session's pane the task is held, for the user to release.",
		Example: `  mam task add "make the parser accept tabs" --acceptance "a test covers a tab in each position"
  mam task add "document the new syntax" --after t1,t2 --file notes.md`,
		Args: checked(func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give the task one title, in quotes")
			}
			return nil
		}),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: f.connected(ordinary, func(ctx context.Context, c *core.Core, args []string) error {
			if err := c.CheckAgentName(o.agent); err != nil {
				return err
			}
			o.inPane = c.RefuseInPane("task add") != nil
			o.backlog = c.Backlog
			o.reporter = f.taskReporter(c)
			return o.run(ctx, args[0])
		}),
	}
	o.add(cmd, task.DefaultPriority)
	cmd.Flags().BoolVar(&o.hold, "hold", false, "keep it from starting until it is released")
	return cmd
}

func (o taskAddOptions) run(ctx context.Context, words string) error {
	after, err := task.ParseIDs(o.after)
	if err != nil {
		return err
	}
	spec, err := o.readSpec(ctx, o.stdin)
	if err != nil {
		return err
	}
	title, rest, _ := strings.Cut(strings.TrimSpace(words), "\n")
	if rest != "" {
		spec.Goal = strings.Trim(rest+"\n\n"+spec.Goal, "\r\n")
	}
	t := task.Task{Title: title, After: after, Priority: o.priority, Agent: o.agent}
	add, done := o.backlog.Add, "is added"
	switch {
	case o.inPane:
		add, done = o.backlog.Propose, "is added, and held: in a session's pane a task is proposed, for the user"
	case o.hold:
		t.Status, done = task.Held, "is added, and held"
	}
	t, err = add(ctx, t, spec)
	if err != nil {
		return err
	}
	board, err := o.reporter.registry.Board(ctx, t.Workspace)
	if err != nil {
		return err
	}
	t, err = board.Get(t.ID)
	if err != nil {
		return err
	}
	if err := o.out.print(view.OfTask(board, t), line(t.ID.String())); err != nil {
		return err
	}
	o.reporter.tell(board, t, done)
	return o.reporter.advise(ctx, board, []task.Task{t})
}
