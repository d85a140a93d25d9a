package core

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
)

// AgentNames lists the agents that mam knows: those of its plugins, and the user's own.
func (c *Core) AgentNames() []string {
	names := slices.Collect(maps.Keys(c.Config.Agents))
	for _, plugin := range c.Plugins.Plugins() {
		names = append(names, plugin.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckAgentName refuses a name that is neither a worker's nor one of [Core.AgentNames]. It starts no plugin.
// An empty name passes.
func (c *Core) CheckAgentName(name string) error {
	if worker, remote := job.WorkerIn(strings.ToLower(name)); remote {
		_, err := fleet.ParseName(worker)
		return err
	}
	if name == "" {
		return nil
	}
	known := c.AgentNames()
	switch {
	case slices.Contains(known, strings.ToLower(name)):
		return nil
	case len(known) == 0:
		return fmt.Errorf("mam knows no agent named %q, nor any other: see `mam doctor`", name)
	}
	return fmt.Errorf("mam knows no agent named %q: choose from %s", name, strings.Join(known, ", "))
}

// AgentOptions lists the options that the agents' adapters declare, and warns of the user's that none does.
// An adapter that cannot be asked is left to the doctor.
func (c *Core) AgentOptions(ctx context.Context) (entries []config.Entry, warnings []string) {
	for _, name := range c.AgentNames() {
		d, _ := c.Plugins.Describe(ctx, c.Config.Agent(name).Plugin)
		var declared []config.Option
		for _, option := range d.Options {
			declared = append(declared, config.Option(option))
		}
		own, complaints := c.Config.OptionsOf(name, declared)
		entries, warnings = append(entries, own...), append(warnings, complaints...)
	}
	return entries, warnings
}
