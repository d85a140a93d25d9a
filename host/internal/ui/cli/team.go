package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/action/skills"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/team"
	"mam.local/mam/sdk"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init",
		Short:   "Write a mam.yaml with a team of the installed agents, and install mam's skills",
		Example: "  mam init\n  mam init --workspace ~/src/app",
		Args:    noArgs,
		RunE: a.configured(func(ctx context.Context, _ []string) error {
			file := filepath.Join(a.Place.Holder(config.WorkspaceFile), config.WorkspaceFile)
			written, err := a.writeTeam(ctx, file)
			if err != nil {
				return err
			}
			installed, err := skills.Install(a.Place.Home())
			defer a.explainSkills(installed)
			return errors.Join(err, a.print(struct {
				File    string           `json:"file"`
				Written bool             `json:"written"`
				Skills  []skills.Outcome `json:"skills"`
			}{file, written, append([]skills.Outcome{}, installed...)}, func(w io.Writer) {
				rows := [][]string{{"kept", config.WorkspaceFile}}
				if written {
					rows[0][0] = "written"
				}
				for _, o := range installed {
					rows = append(rows, []string{string(o.Action), o.Path})
				}
				table(w, rows)
			}))
		}),
	}
}

func (a *app) explainSkills(installed []skills.Outcome) {
	did := func(action skills.Action) bool {
		return slices.ContainsFunc(installed, func(o skills.Outcome) bool { return o.Action == action })
	}
	if did(skills.Kept) {
		a.say("A skill marked kept was not installed: you have edited its file, or a link is in the way.")
	}
	if did(skills.Written) {
		a.say("Commit these files if you like. Until you do, a loop leaves them out of its work.")
	}
}

func (a *app) writeTeam(ctx context.Context, file string) (written bool, err error) {
	if a.Config.TeamErr != nil {
		a.warn("%v", a.Config.TeamErr)
		return false, nil
	}
	if len(a.Config.Team) > 0 {
		return false, nil
	}
	agents := team.Installed(ctx, a.Plugins, a.Config, a.environ)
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
		a.say("No real agent is installed, so the team uses the example one, which has no model. " +
			"`mam plugin list` shows the others.")
	}
	if written {
		a.say("Installed agents: %s. Look over %s, then start the team with: mam up", strings.Join(agents, ", "), file)
	} else {
		a.say("%s has no team, and is left as it is. You could add:\n\n%s", file, proposal)
	}
	return written, nil
}

func (a *app) onTeam(run func(context.Context, team.Team) error) func(*cobra.Command, []string) error {
	return a.connected(func(ctx context.Context, _ []string) error {
		t, err := team.Of(a.Sessions, a.Place)
		if err != nil {
			return err
		}
		return run(ctx, t)
	})
}

func (a *app) upCommand() *cobra.Command {
	var permissions sdk.Permissions
	cmd := &cobra.Command{
		Use:     "up",
		Short:   "Start the team in mam.yaml, resuming the members that exist",
		Example: "  mam up\n  mam up --permissions auto",
		Args:    noArgs,
		RunE: a.onTeam(func(ctx context.Context, t team.Team) error {
			outcomes := t.Up(ctx, permissions)
			for i := range outcomes {
				o := &outcomes[i]
				o.Session, o.Err = a.pastDialogs(ctx, o.Session, o.Err)
			}
			return a.printTeam(ctx, t, outcomes)
		}),
	}
	cmd.Flags().Var((*permissionsFlag)(&permissions), "permissions",
		permissionsHelp+" (default: ask, or what a resumed member had)")
	return cmd
}

func (a *app) downCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "down",
		Short:   "Stop the team in mam.yaml and its open jobs, and keep it resumable",
		Example: "  mam down",
		Args:    noArgs,
		RunE: a.onTeam(func(ctx context.Context, t team.Team) error {
			sessions, err := t.Sessions(ctx)
			if err != nil {
				return err
			}
			if left, err := a.leaveFirst(sessions...); left {
				return err
			}
			return a.printTeam(ctx, t, t.Down(ctx))
		}),
	}
	new(consentFlag).add(cmd) // down asks nothing, but leaveFirst passes the flag
	cmd.Flag("yes").Hidden = true
	return cmd
}

func (a *app) printTeam(ctx context.Context, t team.Team, outcomes []team.Outcome) error {
	standings, err := a.Sessions.LookAtAll(ctx, a.Place.Workspace)
	if err != nil {
		return err
	}
	var sound []launch.Standing
	var members []view.Member
	var failures []error
	rows := [][]string{{"NAME", "AGENT", "PERMISSIONS", "STATE", "OUTCOME"}}
	for _, o := range outcomes {
		m := view.Member{Name: o.Name, Action: o.Action, Differences: o.Differences}
		row := []string{string(o.Name), "", "", "", strings.ReplaceAll(string(o.Action), "_", " ")}
		if i := slices.IndexFunc(standings, func(st launch.Standing) bool {
			return st.Session.Name == o.Name
		}); i >= 0 {
			if o.Err == nil {
				// A dialog may have opened since the agent was seen ready.
				o.Err = standings[i].Unanswered()
			}
			if o.Err == nil {
				sound = append(sound, standings[i])
			}
			seen := view.OfStanding(standings[i])
			m.Session, row[1], row[2], row[3] = &seen, seen.Agent, string(seen.Permissions), string(seen.State)
		}
		if o.Err != nil {
			m.Action, m.Error, row[4] = "", o.Err.Error(), "failed"
			if _, waiting := errors.AsType[*launch.NotReadyError](o.Err); waiting {
				row[4] = "not ready"
			}
			if !strings.Contains(m.Error, string(o.Name)) {
				o.Err = fmt.Errorf("%s: %w", o.Name, o.Err)
			}
			failures = append(failures, o.Err)
		}
		for _, difference := range o.Differences {
			a.warn("%s: %s", o.Name, difference)
		}
		for _, j := range o.Jobs {
			a.say("Job %s of %s was open, and is now %s.", j.ID, o.Name, j.Status)
		}
		a.sayShared(o.Name, o.Shared)
		members, rows = append(members, m), append(rows, row)
	}
	defer a.sayStrangers(t, standings)
	defer a.advise(sound)
	return errors.Join(append(failures, a.print(members, func(w io.Writer) { table(w, rows) }))...)
}

func (a *app) sayStrangers(t team.Team, standings []launch.Standing) {
	var names []string
	for _, st := range standings {
		if s := st.Session; !s.AtRest() && !t.Has(s.Name) {
			names = append(names, string(s.Name))
		}
	}
	if len(names) > 0 {
		a.say("Running here, and not in %s: %s. `mam stop NAME` ends one.", config.WorkspaceFile,
			strings.Join(names, ", "))
	}
}
