package cli

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
)

// completeFlags teaches the shell what flags name. With two exceptions, a flag means the same on every command.
func completeFlags(f *factory, cmd *cobra.Command) {
	sessions := f.completer(sessionNames)
	completions := map[string]cobra.CompletionFunc{
		"to":           sessions,
		"target-agent": sessions,
		"reviewer":     sessions,
		"planner":      sessions,
		"session":      sessions,
		"agent":        f.completer(agentNames),
		"permissions":  words(permissionLevels...),
		"role":         words("creator", "reviewer", "planner"),
		"after":        f.taskCompleter(func(t task.Task) bool { return t.Status != task.Merged }),
		"not-after":    f.taskCompleter(func(t task.Task) bool { return t.Status != task.Merged }),
	}
	switch path := cmd.CommandPath(); {
	case strings.HasPrefix(path, "mam task "):
		completions["reviewer"] = completions["agent"]
	case path == "mam log":
		completions["task"] = f.taskCompleter(anyTask)
	}
	for flag, complete := range completions {
		if cmd.Flags().Lookup(flag) != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails only for a flag that has one
		}
	}
	for _, sub := range cmd.Commands() {
		completeFlags(f, sub)
	}
}

func words(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// at completes one argument, and leaves the others to the shell.
func at(position int, complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) != position {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return complete(cmd, args, typed)
	}
}

// completer offers nothing where anything fails: a shell has no place for an error.
func (f *factory) completer(list func(context.Context, *core.Core) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		place, err := git.Locate(f.folder)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		c, err := f.open(place, io.Discard)
		if err == nil {
			err = f.connect(c, cmd.Context())
		}
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		offered := slices.DeleteFunc(list(cmd.Context(), c), func(word string) bool {
			return !strings.HasPrefix(word, typed)
		})
		return offered, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func sessionNames(ctx context.Context, c *core.Core) []string {
	all, _ := c.Registry.SessionNames(ctx, c.Place.Workspace)
	return view.All(all, func(name session.Name) string { return string(name) })
}

// recentJobs is how many ended jobs are offered to a command that can use one.
const recentJobs = 50

// jobIDs offers the open jobs, and so many of the newest.
func jobIDs(newest int) func(context.Context, *core.Core) []string {
	return func(ctx context.Context, c *core.Core) []string {
		jobs, _ := c.Registry.Jobs(ctx, c.Place.Workspace, newest)
		slices.Reverse(jobs)
		return view.All(jobs, func(j job.Job) string {
			return string(j.ID) + "\t" + text.Line(string(j.Status)+": "+j.Title, 50)
		})
	}
}

func loopIDs(ctx context.Context, c *core.Core) []string {
	loops, _ := c.Registry.Loops(ctx, c.Place.Workspace)
	slices.Reverse(loops)
	return view.All(loops, func(l loop.Loop) string {
		return string(l.ID) + "\t" + text.Line(string(l.Status)+": "+l.Title, 50)
	})
}

func agentNames(_ context.Context, c *core.Core) []string { return c.AgentNames() }

// taskCompleter offers the tasks that fit a command, but for those that it has been given.
func (f *factory) taskCompleter(fits func(task.Task) bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return f.completer(func(ctx context.Context, c *core.Core) (offered []string) {
			board, _ := c.Registry.Board(ctx, c.Place.Workspace)
			for t := range board.All() {
				if fits(t) && !slices.Contains(args, t.ID.String()) {
					offered = append(offered, t.ID.String()+"\t"+text.Line(string(t.Status)+": "+t.Title, 50))
				}
			}
			return offered
		})(cmd, args, typed)
	}
}
