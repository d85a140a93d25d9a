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

	"mam.local/mam/host/internal/action/install"
	"mam.local/mam/host/internal/edge/adapter"
)

// sourceFlags belong to the commands that fetch a plugin.
type sourceFlags struct {
	consent consentFlag
	sum     string
	cmd     *cobra.Command
}

func (f *sourceFlags) add(cmd *cobra.Command) *cobra.Command {
	f.cmd = cmd
	f.consent.add(cmd)
	cmd.Flags().StringVar(&f.sum, "sha256", "",
		"refuse a file, or a binary built from git, whose checksum is not `HEX`")
	return cmd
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

func (a *app) pluginInstallCommand() *cobra.Command {
	var flags sourceFlags
	return flags.add(&cobra.Command{
		Use:   "install [NAME] SOURCE",
		Short: "Install an adapter from a binary, an archive or a git repository",
		Example: `  mam plugin install ./mam-plugin-acme
  mam plugin install mam-plugin-acme_1.2.0_linux_amd64.tar.gz --sha256 "$SUM" --yes
  mam plugin install https://example.com/mam-plugin-acme.git`,
		Args: checked(cobra.RangeArgs(1, 2)),
		RunE: a.configured(func(ctx context.Context, args []string) error {
			req, err := flags.request(args)
			if err != nil {
				return err
			}
			return a.printChange(a.installer(&flags.consent, "Install").Install(ctx, req))
		}),
	})
}

func (a *app) pluginUpgradeCommand() *cobra.Command {
	var flags sourceFlags
	return flags.add(&cobra.Command{
		Use:   "upgrade [NAME] [SOURCE]",
		Short: "Switch an adapter to another version, without disturbing its jobs",
		Example: `  mam plugin upgrade mam-plugin-acme_1.3.0_linux_amd64.tar.gz
  mam plugin upgrade acme    # from where it was last installed`,
		Args: checked(cobra.RangeArgs(1, 2)),
		RunE: a.configured(func(ctx context.Context, args []string) error {
			req, err := flags.request(args)
			if err != nil {
				return err
			}
			if _, err := a.Plugins.Find(req.Source); err == nil && len(args) == 1 {
				req.Name, req.Source = req.Source, ""
			}
			return a.printChange(a.installer(&flags.consent, "Upgrade to").Upgrade(ctx, req))
		}),
	})
}

func (a *app) pluginRollbackCommand() *cobra.Command {
	var consent consentFlag
	cmd := &cobra.Command{
		Use:     "rollback NAME",
		Short:   "Return an adapter to its previous version",
		Example: "  mam plugin rollback acme",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.configured(func(ctx context.Context, args []string) error {
			return a.printChange(a.installer(&consent, "Roll back to").Rollback(ctx, args[0]))
		}),
	}
	consent.add(cmd)
	return cmd
}

func (a *app) pluginRemoveCommand() *cobra.Command {
	var consent consentFlag
	cmd := &cobra.Command{
		Use:     "remove NAME",
		Short:   "Delete an installed adapter, and return to the shipped one if there is one",
		Example: "  mam plugin remove acme --yes",
		Args:    checked(cobra.ExactArgs(1)),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			in := install.Installer{Plugins: a.Plugins, Consent: func(ctx context.Context, c install.Change) error {
				return consent.ask(ctx, a, fmt.Sprintf("Delete every installed version of plugin %s?", c.Name))
			}}
			return a.printChange(in.Remove(ctx, a.Registry, args[0]))
		}),
	}
	consent.add(cmd)
	return cmd
}

func (a *app) pluginVerifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "verify [NAME...]",
		Short:   "Check that the adapters match their pinned checksums, and start",
		Example: "  mam plugin verify\n  mam plugin verify acme",
		RunE: a.configured(func(ctx context.Context, args []string) error {
			findings, err := install.Installer{Plugins: a.Plugins}.Verify(ctx, args)
			if err != nil {
				return err
			}
			rows, code := [][]string{{"NAME", "VERSION", "RESULT", "SHA256"}}, Done
			for _, f := range findings {
				result := "ok"
				if !f.OK {
					result, code = "failed", Failed
					defer a.say("mam: %s", f.Error)
				} else if !f.Pinned {
					result = "ok (shipped, not pinned)"
				}
				rows = append(rows, []string{f.Name, f.Version, result, f.SHA256})
			}
			if err := a.print(findings, func(w io.Writer) { table(w, rows) }); err != nil {
				return err
			}
			return code
		}),
	}
}

// installer shows a plugin's claims before it asks, and with --yes too, for the record.
func (a *app) installer(consent *consentFlag, verb string) install.Installer {
	return install.Installer{
		Plugins: a.Plugins, Config: a.Config, Environ: a.environ, Say: a.say,
		Consent: func(ctx context.Context, c install.Change) error {
			a.say("plugin %s %s (%s)", c.Name, c.Version, cmp.Or(c.Source, "shipped"))
			if c.Sandbox != "" {
				a.say("  %-9s %s\n  %-9s %s", "sha256", c.SHA256, "sandbox", c.Sandbox)
			}
			for _, claim := range c.Claims {
				note := ""
				if c.Previous != "" && slices.Contains(c.Grown, claim) {
					note = "  (new)"
				}
				a.say("  %-9s %s%s", claim.Kind, claim.What, note)
			}
			a.say("The agent runs outside the sandbox, with arguments that the plugin chooses.")
			if c.Previous != "" {
				return consent.ask(ctx, a, fmt.Sprintf("%s %s %s, in place of %s?", verb, c.Name, c.Version,
					c.Previous))
			}
			return consent.ask(ctx, a, fmt.Sprintf("%s %s %s?", verb, c.Name, c.Version))
		},
	}
}

func (a *app) printChange(c install.Change, err error) error {
	if err != nil {
		return err
	}
	words := fmt.Sprintf("%s is now the installed %s", c.Name, c.Version)
	switch {
	case !c.Changed:
		words = fmt.Sprintf("%s %s is already installed", c.Name, c.Version)
	case !c.Installed && c.Version == "":
		words = c.Name + " is removed"
	case !c.Installed:
		words = fmt.Sprintf("%s is now the shipped %s", c.Name, c.Version)
	}
	if c.Changed && c.Previous != "" {
		words += fmt.Sprintf(" (it was %s)", c.Previous)
	}
	return a.print(c, line(words))
}
