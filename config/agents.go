package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// GenericPlugin serves an agent that is described by its entry alone.
const GenericPlugin = "generic"

// Agent is the user's entry for one agent name.
type Agent struct {
	// Plugin is the adapter that serves it. By default it has the agent's name.
	Plugin string `mapstructure:"plugin"`
	// Command stands in for the adapter's executable: a wrapper, or for a generic agent the agent itself.
	Command []string `mapstructure:"command"`
	// Args go to the agent before those of the command line.
	Args []string `mapstructure:"args"`
	// Env holds NAME=VALUE entries that the agent gets over the caller's.
	Env     []string          `mapstructure:"env"`
	Options map[string]string `mapstructure:"options"`
	// Account names the agent whose account this one uses too. MaxSessions caps the sessions that runs have on its own.
	Account     string `mapstructure:"account"`
	MaxSessions int    `mapstructure:"max_sessions"`
	Generic     `mapstructure:",squash"`
}

// Generic describes an agent that has no adapter of its own. It reaches the generic one as options.
type Generic struct {
	Idle       string   `mapstructure:"idle" json:"idle,omitempty"`
	Working    string   `mapstructure:"working" json:"working,omitempty"`
	Blocked    string   `mapstructure:"blocked" json:"blocked,omitempty"`
	Limited    string   `mapstructure:"limited" json:"limited,omitempty"`
	APIError   string   `mapstructure:"api_error" json:"api_error,omitempty"`
	NeedsLogin string   `mapstructure:"needs_login" json:"needs_login,omitempty"`
	AutoArgs   []string `mapstructure:"auto_args" json:"auto_args,omitempty"`
	FullArgs   []string `mapstructure:"full_args" json:"full_args,omitempty"`
	ModelArgs  []string `mapstructure:"model_args" json:"model_args,omitempty"`
	NewArgs    []string `mapstructure:"new_args" json:"new_args,omitempty"`
	ResumeArgs []string `mapstructure:"resume_args" json:"resume_args,omitempty"`
	Interrupt  []string `mapstructure:"interrupt" json:"interrupt,omitempty"`
	Clear      []string `mapstructure:"clear" json:"clear,omitempty"`
	Exit       []string `mapstructure:"exit" json:"exit,omitempty"`
}

// Agent returns the entry for a name in any letter case, with its defaults.
func (c Config) Agent(name string) Agent {
	name = strings.ToLower(name)
	agent := c.Agents[name]
	if agent.Plugin == "" {
		agent.Plugin = name
	}
	return agent
}

// Over returns an environment with the entry's variables laid over it.
func (a Agent) Over(environ []string) []string {
	return append(slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(a.Env, func(own string) bool { return strings.HasPrefix(own, name+"=") })
	}), a.Env...)
}

// settleAgents checks each entry, and fills in what follows from it.
func (c *Config) settleAgents(home string) error {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		agent := c.Agents[name]
		if err := cmp.Or(agent.settle(home), c.checkAccount(agent)); err != nil {
			return fmt.Errorf("%s: agents: %s: %w", c.Paths.ConfigFile, name, err)
		}
		c.Agents[name] = agent
	}
	return nil
}

func (c *Config) checkAccount(a Agent) error {
	owner, listed := c.Agents[strings.ToLower(a.Account)]
	switch {
	case a.MaxSessions < 0:
		return errors.New("max_sessions is negative: leave it out for no cap")
	case a.Account == "":
		return nil
	case a.MaxSessions > 0:
		return fmt.Errorf("it uses the account of %s, so give max_sessions there", a.Account)
	case owner.Account != "":
		return fmt.Errorf("account: %s has no account of its own: name the agent that has", a.Account)
	case !listed && !strings.EqualFold(a.Account, a.Plugin):
		return fmt.Errorf("account: %q is neither this agent's plugin nor another entry", a.Account)
	}
	return nil
}

func (a *Agent) settle(home string) (err error) {
	a.Plugin = strings.ToLower(a.Plugin)
	for i, entry := range a.Env {
		name, value, ok := strings.Cut(entry, "=")
		if !ok || name == "" {
			return fmt.Errorf("env: %q has no value: write NAME: VALUE", name)
		}
		a.Env[i] = name + "=" + expandHome(value, home)
	}
	if err := settleCommand(a.Command, home); err != nil {
		return err
	}
	described, err := json.Marshal(a.Generic)
	switch {
	case err != nil || string(described) == "{}":
		return err
	case a.Plugin != "" && a.Plugin != GenericPlugin:
		return fmt.Errorf(
			"patterns, keys and *_args are for an agent with no adapter, and this one has the plugin %s", a.Plugin)
	case len(a.Command) == 0 || a.Idle == "":
		return errors.New("an agent with no adapter needs a command and an idle pattern")
	}
	a.Plugin, a.Options = GenericPlugin, map[string]string{"agent": string(described)}
	return nil
}

func expandHome(path, home string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(home, rest)
	}
	return path
}

func settleCommand(command []string, home string) error {
	if len(command) == 0 {
		return nil
	}
	// A relative path would run whatever the workspace has under that name.
	command[0] = expandHome(command[0], home)
	if command[0] == "" || strings.Contains(command[0], "/") && !filepath.IsAbs(command[0]) {
		return fmt.Errorf("command: %q is neither a name on PATH nor an absolute path", command[0])
	}
	return nil
}

// spellOut turns what people write for short into lists: a command as one line of words, and env as a mapping,
// whose names viper would fold to lower case.
func spellOut(values map[string]any) error {
	for key, section := range values {
		agents, _ := section.(map[string]any)
		if !strings.EqualFold(key, "agents") && !strings.EqualFold(key, "workers") {
			continue
		}
		for name, value := range agents {
			entry, _ := value.(map[string]any)
			for field, value := range entry {
				line, isLine := value.(string)
				variables, isMapping := value.(map[string]any)
				switch folded := strings.ToLower(field); {
				case isLine && (folded == "command" || strings.HasSuffix(folded, "args")):
					words, err := shellquote.Split(line)
					if err != nil {
						return fmt.Errorf("%s: %s: %s: %w", key, name, field, err)
					}
					entry[field] = words
				case isMapping && folded == "env":
					var list []string
					for _, variable := range slices.Sorted(maps.Keys(variables)) {
						text, _ := variables[variable].(string)
						list = append(list, variable+"="+text)
					}
					entry[field] = list
				}
			}
		}
	}
	return nil
}
