package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cast"
)

// WorkspaceFile is the name of a workspace's own settings.
const WorkspaceFile = "mam.yaml"

// ExamplePlugin serves the SDK's toy agent, which has no model.
const ExamplePlugin = "example"

const largestTeam = 32

// Member is one session of a workspace's team. It holds nothing that chooses a program, its arguments or its rights.
type Member struct {
	Name     string   `json:"name"`
	Agent    string   `json:"agent"`
	Roles    []string `json:"roles"`
	Model    string   `json:"model,omitempty"`
	Worktree bool     `json:"worktree,omitempty"`
}

// HasTeam reports whether the workspace's file gives a team, sound or not.
func (c *Config) HasTeam() bool { return len(c.Team) > 0 || c.TeamErr != nil }

var memberKeys = []string{"name", "agent", "roles", "model", "worktree"}

func parseTeam(value any) ([]Member, error) {
	entries, ok := value.([]any)
	if !ok {
		return nil, errors.New("give it a list, with each member beginning `- name: NAME`")
	}
	if len(entries) > largestTeam {
		return nil, fmt.Errorf("it has %d members, and may have %d", len(entries), largestTeam)
	}
	var team []Member
	for i, entry := range entries {
		m, err := parseMember(entry)
		if err == nil && slices.ContainsFunc(team, func(other Member) bool {
			return strings.EqualFold(other.Name, m.Name)
		}) {
			err = fmt.Errorf("the name %q is taken by an earlier member", m.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("member %d: %w", i+1, err)
		}
		team = append(team, m)
	}
	return team, nil
}

func parseMember(entry any) (Member, error) {
	var m Member
	fields, _ := entry.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if err := m.set(strings.ToLower(key), fields[key]); err != nil {
			return m, err
		}
	}
	switch {
	case m.Name == "" || m.Agent == "":
		return m, errors.New("give it a name and an agent")
	case strings.HasPrefix(m.Model, "-") || strings.ContainsFunc(m.Model, unicode.IsControl):
		return m, fmt.Errorf(
			"the model %q is refused: it may not begin with a dash or hold a control character", m.Model)
	}
	return m, nil
}

func (m *Member) set(key string, value any) (err error) {
	word, notOne := cast.ToStringE(value)
	word = strings.TrimSpace(word)
	switch key {
	case "name":
		m.Name = word
	case "agent":
		m.Agent = strings.ToLower(word)
	case "model":
		m.Model = word
	case "worktree":
		if word != "" {
			m.Worktree, err = parseSwitch(word)
		}
	case "roles":
		m.Roles = strings.FieldsFunc(word, func(r rune) bool { return r == ',' })
		if notOne != nil {
			m.Roles, notOne = cast.ToStringSliceE(value)
		}
	case "args", "command", "env", "plugin":
		return fmt.Errorf("a workspace may not set %s: put it under agents: in your own config.yaml", key)
	case "permissions":
		return errors.New("a workspace may not set permissions: give them with `mam up --permissions`")
	default:
		return fmt.Errorf("%q is not one of %s%s", key, strings.Join(memberKeys, ", "), suggest(key, memberKeys))
	}
	if notOne != nil {
		err = errors.New("give it plain words, not a nested list or a mapping")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}
