// Package generic is mam's adapter for any terminal agent that the user's config
// describes: a few patterns for its screen, and its arguments and keys. It reads
// none of the agent's files, so it cannot list, check or purge a conversation.
package generic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/uuids"
)

// Adapter implements [sdk.Adapter].
type Adapter struct{ sdk.Unsupported }

var _ sdk.Adapter = Adapter{}

// Describe implements [sdk.Adapter].
func (Adapter) Describe(context.Context) (sdk.Description, error) {
	return sdk.Description{
		Name: "generic", Version: "1.0.0", Executable: "generic",
		Capabilities: []sdk.Capability{sdk.NeedsCommand, sdk.CanFullPermissions},
	}, nil
}

// agent is the user's description, which arrives as the JSON of the option "agent".
type agent struct {
	Idle, Working, Blocked string
	AutoArgs               []string `json:"auto_args"`
	FullArgs               []string `json:"full_args"`
	ModelArgs              []string `json:"model_args"`
	NewArgs                []string `json:"new_args"`
	ResumeArgs             []string `json:"resume_args"`
	Interrupt, Clear, Exit []string
}

func agentOf(home sdk.Home) (a agent, err error) {
	err = json.Unmarshal([]byte(cmp.Or(home.Options["agent"], "{}")), &a)
	return a, err
}

// idPrefix begins each UUID that this adapter assigns. It cannot look an id up, and so must not claim other agents'.
const idPrefix = "6d616d21"

func own(id sdk.ConversationID) bool {
	return uuids.Valid(id) && strings.EqualFold(string(id[:len(idPrefix)]), idPrefix)
}

// Launch implements [sdk.Adapter].
func (Adapter) Launch(_ context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	a, err := agentOf(home)
	if err == nil {
		_, err = a.patterns()
	}
	if err != nil {
		return sdk.LaunchPlan{}, err
	}
	id := cmp.Or(req.Conversation, idPrefix+uuids.New()[len(idPrefix):])
	args := a.NewArgs
	switch {
	case !own(id), req.Resume && id != req.Conversation:
		return sdk.LaunchPlan{}, malformed(id)
	case req.Resume && len(a.ResumeArgs) == 0:
		return sdk.LaunchPlan{}, errors.New(
			"this agent has no resume_args in your config, so its conversation cannot be reopened: " +
				"add them, or start afresh with `mam reset NAME --keep-conversation`")
	case req.Resume:
		args = a.ResumeArgs
	}
	switch {
	case req.Permissions == sdk.PermissionsAuto:
		args = slices.Concat(args, a.AutoArgs)
	case req.Permissions == sdk.PermissionsFull && len(a.FullArgs) == 0:
		return sdk.LaunchPlan{}, errors.New(
			"this agent has no full_args in your config, so it does not offer --permissions full: " +
				"add its flags for working with no questions and no sandbox, or use auto")
	case req.Permissions == sdk.PermissionsFull:
		args = slices.Concat(args, a.FullArgs)
	}
	if len(a.ModelArgs) == 0 {
		a.ModelArgs = []string{"--model", "{model}"}
	}
	if req.Model != "" {
		args = slices.Concat(args, a.ModelArgs)
	}
	fill := strings.NewReplacer("{id}", string(id), "{model}", req.Model)
	plan := sdk.LaunchPlan{Conversation: id, Keys: sdk.Keys{
		Interrupt: strokes(a.Interrupt), Clear: strokes(a.Clear), Exit: strokes(a.Exit),
	}}
	for _, arg := range args {
		plan.Args = append(plan.Args, fill.Replace(arg))
	}
	plan.Args = append(plan.Args, req.Args...)
	return plan, nil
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

// Discover implements [sdk.Adapter]. It knows only the id that was assigned at launch.
func (Adapter) Discover(_ context.Context, _ sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	found := make([]sdk.Discovery, len(panes))
	for i, pane := range panes {
		found[i].Origin = sdk.OriginUnknown
		if own(pane.Conversation) {
			found[i].ID, found[i].Stored = pane.Conversation, len(pane.Pointers) > 0
		}
	}
	return found, nil
}

// Verify implements [sdk.Adapter]. It sees no trace of any conversation: see [sdk.NeedsCommand].
func (Adapter) Verify(_ context.Context, _ sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	if !own(req.ID) {
		return sdk.Verification{}, nil
	}
	return sdk.Verification{WellFormed: true, ID: req.ID, Belongs: sdk.Unknown}, nil
}

// InUse implements [sdk.Adapter], by command lines alone.
func (Adapter) InUse(_ context.Context, _ sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	if !own(req.ID) {
		return sdk.Use{}, malformed(req.ID)
	}
	return holder.NewSearch(req, true).Use(), nil
}

func malformed(id sdk.ConversationID) error {
	return fmt.Errorf("%q is not an id that mam gave a generic agent's conversation", id)
}
