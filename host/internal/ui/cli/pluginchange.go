package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/install"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/adapter"
)

// sourceFlags belong to the commands that fetch a plugin.
type sourceFlags struct {
	sum string
	cmd *cobra.Command
}

func (f *sourceFlags) add(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.sum, "sha256", "",
		"refuse a file, or a binary built from git, whose checksum is not `HEX`")
}

// request reads "[NAME] SOURCE".
func (f *sourceFlags) request(args []string) (install.Request, error) {
	req := install.Request{Source: args[len(args)-1], SHA256: strings.TrimSpace(f.sum)}
	if len(args) == 2 {
		req.Name = args[0]
	}
	switch {
	case req.Source == "":
		return req, usageError(f.cmd, errors.New("the source is empty"))
	case len(args) == 2 && !adapter.ValidName(req.Name):
		return req, usageError(f.cmd, fmt.Errorf("%q is not a plugin's name: give one source at a time", req.Name))
	case req.SHA256 == "" && f.cmd.Flags().Changed("sha256"): // as from a script's unset variable
		return req, usageError(f.cmd, errors.New("--sha256 is empty"))
	}
	return req, nil
}

// installer shows a plugin's claims before it asks, and with --yes too, for the record.
func (f *factory) installer(c *core.Core, consent consentFlag, verb string) install.Installer {
	ask := func(ctx context.Context, change install.Change) error {
		sayClaims(f.out, change)
		question := fmt.Sprintf("%s %s %s", verb, change.Name, change.Version)
		if change.Previous != "" {
			question += ", in place of " + change.Previous
		}
		return consent.ask(ctx, question+"?")
	}
	return install.Installer{Plugins: c.Plugins, Config: c.Config, Environ: f.environ, Say: f.out.say, Consent: ask}
}

func sayClaims(out *printer, c install.Change) {
	out.say("plugin %s %s (%s)", c.Name, c.Version, cmp.Or(c.Source, "shipped"))
	if c.Sandbox != "" {
		out.say("  %-9s %s\n  %-9s %s", "sha256", c.SHA256, "sandbox", c.Sandbox)
	}
	for _, claim := range c.Claims {
		note := ""
		if c.Previous != "" && slices.Contains(c.Grown, claim) {
			note = "  (new)"
		}
		out.say("  %-9s %s%s", claim.Kind, claim.What, note)
	}
	out.say("The agent runs outside the sandbox, with arguments that the plugin chooses.")
}

func printChange(out *printer, c install.Change) error {
	words := fmt.Sprintf("%s is now the installed %s", c.Name, c.Version)
	switch {
	case !c.Changed:
		words = fmt.Sprintf("%s %s is already installed", c.Name, c.Version)
	case !c.Installed && c.Version == "":
		words = c.Name + " is removed"
	case !c.Installed:
		words = fmt.Sprintf("%s is now the shipped %s", c.Name, c.Version)
	}
	if c.Changed && c.Previous != "" && c.Previous != c.Version {
		words += fmt.Sprintf(" (it was %s)", c.Previous)
	}
	return out.print(c, line(words))
}
