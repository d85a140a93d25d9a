package cli

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
)

const unsandboxed = `The gate, the set-up and the teardown run the code that the agents write. They run it as you,
with no sandbox, at any permission level.`

type allowOptions struct {
	out       *printer
	registry  *registry.Registry
	workspace string
	proposal  config.Proposal
	inForce   bool

	consent consentFlag
	revoke  bool
}

// allowance is the result of mam allow.
type allowance struct {
	Workspace string `json:"workspace"`
	Allowed   bool   `json:"allowed"`
	// Changed is set if this command has given or revoked the allowance.
	Changed  bool                `json:"changed"`
	File     string              `json:"file,omitempty"`
	Digest   config.Digest       `json:"digest,omitempty"`
	Commands map[string]string   `json:"commands"`
	Lists    map[string][]string `json:"lists"`
	Include  config.Include      `json:"worktreeinclude,omitzero"`
}

func allowCommand(f *factory) *cobra.Command {
	o := allowOptions{out: f.out}
	run := func(ctx context.Context, c *core.Core, _ []string) error {
		if err := c.RefuseInPane("allow"); err != nil {
			return err
		}
		o.registry = c.Registry
		o.workspace = c.Place.Workspace
		o.proposal = c.Config.Proposal
		o.inForce = c.Unallowed() == nil
		if o.revoke {
			return o.withdraw(ctx)
		}
		return o.run(ctx)
	}
	cmd := &cobra.Command{
		Use:   "allow",
		Short: "Show the commands and lists that mam.yaml proposes, and let them take effect",
		Long: "Show the commands and lists that mam.yaml proposes, and let them take effect until one of them " +
			"changes.\n" + unsandboxed,
		Example: "  mam allow\n  mam allow --revoke",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.revoke {
				return f.connected(allowing|rescuing, run)(cmd, args)
			}
			return f.connected(allowing, run)(cmd, args)
		},
	}
	o.consent.add(cmd, f.streams)
	cmd.Flags().BoolVar(&o.revoke, "revoke", false, "take back what you have allowed in this workspace")
	return cmd
}

func (o allowOptions) run(ctx context.Context) error {
	switch {
	case o.proposal.Err != nil:
		return o.proposal.Err
	case !o.proposal.Made():
		return o.conclude(o.result(), "This workspace proposes nothing, so there is nothing to allow.")
	}
	// It goes where the question goes, and not through say, which rewrites what looks like a suggested command.
	if _, err := io.WriteString(o.out.stderr, spellProposal(o.proposal)); err != nil {
		return err
	}
	result := o.result()
	result.Allowed = true
	if o.inForce {
		return o.conclude(result, "This is allowed already. `mam allow --revoke` takes that back.")
	}
	if err := o.consent.ask(ctx, "Allow this?"); err != nil {
		return err
	}
	if err := o.registry.Allow(ctx, o.workspace, result.Digest); err != nil {
		return err
	}
	result.Changed = true
	return o.conclude(result, "Allowed, until any of it changes.")
}

func (o allowOptions) withdraw(ctx context.Context) error {
	had, err := o.registry.Revoke(ctx, o.workspace)
	if err != nil {
		return err
	}
	result := o.result()
	result.Changed = had
	if !had {
		return o.conclude(result, "Nothing was allowed in this workspace.")
	}
	return o.conclude(result, "Revoked. A run or a loop that is under way keeps what was allowed at its start.")
}

func (o allowOptions) result() allowance {
	a := allowance{Workspace: o.workspace, Commands: map[string]string{}, Lists: map[string][]string{}}
	if !o.proposal.Made() || o.proposal.Err != nil {
		return a
	}
	a.File = o.proposal.File
	a.Digest = o.proposal.Digest()
	a.Include = o.proposal.Include
	for _, s := range o.proposal.Settings {
		if s.IsList {
			a.Lists[s.Key] = append([]string{}, s.Values...)
		} else {
			a.Commands[s.Key] = s.Values[0]
		}
	}
	return a
}

func (o allowOptions) conclude(result allowance, words string) error {
	return o.out.print(result, func(w io.Writer) { fmt.Fprintln(w, words) })
}

func spellProposal(p config.Proposal) string {
	var page strings.Builder
	section := func(title string, rows []string) {
		fmt.Fprintf(&page, "\n%s:\n", title)
		for _, row := range rows {
			fmt.Fprintf(&page, "    %s\n", spellOut(row))
		}
	}
	fmt.Fprintf(&page, "%s proposes:\n", spellOut(p.File))
	for _, s := range p.Settings {
		switch {
		case len(s.Values) == 0:
			section(s.Key+", an empty list", nil)
		case s.IsList:
			section(s.Key+", a list", s.Values)
		default:
			// Each row keeps its line break, so that it shows.
			lines := strings.SplitAfter(s.Values[0], "\n")
			if strings.HasSuffix(s.Values[0], "\n") {
				lines = lines[:len(lines)-1]
			}
			section(s.Key+", a shell command", lines)
		}
	}
	if p.Include.Text != "" {
		lines := strings.Split(strings.TrimSuffix(p.Include.Text, "\n"), "\n")
		section(spellOut(p.Include.File)+", ignored files to copy", lines)
	}
	fmt.Fprintf(&page, "\n%s\n", unsandboxed)
	return page.String()
}

// spellOut returns text as it is if all of it can be seen, and otherwise in quotes, with escapes. Text that begins
// with a quote is quoted too, so that no two texts look alike.
func spellOut(s string) string {
	unseen := func(r rune) bool { return !strconv.IsPrint(r) }
	if s == "" || s[0] == '"' || s != strings.TrimSpace(s) || !utf8.ValidString(s) || strings.ContainsFunc(s, unseen) {
		return strconv.Quote(s)
	}
	return s
}
