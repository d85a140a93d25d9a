// Package generic is mam's adapter for any terminal agent that the user's config
// describes: a few patterns for its screen, and its arguments and keys. It reads
// none of the agent's files, so it cannot list, check or purge a conversation.
package generic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
)

// Adapter implements [sdk.Adapter]. Only launching and observing depend on the user's description.
type Adapter struct{ basic.Agent }

// New returns the adapter.
func New() Adapter { return Adapter{basic.Agent{Name: "an agent in your config"}} }

// Describe implements [sdk.Adapter].
func (Adapter) Describe(context.Context) (sdk.Description, error) {
	return sdk.Description{
		Name: "generic", Version: "1.1.0", Executable: "generic",
		Capabilities: []sdk.Capability{sdk.NeedsCommand, sdk.CanFullPermissions},
	}, nil
}

// entry is the user's description, which arrives as the JSON of the option "agent".
type entry struct {
	Idle, Working, Blocked, Limited string
	APIError                        string   `json:"api_error"`
	NeedsLogin                      string   `json:"needs_login"`
	AutoArgs                        []string `json:"auto_args"`
	FullArgs                        []string `json:"full_args"`
	ModelArgs                       []string `json:"model_args"`
	NewArgs                         []string `json:"new_args"`
	ResumeArgs                      []string `json:"resume_args"`
	Interrupt, Clear, Exit          []string
}

func (a Adapter) described(home sdk.Home) (basic.Agent, error) {
	var e entry
	err := json.Unmarshal([]byte(cmp.Or(home.Options["agent"], "{}")), &e)
	agent := basic.Agent{
		Name: a.Name, Ready: e.Idle,
		NewArgs: e.NewArgs, ResumeArgs: e.ResumeArgs, AutoArgs: e.AutoArgs, FullArgs: e.FullArgs,
		ModelArgs: e.ModelArgs,
		Keys:      sdk.Keys{Interrupt: strokes(e.Interrupt), Clear: strokes(e.Clear), Exit: strokes(e.Exit)},
	}
	// An Enter at a dialog approves it, so a dialog wins over whatever else shows.
	for _, rule := range []basic.Rule{
		{State: sdk.StateBlocked, Pattern: e.Blocked},
		{State: sdk.StateNeedsLogin, Pattern: e.NeedsLogin},
		{State: sdk.StateLimited, Pattern: e.Limited},
		{State: sdk.StateWorking, Pattern: e.Working},
		{State: sdk.StateAPIError, Pattern: e.APIError},
	} {
		if rule.Pattern != "" {
			agent.Rules = append(agent.Rules, rule)
		}
	}
	return agent, err
}

// Launch implements [sdk.Adapter].
func (a Adapter) Launch(ctx context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	agent, err := a.described(home)
	switch {
	case err != nil:
		return sdk.LaunchPlan{}, err
	case req.Resume && len(agent.ResumeArgs) == 0:
		return sdk.LaunchPlan{}, errors.New(
			"this agent has no resume_args in your config, so its conversation cannot be reopened: " +
				"add them, or start afresh with `mam reset NAME --keep-conversation`")
	case req.Permissions == sdk.PermissionsFull && len(agent.FullArgs) == 0:
		return sdk.LaunchPlan{}, errors.New(
			"this agent has no full_args in your config, so it does not offer --permissions full: " +
				"add its flags for working with no questions and no sandbox, or use auto")
	}
	return agent.Launch(ctx, home, req)
}

// Observe implements [sdk.Adapter].
func (a Adapter) Observe(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	agent, err := a.described(home)
	if err != nil {
		return nil, err
	}
	return agent.Observe(ctx, home, panes)
}

// strokes reads keys by name. Anything else is a line to submit.
func strokes(words []string) (list []sdk.Stroke) {
	for _, word := range words {
		key := sdk.Key(strings.NewReplacer("ctrl-", "ctrl+", "c-", "ctrl+").Replace(strings.ToLower(word)))
		switch {
		case key == "esc":
			list = append(list, sdk.Stroke{Key: sdk.KeyEscape})
		case key == sdk.KeyEnter, key == sdk.KeyEscape, strings.HasPrefix(string(key), "ctrl+"):
			list = append(list, sdk.Stroke{Key: key})
		default:
			list = append(list, sdk.Stroke{Line: word})
		}
	}
	return list
}
