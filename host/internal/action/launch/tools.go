package launch

import (
	"context"
	"encoding/json"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/sdk"
)

// planner asks an adapter how to start its agent.
type planner func(context.Context, sdk.LaunchRequest) (sdk.LaunchPlan, error)

// planWithTools plans a launch that offers mam's MCP server and hooks. An adapter may pass those in a variable
// whose own value it must not see. If the caller has set that, they are added to it, or else left out.
func (l *Launcher) planWithTools(
	ctx context.Context, launch planner, req sdk.LaunchRequest, caller config.Environ,
) (sdk.LaunchPlan, error) {
	plain := req
	plain.Hook = sdk.Hook{}
	bare, err := launch(ctx, plain)
	if err != nil {
		return bare, err
	}
	req.MCP = []sdk.MCPServer{l.toolServer(req.Folder)}
	plan, err := launch(ctx, req)
	for name, value := range plan.Env {
		if _, anyway := bare.Env[name]; anyway || caller.Get(name) == "" || caller.Get(name) == value {
			continue
		}
		merged, ok := mergeJSON([]byte(caller.Get(name)), []byte(value), 2)
		if !ok {
			l.Log.Warn(req.Session + " is not offered mam's MCP tools or hooks, since they would replace your " +
				name + ": make it plain JSON to have both")
			return bare, nil
		}
		plan.Env[name] = string(merged)
	}
	return plan, err
}

// mergeJSON adds to the user's object or list. Below a depth the user's
// value stands, and keeps its text, since the order of its keys may matter.
func mergeJSON(users, added []byte, depth int) (merged []byte, ok bool) {
	var own, more map[string]json.RawMessage
	var list, tail []json.RawMessage
	switch {
	case depth == 0:
	case json.Unmarshal(users, &list) == nil && json.Unmarshal(added, &tail) == nil:
		merged, _ = json.Marshal(append(list, tail...)) // it has just been parsed
	case json.Unmarshal(users, &own) == nil && own != nil && json.Unmarshal(added, &more) == nil:
		for key, value := range more {
			if own[key] == nil {
				own[key] = value
			} else if both, ok := mergeJSON(own[key], value, depth-1); ok {
				own[key] = both
			}
		}
		merged, _ = json.Marshal(own)
	}
	return merged, merged != nil
}

// toolServer names the variables that locate mam's files, since some agents pass none on.
// They end up on the agent's command line, so none may hold a secret.
func (l *Launcher) toolServer(folder string) sdk.MCPServer {
	caller, env := config.Environ(l.Caller), map[string]string{}
	for _, entry := range caller.ForSupervisor() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"} {
		if value := caller.Get(name); value != "" {
			env[name] = value
		}
	}
	return sdk.MCPServer{Name: "mam", Argv: []string{l.Mam, "mcp", "--workspace", folder}, Env: env}
}
