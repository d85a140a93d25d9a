package agy

import (
	"context"
	"fmt"
	"strings"

	"mam.local/mam/sdk"
)

// Launch implements [sdk.Adapter]. agy chooses a new conversation's id. It takes
// permission rules and MCP servers only from the user's files, so none is passed.
func (a Adapter) Launch(ctx context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	if err := checkArgs(req.Args); err != nil {
		return sdk.LaunchPlan{}, err
	}
	plan := sdk.LaunchPlan{
		Env: map[string]string{"AGY_CLI_DISABLE_AUTO_UPDATE": "true"},
		// Ctrl-C or Ctrl-D, pressed twice, would quit.
		Keys: sdk.Keys{
			Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape}},
			Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
			Exit:      []sdk.Stroke{{Line: "/exit"}},
		},
	}
	switch req.Permissions {
	case sdk.PermissionsAuto, sdk.PermissionsFull:
		plan.Args = []string{"--dangerously-skip-permissions"}
	case sdk.PermissionsAsk, "":
	default:
		return sdk.LaunchPlan{}, fmt.Errorf("unknown permission level %q: use ask, auto or full", req.Permissions)
	}
	if req.Resume {
		v, err := a.Verify(ctx, home, sdk.VerifyRequest{ID: req.Conversation})
		if err != nil {
			return sdk.LaunchPlan{}, err
		}
		if !v.Exists {
			return sdk.LaunchPlan{}, fmt.Errorf("agy has no whole conversation %q, "+
				"and would hang or start a new one: create a new session instead", req.Conversation)
		}
		plan.Args, plan.Conversation = append(plan.Args, "--conversation", string(v.ID)), v.ID
	}
	if req.Model != "" {
		plan.Args = append(plan.Args, "--model", req.Model)
	}
	plan.Args = append(plan.Args, req.Args...)
	return plan, nil
}

// checkArgs knows a flag with one dash or two.
func checkArgs(args []string) error {
	for _, arg := range args {
		flag, _, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(flag, "-") {
			continue
		}
		switch strings.TrimLeft(flag, "-") {
		case "conversation", "c", "continue":
			return fmt.Errorf("%s would change the conversation, which mam chooses: leave it out, "+
				"and reopen a session with mam resume", flag)
		case "p", "print", "prompt", "remote-agent":
			return fmt.Errorf("%s would take agy out of its pane: leave it out", flag)
		case "gemini_dir", "app_data_dir":
			return fmt.Errorf("%s would move agy's conversations out of mam's sight: leave it out, "+
				"and set HOME instead", flag)
		}
	}
	return nil
}
