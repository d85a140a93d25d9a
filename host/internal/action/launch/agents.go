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
	"mam.local/mam/host/internal/rule/session"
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

// Open returns the adapter that a new session of an agent would get, and the environment that it would have.
func Open(
	ctx context.Context, pool *adapter.Pool, cfg config.Config, name string, environ []string,
) (*adapter.Agent, []string, error) {
	entry := cfg.Agent(name)
	environ = entry.Over(environ)
	description, err := describe(ctx, pool, cfg, name)
	if err != nil {
		return nil, nil, err
	}
	agent, err := pool.Open(ctx, adapter.Target{
		Plugin: entry.Plugin, Vars: adapter.Vars(description, environ, "/"), Options: entry.Options,
	})
	return agent, environ, err
}

// Program returns the executable that a new session of an agent would run.
func Program(
	ctx context.Context, pool *adapter.Pool, cfg config.Config, name string, environ []string,
) (string, error) {
	agent, environ, err := Open(ctx, pool, cfg, name, environ)
	if err != nil {
		return "", err
	}
	command, err := pane.Command(agent, cfg.Agent(name).Command, environ)
	if err != nil {
		return "", err
	}
	return command[0], nil
}

// AsConfigured returns a session with the patterns that the config has now, if it is described there.
// They are got right by trial, so a correction has to reach the sessions that exist.
func AsConfigured(cfg config.Config, s session.Session) session.Session {
	entry := cfg.Agent(s.Spec.Agent)
	if s.Spec.Plugin == config.GenericPlugin && entry.Plugin == config.GenericPlugin {
		s.Spec.Options = entry.Options
	}
	return s
}
