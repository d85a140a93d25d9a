package config

import (
	"fmt"
	"maps"
	"slices"
)

// Option is a setting that an agent's adapter declares.
type Option struct{ Name, Default, Help string }

// OptionsOf returns an entry for each declared option of an agent, and a warning for each of the user's that is not.
// An adapter that declares none may read any, so those are neither checked nor shown.
func (c Config) OptionsOf(agent string, declared []Option) (entries []Entry, warnings []string) {
	given := c.Agent(agent).Options
	var names []string
	for _, option := range declared {
		e := Entry{Key: "agents." + agent + ".options." + option.Name, Value: option.Default, Help: option.Help}
		if value, set := given[option.Name]; set {
			e.Value, e.File = value, c.Paths.ConfigFile
		}
		entries, names = append(entries, e), append(names, option.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if len(names) > 0 && !slices.Contains(names, name) {
			warnings = append(warnings, fmt.Sprintf("%s: agents: %s: options: its adapter has no option %s%s",
				c.Paths.ConfigFile, agent, name, suggest(name, names)))
		}
	}
	return entries, warnings
}
