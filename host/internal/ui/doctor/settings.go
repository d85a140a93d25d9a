package doctor

import (
	"context"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/workflow/team"
)

func (in Installation) settings() (checks []Check) {
	if in.Unsettled != nil {
		checks = append(checks, Check{
			"settings", Fail, in.Unsettled.Error(), "correct it: until then mam starts no work here",
		})
	}
	for _, warning := range in.Config.Warnings {
		checks = append(checks, Check{
			"settings", Warn, warning, "correct or remove it: `mam config` shows what is in force",
		})
	}
	return checks
}

// members checks that the workspace's team, if it has one, could be started.
func (in Installation) members(ctx context.Context) (checks []Check) {
	if !in.Config.HasTeam() {
		return nil
	}
	requests, err := team.Members(in.Config, in.Workspace)
	if err != nil {
		return []Check{{"team", Fail, err.Error(), "correct " + config.WorkspaceFile}}
	}
	for _, m := range requests {
		check := Check{"team " + string(m.Name), OK, "its agent " + m.Agent + " is installed", ""}
		if _, err := launch.Program(ctx, in.Plugins, in.Config, m.Agent, in.Environ); err != nil {
			check = Check{
				check.Name, Fail, err.Error(), "install its agent, or name another in " + config.WorkspaceFile,
			}
		}
		checks = append(checks, check)
	}
	return checks
}
