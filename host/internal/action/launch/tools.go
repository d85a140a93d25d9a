package launch

import (
	"context"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/sdk"
)

// planner asks an adapter how to start its agent.
type planner func(context.Context, sdk.LaunchRequest) (sdk.LaunchPlan, error)

// planWithTools plans a launch that offers mam's MCP server. An adapter may pass that in a variable
// whose own value it must not see. If the caller has set that variable, their value wins over the offer.
func (l *Launcher) planWithTools(
	ctx context.Context, launch planner, req sdk.LaunchRequest, caller config.Environ,
) (sdk.LaunchPlan, error) {
	bare, err := launch(ctx, req)
	if err != nil {
		return bare, err
	}
	req.MCP = []sdk.MCPServer{l.toolServer(req.Folder)}
	plan, err := launch(ctx, req)
	for name, value := range plan.Env {
		if _, anyway := bare.Env[name]; !anyway && caller.Get(name) != "" && caller.Get(name) != value {
			l.Log.Warn(req.Session + " is not offered mam's MCP tools, since they would replace your " + name +
				": add `mam mcp` there to have both")
			return bare, nil
		}
	}
	return plan, err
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
