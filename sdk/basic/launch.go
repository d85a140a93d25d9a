package basic

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/uuids"
)

// Launch implements [sdk.Adapter].
func (a Agent) Launch(_ context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	if _, err := a.judge(); err != nil {
		return sdk.LaunchPlan{}, err
	}
	if flag := givenFlag(req.Args, a.Refused); flag != "" {
		return sdk.LaunchPlan{}, fmt.Errorf("%s would take %s away from the conversation, the folder or the pane "+
			"that mam gives it: leave it out", flag, a.Command)
	}
	id, args, err := a.conversation(req)
	if err != nil {
		return sdk.LaunchPlan{}, err
	}
	args = slices.Concat(args, a.levelArgs(req))
	switch {
	case req.Model == "":
	case len(a.ModelArgs) == 0:
		args = append(args, "--model", "{model}")
	default:
		args = append(args, a.ModelArgs...)
	}
	plan := sdk.LaunchPlan{Conversation: id, Keys: a.Keys}
	plan.Args = fill(args, "{id}", string(id), "{model}", req.Model, "{mam}", req.MamCommand,
		"{mailboxes}", req.Mailboxes)
	for _, option := range a.Options {
		if value := home.Options[option.Name]; value != "" {
			plan.Args = append(plan.Args, fill(option.Args, "{value}", value)...)
		}
	}
	if a.Adjust != nil {
		err = a.Adjust(home, req, &plan)
	}
	plan.Args = append(plan.Args, req.Args...)
	return plan, err
}

// conversation returns the one that the agent will hold, if that is known, and the arguments that say so.
func (a Agent) conversation(req sdk.LaunchRequest) (sdk.ConversationID, []string, error) {
	takesID := slices.ContainsFunc(a.NewArgs, func(arg string) bool { return strings.Contains(arg, "{id}") })
	switch {
	case req.Resume && !a.wellFormed(req.Conversation):
		return "", nil, a.malformed(req.Conversation)
	case req.Resume && len(a.ResumeArgs) == 0:
		return "", nil, fmt.Errorf("the adapter of %s has no ResumeArgs, so its conversation cannot be reopened: "+
			"start afresh with `mam reset %s --keep-conversation`", a.Name, req.Session)
	case req.Resume:
		return req.Conversation, a.ResumeArgs, nil
	case a.Records == nil && a.wellFormed(req.Conversation):
		return req.Conversation, a.NewArgs, nil
	case a.Records == nil:
		return ownPrefix + uuids.New()[len(ownPrefix):], a.NewArgs, nil
	// An id that was never used may have a record even so, and agents refuse to begin with one that has.
	case takesID:
		return uuids.New(), a.NewArgs, nil
	}
	return "", a.NewArgs, nil
}

func (a Agent) levelArgs(req sdk.LaunchRequest) []string {
	switch {
	case !req.Permissions.Unattended():
		return a.AskArgs
	case givenFlag(req.Args, a.ModeFlags) != "":
		return nil
	case req.Permissions == sdk.PermissionsFull:
		return a.FullArgs
	}
	return a.AutoArgs
}

// givenFlag returns the first of some flags that is among the arguments, with or without a value.
func givenFlag(args, flags []string) string {
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); slices.Contains(flags, name) {
			return name
		}
	}
	return ""
}

func fill(templates []string, placeholdersAndValues ...string) (args []string) {
	values := strings.NewReplacer(placeholdersAndValues...)
	for _, template := range templates {
		args = append(args, values.Replace(template))
	}
	return args
}
