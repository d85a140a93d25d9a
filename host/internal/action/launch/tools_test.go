package launch

import (
	"context"
	"testing"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/sdk"
)

func TestToolsAndHooksAreAddedToTheCallersVariableOrLeftOut(t *testing.T) {
	const offer = `{"mcp":{"mam":{"command":["mam"]}},"plugin":["ours"]}`
	adapter := func(_ context.Context, req sdk.LaunchRequest) (plan sdk.LaunchPlan, _ error) {
		if req.MCP != nil || req.Hook.Tell != nil {
			plan.Env = map[string]string{"CONFIG": offer}
		}
		return plan, nil
	}
	for users, want := range map[string]string{
		"":                    offer,
		"{ // with a comment": "",
		"null":                "",
		`{"plugin":["own"],"rules":{"z":1,"a":2}}`: `{"mcp":{"mam":{"command":["mam"]}},"plugin":["own","ours"],` +
			`"rules":{"z":1,"a":2}}`,
		`{"mcp":{"mam":{"command":["own"]}}}`: `{"mcp":{"mam":{"command":["own"]}},"plugin":["ours"]}`,
	} {
		l := Launcher{Log: hclog.NewNullLogger()}
		req := sdk.LaunchRequest{Hook: sdk.Hook{Tell: []string{"tell"}}}
		plan, err := l.planWithTools(t.Context(), adapter, req, config.Environ{"CONFIG=" + users})
		if got := plan.Env["CONFIG"]; got != want || err != nil {
			t.Errorf("%s becomes %s, %v", users, got, err)
		}
	}
}
