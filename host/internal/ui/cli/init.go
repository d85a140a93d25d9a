package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/skills"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/workflow/team"
)

type initOptions struct {
	out     *printer
	environ []string
	place   git.Place
	config  config.Config
	plugins *adapter.Pool
}

func initCommand(f *factory) *cobra.Command {
	o := initOptions{out: f.out, environ: f.environ}
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a mam.yaml with a team of the installed agents, and install mam's skills",
		Example: "  mam init\n  mam init --workspace ~/src/app",
		Args:    noArgs,
		RunE: f.configured(ordinary, func(ctx context.Context, c *core.Core, _ []string) error {
			o.place = c.Place
			o.config = c.Config
			o.plugins = c.Plugins
			return o.run(ctx)
		}),
	}
}

func (o initOptions) run(ctx context.Context) error {
	file := filepath.Join(o.place.Holder(config.WorkspaceFile), config.WorkspaceFile)
	written, err := o.writeTeam(ctx, file)
	if err != nil {
		return err
	}
	installed, installErr := skills.Install(o.place.Home())
	defer explainSkills(o.out, installed)
	rows := [][]string{{"kept", config.WorkspaceFile}}
	if written {
		rows[0][0] = "written"
	}
	for _, skill := range installed {
		rows = append(rows, []string{string(skill.Action), skill.Path})
	}
	err = o.out.print(struct {
		File    string           `json:"file"`
		Written bool             `json:"written"`
		Skills  []skills.Outcome `json:"skills"`
	}{file, written, append([]skills.Outcome{}, installed...)}, func(w io.Writer) { table(w, rows) })
	return errors.Join(installErr, err)
}

func (o initOptions) writeTeam(ctx context.Context, file string) (written bool, err error) {
	if o.config.TeamErr != nil {
		o.out.warn("%v", o.config.TeamErr)
		return false, nil
	}
	if len(o.config.Team) > 0 {
		return false, nil
	}
	agents := team.Installed(ctx, o.plugins, o.config, o.environ)
	proposal, err := team.Proposal(agents)
	err = cmp.Or(ctx.Err(), err)
	if err != nil {
		return false, err
	}
	written, err = team.Write(filepath.Dir(file), proposal)
	if err != nil {
		return false, err
	}
	if slices.Contains(agents, config.ExamplePlugin) {
		o.out.say("No real agent is installed, so the team uses the example one, which has no model. " +
			"`mam plugin list` shows the others.")
	}
	if written {
		o.out.say("Installed agents: %s. Look over %s, then start the team with: mam up",
			strings.Join(agents, ", "), file)
	} else {
		o.out.say("%s has no team, and is left as it is. You could add:\n\n%s", file, proposal)
	}
	return written, nil
}

func explainSkills(out *printer, installed []skills.Outcome) {
	did := func(action skills.Action) bool {
		return slices.ContainsFunc(installed, func(o skills.Outcome) bool { return o.Action == action })
	}
	if did(skills.Kept) {
		out.say("A skill marked kept was not installed: you have edited its file, or a link is in the way.")
	}
	if did(skills.Written) {
		out.say("Commit these files if you like. Until you do, a loop leaves them out of its work.")
	}
}
