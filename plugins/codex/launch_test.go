package codex

import (
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func TestLaunchStaysInTheSandboxAndOffTheDaemon(t *testing.T) {
	const id = "01a2af18-8177-7372-8b1a-913f06097d07"
	for want, req := range map[string]sdk.LaunchRequest{
		"--no-daemon --sandbox=workspace-write --ask-for-approval=on-request --config": {},
		"--no-daemon --sandbox=workspace-write --ask-for-approval=never " +
			"--model=m --config": {Permissions: sdk.PermissionsAuto, Model: "m"},
		"--no-daemon --ask-for-approval=on-request --config": {
			Model: "m", Args: []string{"-sread-only", "-m", "review"},
		},
		"resume " + id + " --no-daemon": {
			Resume: true, Conversation: upper(id),
		},
		`mcp_servers.mam={command="/a \u0022b",args=["mcp"],env={"K"="\u000A"}}`: {
			MCP: []sdk.MCPServer{{Name: "mam", Argv: []string{`/a "b`, "mcp"}, Env: map[string]string{"K": "\n"}}},
		},
	} {
		if got := strings.Join(must(Adapter{}.Launch(t.Context(), sdk.Home{}, req)).Args,
			" "); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestArgumentsThatLeaveTheSessionAreRefused(t *testing.T) {
	for _, args := range []string{
		"resume --last", "-m x fork", "--remote=unix://", "-C/elsewhere", "--worktree", "exec hello", "--cloud",
	} {
		if _, err := (Adapter{}).Launch(t.Context(), sdk.Home{},
			sdk.LaunchRequest{Args: strings.Fields(args)}); err == nil {
			t.Errorf("%s was accepted", args)
		}
	}
}
