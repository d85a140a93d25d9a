package claude

import (
	"slices"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func request(args ...string) sdk.LaunchRequest {
	return sdk.LaunchRequest{
		Folder: "/w (1)", Mailboxes: "/w (1)/.mam/jobs", MamCommand: "/bin/mam",
		Permissions: sdk.PermissionsAsk, Args: args,
	}
}

func TestNoFlagCanSwallowTheUsersArguments(t *testing.T) {
	for level, mode := range map[sdk.Permissions]string{sdk.PermissionsAsk: "manual", sdk.PermissionsAuto: "dontAsk"} {
		req := request("hello", "--append-system-prompt", "-c is a flag", "--", "-c")
		req.Permissions = level
		req.Model = "opus"
		req.MCP = []sdk.MCPServer{{Name: "mam", Argv: []string{"/bin/mam", "mcp"}}}
		plan := must(adapter.Launch(t.Context(), sdk.Home{}, req))
		own := plan.Args[:len(plan.Args)-len(req.Args)]
		if !slices.Equal(plan.Args[len(own):], req.Args) ||
			slices.ContainsFunc(own, func(arg string) bool { return !strings.Contains(arg, "=") }) {
			t.Errorf("%s: %q", level, plan.Args)
		}
		for _, want := range []string{
			"--permission-mode=" + mode, "--model=opus", "--session-id=" + strings.ToLower(string(plan.Conversation)),
			`--mcp-config={"mcpServers":{"mam":{"command":"/bin/mam","args":["mcp"]}}}`,
		} {
			if !slices.Contains(own, want) {
				t.Errorf("%s: no %s in %q", level, want, own)
			}
		}
	}
}

func TestTheReportRuleSurvivesAnyPath(t *testing.T) {
	for command, want := range map[string]string{
		`'/it'\''s, 한글/mam'`: `--allowedTools=Bash('/it'\\''s, 한글/mam' report:*)`,
		`'/a (b)/mam'`:       `--settings={"permissions":{"allow":["Bash('/a \\(b\\)/mam' report:*)"]}}`,
	} {
		req := request()
		req.MamCommand = command
		args := must(adapter.Launch(t.Context(), sdk.Home{}, req)).Args
		if !slices.Contains(args, want) || !slices.Contains(args, "--allowedTools=Edit(/.mam/jobs/**)") {
			t.Errorf("%s: %q", command, args)
		}
	}
}

func TestResumeKeepsTheIDsLetterCase(t *testing.T) {
	req := request()
	req.Resume, req.Conversation = true, upper(id)
	if plan := must(adapter.Launch(t.Context(), sdk.Home{}, req)); !slices.Contains(plan.Args,
		"--resume="+string(upper(id))) {
		t.Errorf("got %q", plan.Args)
	}
	req.Conversation = ""
	if plan, err := adapter.Launch(t.Context(), sdk.Home{}, req); err == nil {
		t.Errorf("with no id: %q", plan.Args)
	}
}

func TestArgumentsThatLoseTheConversationAreRefused(t *testing.T) {
	for _, arg := range []string{
		"--resume", "--resume=a b", "-rX", "-c", "-cp", "--continue", "--session-id=x", "--fork-session", "--bg", "-w",
	} {
		if _, err := adapter.Launch(t.Context(), sdk.Home{}, request("--verbose", arg)); err == nil {
			t.Errorf("%s was accepted", arg)
		}
	}
}
