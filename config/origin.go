package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Origin is where a setting's value came from.
// With neither a file nor a variable it is the default, and with both a dotenv file.
type Origin struct {
	File     string `json:"file,omitempty"`
	Variable string `json:"variable,omitempty"`
}

func (o Origin) String() string {
	if o.File != "" && o.Variable != "" {
		return o.Variable + " in " + o.File
	}
	return cmp.Or(o.File, o.Variable, "default")
}

// Entry is a setting as it was written, fit to be shown.
type Entry struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Origin
	// Help is set for an adapter's option.
	Help string `json:"help,omitempty"`
}

func (c *Config) apply(s setting, given []string, from Origin) error {
	if err := s.set(c, given); err != nil {
		return err
	}
	value := strings.Join(given, ":")
	if slices.Contains(SecretVariables, s.variable) {
		value = Secret(value).String()
	}
	var earlier []Entry
	if s.shape == sumOfLists {
		earlier = c.written[s.key]
	}
	c.written[s.key] = slices.Concat(earlier, []Entry{{Key: s.key, Value: value, Origin: from}})
	return nil
}

// Entries lists every setting in force, then each agent, worker and member of the team. Secrets are masked.
func (c Config) Entries() []Entry {
	var entries []Entry
	for _, s := range settings {
		switch written, ok := c.written[s.key]; {
		case ok:
			entries = append(entries, written...)
		case s.key == "mqtt_port":
			entries = append(entries, Entry{Key: s.key, Value: strconv.Itoa(c.Broker.Port)})
		default:
			entries = append(entries, Entry{Key: s.key, Value: s.initial})
		}
	}
	entries = append(entries, c.written[IncludeFile]...)
	user := Origin{File: c.Paths.ConfigFile}
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		a := c.Agent(name)
		var env []string
		for _, variable := range a.Env {
			name, value, _ := strings.Cut(variable, "=")
			env = append(env, name+"="+Secret(value).String())
		}
		entries = append(entries, Entry{
			Key: "agents." + name, Origin: user,
			Value: pairs("plugin", a.Plugin, "command", outline(a.Command, 1), "args", outline(a.Args, 0), "env",
				strings.Join(env, " ")),
		})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Workers)) {
		w := c.Workers[name]
		entries = append(entries, Entry{
			Key: "workers." + name, Origin: user,
			Value: pairs("session", w.Session, "command", outline(w.Command, 1), "folder", w.Folder),
		})
	}
	for _, m := range c.Team {
		value := pairs("agent", m.Agent, "roles", strings.Join(m.Roles, " "), "model", m.Model)
		if m.Worktree {
			value += ", worktree: true"
		}
		entries = append(entries, Entry{Key: "team." + m.Name, Value: value, Origin: c.written["team"][0].Origin})
	}
	return entries
}

// outline shows a command's first words and counts the rest, where people put API keys.
func outline(words []string, shown int) string {
	if len(words) <= shown {
		return strings.Join(words, " ")
	}
	return strings.Join(append(slices.Clone(words[:shown]), fmt.Sprintf("(%d hidden)", len(words)-shown)), " ")
}

func pairs(keysAndValues ...string) string {
	var parts []string
	for pair := range slices.Chunk(keysAndValues, 2) {
		if pair[1] != "" {
			parts = append(parts, pair[0]+": "+pair[1])
		}
	}
	return strings.Join(parts, ", ")
}

func topKeys() []string {
	keys := []string{"agents", "workers", "team"}
	for _, s := range settings {
		keys = append(keys, s.key)
	}
	return keys
}

// suggest ends a complaint about a key with the nearest real one, if any is near.
func suggest(key string, known []string) string {
	best, least := "", 0
	for _, candidate := range known {
		if len(key) > 2*len(candidate) {
			continue
		}
		d := levenshtein.ComputeDistance(key, candidate)
		if d <= max(2, len(candidate)/3) && (best == "" || d < least) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}
