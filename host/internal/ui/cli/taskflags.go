package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/input"
)

// taskFlags describe a task, to add and to edit.
type taskFlags struct {
	spec     task.Spec
	file     string
	after    []string
	priority task.Priority
	agent    string
}

func (f *taskFlags) add(cmd *cobra.Command, priority task.Priority) {
	flags := cmd.Flags()
	flags.StringVar(&f.spec.Goal, "goal", "", "what the title leaves unsaid, as `TEXT`")
	flags.StringVar(&f.file, "file", "", "read the goal from `FILE`, or with - from standard input")
	flags.StringVar(&f.spec.Acceptance, "acceptance", "", "how to tell that it is done, as `TEXT`")
	flags.StringSliceVar(&f.after, "after", nil, "start only once the task `ID` is merged; may be repeated, or a list")
	f.priority = priority
	flags.Var((*priorityFlag)(&f.priority), "priority", "of the tasks that are ready, the lowest `N` goes first")
	flags.StringVar(&f.agent, "agent", "", "have the agent `NAME` create it, whichever the run prefers")
	cmd.MarkFlagsMutuallyExclusive("goal", "file")
}

// readSpec returns the spec, with the file's text as its goal if there is a file.
func (f *taskFlags) readSpec(ctx context.Context, stdin io.Reader) (task.Spec, error) {
	if f.file == "" {
		return f.spec, nil
	}
	goal, err := input.File(ctx, stdin, f.file, task.MaxSpec)
	if err != nil {
		return task.Spec{}, fmt.Errorf("read the goal: %w", err)
	}
	if strings.TrimSpace(string(goal)) == "" {
		return task.Spec{}, fmt.Errorf("--file %s gave no text: write the goal there, or leave the flag out", f.file)
	}
	return task.Spec{Goal: string(goal), Acceptance: f.spec.Acceptance}, nil
}

type priorityFlag task.Priority

func (p *priorityFlag) Type() string   { return "N" }
func (p *priorityFlag) String() string { return strconv.Itoa(int(*p)) }

func (p *priorityFlag) Set(s string) error {
	n, err := strconv.ParseUint(s, 10, 16)
	if err != nil {
		return errors.New("give a whole number from 0, the most urgent, to 65535")
	}
	*p = priorityFlag(n)
	return nil
}

type tokensFlag int64

func (t *tokensFlag) Type() string   { return "N" }
func (t *tokensFlag) String() string { return strconv.FormatInt(int64(*t), 10) }

func (t *tokensFlag) Set(s string) error {
	n, err := config.ParseTokens(s)
	*t = tokensFlag(n)
	return err
}
