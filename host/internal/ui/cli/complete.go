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
	"mam.local/mam/host/internal/ui/view"
)

// addCompletions teaches the shell what each command's arguments and flags name, going by its usage line.
func (a *app) addCompletions(root *cobra.Command) {
	sessions, jobs, loops, agents := a.completer(sessionNames), a.completer(jobIDs(50)), a.completer(loopIDs),
		a.completer(agentNames)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		_, operands, _ := strings.Cut(cmd.Use, " ")
		switch family := cmd.Parent().Name(); {
		case cmd.Parent() == root && strings.HasPrefix(strings.TrimPrefix(operands, "["), "NAME") &&
			cmd.Name() != "create":
			cmd.ValidArgsFunction = sessions
		case family == "job" && slices.Contains([]string{"cancel", "extend", "reply"}, cmd.Name()):
			cmd.ValidArgsFunction = at(0, a.completer(jobIDs(0)))
		case family == "job" && strings.HasPrefix(operands, "ID"):
			cmd.ValidArgsFunction = jobs
		case cmd.Name() == "report":
			cmd.ValidArgsFunction = at(1, words("started", "progress", "permission_required", "question",
				"completed", "error"))
		case family == "loop" && operands == "[ID]":
			cmd.ValidArgsFunction = loops
		}
		for flag, complete := range map[string]cobra.CompletionFunc{
			"to": sessions, "target-agent": sessions, "reviewer": sessions, "planner": sessions, "session": sessions,
			"agent":       agents,
			"permissions": words(permissionLevels...), "role": words("creator", "reviewer", "planner"),
		} {
			if cmd.Flags().Lookup(flag) != nil {
				_ = cmd.RegisterFlagCompletionFunc(flag, complete) // it fails only for a flag that has one
			}
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	for _, cmd := range root.Commands() {
		visit(cmd)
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
func (a *app) completer(list func(context.Context, *core.Core) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		place, err := git.Locate(a.workspace)
		if err == nil {
			a.Core, err = core.New(a.environ, place, io.Discard)
		}
		if err != nil || a.Connect(cmd.Context()) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		offered := slices.DeleteFunc(list(cmd.Context(), a.Core), func(word string) bool {
			return !strings.HasPrefix(word, typed)
		})
		return offered, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func sessionNames(ctx context.Context, c *core.Core) []string {
	all, _ := c.Registry.SessionNames(ctx, c.Place.Workspace)
	return view.All(all, func(name session.Name) string { return string(name) })
}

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

func agentNames(_ context.Context, c *core.Core) (names []string) {
	for _, plugin := range c.Plugins.Plugins() {
		names = append(names, plugin.Name)
	}
	for name := range c.Config.Agents {
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// explainCompletion gives cobra's own commands the example that every other has.
func explainCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  mam help job submit"
		case "completion":
			cmd.Example = "  mam completion bash > ~/.local/share/bash-completion/completions/mam"
			// Or cobra would pass over an unknown shell.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
			for _, shell := range cmd.Commands() {
				shell.Example = "  mam completion " + shell.Name()
			}
		}
	}
}
