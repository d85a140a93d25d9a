package launch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/sdk"
)

// describe returns the description of the adapter that serves an agent's name.
func describe(ctx context.Context, pool *adapter.Pool, cfg config.Config, name string) (sdk.Description, error) {
	entry := cfg.Agent(name)
	description, err := pool.Describe(ctx, entry.Plugin)
	named := func(p adapter.Plugin) bool { return p.Name == entry.Plugin }
	switch {
	case err == nil || slices.ContainsFunc(pool.Plugins(), named):
	case len(entry.Command) > 0:
		file := cfg.Paths.ConfigFile
		err = fmt.Errorf("%w\nIf %s has no adapter, give its entry in %s an idle pattern", err, name, file)
	case len(cfg.Agents) > 0:
		err = fmt.Errorf("%w\nYour own agents are: %s", err, strings.Join(slices.Sorted(maps.Keys(cfg.Agents)), ", "))
	}
	return description, err
}

// Program returns the executable that a new session of an agent would run.
func Program(
	ctx context.Context, pool *adapter.Pool, cfg config.Config, name string, environ []string,
) (string, error) {
	entry := cfg.Agent(name)
	environ = entry.Over(environ)
	description, err := describe(ctx, pool, cfg, name)
	if err != nil {
		return "", err
	}
	agent, err := pool.Open(ctx, adapter.Target{Plugin: entry.Plugin, Vars: adapter.Vars(description, environ, "/")})
	if err != nil {
		return "", err
	}
	command, err := pane.Command(agent, entry.Command, environ)
	if err != nil {
		return "", err
	}
	return command[0], nil
}
