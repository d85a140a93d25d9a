package pane

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk"
)

// Command returns the words that start an agent, the first an absolute path. own is the user's command for it, if any.
func Command(agent *adapter.Agent, own, environ []string) ([]string, error) {
	switch {
	case len(own) == 0 && agent.Description.Can(sdk.NeedsCommand):
		return nil, fmt.Errorf("the plugin %s has no agent of its own: describe one under agents: in your config, "+
			"and give its name to --agent", agent.Plugin.Name)
	case len(own) == 0:
		program, err := agent.Executable(environ)
		return []string{program}, err
	}
	candidates := []string{own[0]}
	if !filepath.IsAbs(own[0]) {
		for _, dir := range filepath.SplitList(config.Environ(environ).Get("PATH")) {
			candidates = append(candidates, filepath.Join(dir, own[0]))
		}
	}
	for _, path := range candidates {
		if _, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) {
			return slices.Concat([]string{path}, own[1:]), nil
		}
	}
	return nil, fmt.Errorf("the command %s from your config is not an executable, or not on PATH", own[0])
}
