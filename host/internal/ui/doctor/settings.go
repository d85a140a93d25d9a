package doctor

import (
	"context"
	"maps"
	"slices"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/workflow/team"
)

func settings(c *core.Core) (checks []Check) {
	if c.Unsettled != nil {
		checks = append(checks, Check{
			"settings", Fail, c.Unsettled.Error(), "correct it: until then mam starts no work here",
		})
	}
	for _, warning := range c.Config.Warnings {
		checks = append(checks, Check{
			"settings", Warn, warning, "correct or remove it: `mam config` shows what is in force",
		})
	}
	return checks
}

// ownAgents checks the entries under agents: in the user's settings.
func ownAgents(ctx context.Context, c *core.Core, environ []string) (checks []Check) {
	for _, name := range slices.Sorted(maps.Keys(c.Config.Agents)) {
		program, err := launch.Program(ctx, c.Plugins, c.Config, name, environ)
		check := Check{"agent " + name, OK, program, ""}
		if err != nil {
			check = Check{
				check.Name, Warn, err.Error(), "install it, or correct its entry in " + c.Config.Paths.ConfigFile,
			}
		}
		checks = append(checks, check)
	}
	return checks
}

// members checks that the workspace's team, if it has one, could be started.
func members(ctx context.Context, c *core.Core, environ []string) (checks []Check) {
	if !c.Config.HasTeam() {
		return nil
	}
	requests, err := team.Members(c.Config, c.Place.Workspace)
	if err != nil {
		return []Check{{"team", Fail, err.Error(), "correct " + config.WorkspaceFile}}
	}
	for _, m := range requests {
		check := Check{"team " + string(m.Name), OK, "its agent " + m.Agent + " is installed", ""}
		if _, err := launch.Program(ctx, c.Plugins, c.Config, m.Agent, environ); err != nil {
			check = Check{
				check.Name, Fail, err.Error(), "install its agent, or name another in " + config.WorkspaceFile,
			}
		}
		checks = append(checks, check)
	}
	return checks
}
