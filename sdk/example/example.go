// Package example is the adapter for mam-example-agent, a scripted agent that
// needs no account. It implements the whole of [sdk.Adapter] in the least code
// that does so safely: start from it to write an adapter of your own.
package example

import (
	"context"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example/store"
	"mam.local/mam/sdk/uuids"
)

const homeRoot sdk.RootName = "home"

// Adapter keeps no state, since the host may replace its process at any time.
type Adapter struct{ sdk.Unsupported }

var _ sdk.Adapter = Adapter{}

// Describe implements [sdk.Adapter].
func (Adapter) Describe(context.Context) (sdk.Description, error) {
	return sdk.Description{
		Name:    "example",
		Version: "1.0.0",
		Capabilities: []sdk.Capability{
			sdk.CanList, sdk.CanPurge, sdk.CanUsage, sdk.CanFullPermissions, sdk.CanSignal, sdk.CanAnswer,
		},
		Executable: "mam-example-agent",
		Roots: []sdk.Root{{
			Name:      homeRoot,
			Templates: []string{"${" + store.HomeVariable + "}", "${HOME}/.mam-example"},
			Erasable:  true,
		}},
		Markers: []string{store.ConversationVariable},
	}, nil
}

// Launch implements [sdk.Adapter]. The agent asks only where a task tells it to
// and calls no tools, so the permission level and MCP servers need no flag.
func (Adapter) Launch(_ context.Context, _ sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	for _, arg := range req.Args {
		if name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "="); name == "resume" || name == "session-id" {
			return sdk.LaunchPlan{}, fmt.Errorf(
				"%s would change the conversation, which mam chooses: leave it out", arg)
		}
	}
	flag, id := "--session-id", req.Conversation
	if req.Resume {
		flag = "--resume"
	} else if id == "" {
		id = uuids.New()
	}
	if !uuids.Valid(id) {
		return sdk.LaunchPlan{}, malformed(id)
	}
	args := []string{flag, string(id)}
	if req.Model != "" {
		args = append(args, "--model", req.Model)
	}
	if len(req.Hook.Tell) > 0 {
		args = append(args, "--tell", shellquote.Join(req.Hook.Tell...), "--ask", shellquote.Join(req.Hook.Ask...))
	}
	return sdk.LaunchPlan{
		Args:         append(args, req.Args...),
		Conversation: id,
		Keys: sdk.Keys{
			Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape}},
			Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
			Exit:      []sdk.Stroke{{Line: "/exit"}},
		},
	}, nil
}

func malformed(id sdk.ConversationID) error {
	return fmt.Errorf("%q is not a conversation id: give the whole UUID", id)
}
