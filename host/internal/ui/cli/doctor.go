package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/ui/doctor"
	"mam.local/mam/sdk"
)

type doctorOptions struct {
	try     bool
	workers []string
	trial   doctor.AgentTrial
	consent consentFlag

	out          *printer
	streams      Streams
	installation doctor.Installation
}

func doctorCommand(f *factory) *cobra.Command {
	o := doctorOptions{out: f.out, streams: f.streams, trial: doctor.AgentTrial{Permissions: sdk.PermissionsAsk}}
	configured := f.configured(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
		o.installation = doctor.Installation{
			Config:    c.Config,
			Unsettled: c.Unsettled,
			Workspace: c.Place.Workspace,
			Mam:       c.Mam,
			Plugins:   c.Plugins,
			Environ:   f.environ,
			OpenRegistry: func(ctx context.Context) (*registry.Registry, error) {
				err := f.connect(c, ctx)
				return c.Registry, err
			},
		}
		for _, typed := range o.workers {
			name, err := parseWorker(typed)
			if err != nil {
				return err
			}
			o.installation.Workers = append(o.installation.Workers, name)
		}
		if !o.try {
			_, unknown := c.AgentOptions(ctx)
			o.installation.Config.Warnings = slices.Concat(c.Config.Warnings, unknown)
			return printFindings(f.out, o.installation.Examine(ctx))
		}
		if err := c.CheckAgentName(o.trial.Agent); err != nil {
			return err
		}
		o.trial.Folder = c.Place.Folder
		return o.tryAgent(ctx)
	})
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the multiplexer, git, the registry, the agents, their adapters and the sandbox",
		Long: "Check the settings, the multiplexer, git, the registry, the agents, their adapters and the sandbox.\n" +
			"Where they are set, it also checks the broker, the git remote and the workers.\n" +
			"With --try, run the example agent through a job, a stop, a resume and a purge instead. " +
			"That uses a scratch\n" +
			"home, registry and multiplexer server, takes under a minute, " +
			"and prints a report that is safe to paste into a bug.\n" +
			"With --agent too, it runs that agent of yours, with your login, " +
			"and saves the screens that it cannot read.",
		Example: "  mam doctor\n  mam doctor --worker big\n  mam doctor --try\n" +
			"  mam doctor --try --agent agy --permissions auto",
		Args: noArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			named := cmd.Flags().Changed("agent")
			switch {
			case named && (!o.try || o.trial.Agent == ""), !named && cmd.Flags().Changed("permissions"):
				return usageError(cmd, errors.New("to try an agent, give both --try and --agent NAME"))
			case o.try && !named:
				return printFindings(f.out, doctor.Try(cmd.Context(), version, f.environ))
			}
			return configured(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.try, "try", false, "run a session's whole life in a scratch folder, and report on it")
	flags.StringVar(&o.trial.Agent, "agent", "", "try your own agent `NAME`, which spends a few tokens")
	flags.Var((*permissionsFlag)(&o.trial.Permissions), "permissions", "the level at which to try it")
	flags.StringSliceVar(&o.workers, "worker", nil,
		"check the way to the worker `NAME`, or on its own machine the way from it")
	cmd.MarkFlagsMutuallyExclusive("try", "worker")
	o.consent.add(cmd, f.streams)
	return cmd
}

func (o doctorOptions) tryAgent(ctx context.Context) error {
	o.trial.Agent = strings.ToLower(o.trial.Agent)
	o.out.say("This starts %s with your login in a scratch folder, and gives it two small jobs. "+
		"That spends a few tokens.\nIt then erases that conversation, and no other.", o.trial.Agent)
	if err := o.consent.ask(ctx, "Go ahead?"); err != nil {
		return err
	}
	if o.streams.canAsk() {
		o.trial.Person = &doctor.Person{In: o.streams.In, Err: o.streams.Err}
	}
	return printFindings(o.out, o.installation.TryAgent(ctx, version, o.trial))
}

func printFindings(out *printer, checks []doctor.Check) error {
	err := out.print(checks, func(w io.Writer) {
		for _, c := range checks {
			fmt.Fprintf(w, "%-5s %-17s %s\n", c.Result, c.Name, text.Line(c.Detail, 1200))
			if c.Fix != "" {
				fmt.Fprintf(w, "%23s fix: %s\n", "", c.Fix)
			}
		}
	})
	if err == nil && slices.ContainsFunc(checks, func(c doctor.Check) bool { return c.Result == doctor.Fail }) {
		return Failed
	}
	return err
}
