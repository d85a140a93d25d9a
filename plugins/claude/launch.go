package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/uuids"
)

// Launch implements [sdk.Adapter]. Each of its own flags is joined to its value
// with "=", since a list flag otherwise swallows the arguments after it. The
// user's come last, and so prevail.
func (Adapter) Launch(_ context.Context, _ sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	if err := checkArgs(req.Args); err != nil {
		return sdk.LaunchPlan{}, err
	}
	flag, id := "--resume=", req.Conversation
	if !req.Resume {
		// Claude Code keeps an id's letter case, and resumes by no other.
		flag, id = "--session-id=", cmp.Or(sdk.ConversationID(strings.ToLower(string(id))), uuids.New())
	}
	if !uuids.Valid(id) {
		return sdk.LaunchPlan{}, malformed(id)
	}
	args, err := permissionArgs(req)
	if err != nil {
		return sdk.LaunchPlan{}, err
	}
	if len(req.MCP) > 0 {
		servers, err := mcpConfig(req.MCP)
		if err != nil {
			return sdk.LaunchPlan{}, err
		}
		args = append(args, "--mcp-config="+servers)
	}
	if req.Model != "" {
		args = append(args, "--model="+req.Model)
	}
	var files map[string]string
	if len(req.Hook.Tell) > 0 && req.FilesFolder != "" {
		files, err = plugin(req.Hook)
		if err != nil {
			return sdk.LaunchPlan{}, err
		}
		args = append(args, "--plugin-dir="+req.FilesFolder)
	}
	return sdk.LaunchPlan{
		Files: files,
		Args:  slices.Concat(args, []string{flag + string(id)}, req.Args),
		Env: map[string]string{
			"DISABLE_AUTOUPDATER":                 "1",
			"CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY": "1",
			// Under NO_COLOR, a suggested prompt in the box cannot be told from a draft.
			"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
			// The Left key would move the conversation to a shared daemon, under a new id.
			"CLAUDE_CODE_DISABLE_AGENT_VIEW": "1",
			// One job's cd must not last into the next.
			"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1",
		},
		Conversation: id,
		Keys: sdk.Keys{
			// A second Escape would open the rewind menu, and a second Ctrl-C quit.
			Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape}},
			// Ctrl-U takes one row of a wrapped line, from the end.
			Clear: []sdk.Stroke{{Key: sdk.KeyCtrlU}},
			Exit:  []sdk.Stroke{{Line: "/exit"}},
		},
	}, nil
}

// permissionArgs always name a mode: the default depends on the account, and a
// resumed conversation would bring back its last one.
func permissionArgs(req sdk.LaunchRequest) ([]string, error) {
	// In a worktree of its own Claude Code may not write in the mailbox, and a loop would miss its work.
	const stayInFolder = "--disallowedTools=EnterWorktree"
	// Leaving plan mode needs a person, whatever the mode before it.
	const unattended = stayInFolder + ",EnterPlanMode"
	switch req.Permissions {
	case sdk.PermissionsFull:
		// The level is the consent that the mode's warning would ask for. This mode still shows the model's questions.
		const settings = `--settings={"skipDangerousModePermissionPrompt":true,"sandbox":{"enabled":false}}`
		return []string{"--permission-mode=bypassPermissions", settings, unattended + ",AskUserQuestion"}, nil
	case sdk.PermissionsAuto:
		// In dontAsk, what is not allowed is denied with no dialog. That takes in the files that Claude Code
		// protects, such as .npmrc, which no rule opens. In any other mode that root may use, they open a dialog.
		tools := []string{"Bash", "Read", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch", "Skill", "Agent"}
		for _, server := range req.MCP {
			tools = append(tools, "mcp__"+server.Name)
		}
		return []string{"--permission-mode=dontAsk", "--allowedTools=" + strings.Join(tools, ","), unattended}, nil
	case sdk.PermissionsAsk, "":
		rules, err := jobRules(req)
		return append([]string{"--permission-mode=manual", stayInFolder}, rules...), err
	}
	return nil, fmt.Errorf("unknown permission level %q: use ask, auto or full", req.Permissions)
}

// jobRules allow what every job needs. Reading a brief needs no rule, since it is in the agent's folder.
func jobRules(req sdk.LaunchRequest) ([]string, error) {
	mailboxes, err := filepath.Rel(req.Folder, req.Mailboxes)
	if err != nil || !filepath.IsLocal(mailboxes) {
		return nil, fmt.Errorf("the mailboxes %q are not below the folder %q", req.Mailboxes, req.Folder)
	}
	// One leading slash means the starting folder, whose name then needs no escaping.
	edit := "--allowedTools=Edit(/" + mailboxes + "/**)"
	report := "Bash(" + strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(req.MamCommand) + " report:*)"
	if !strings.Contains(req.MamCommand, ")") {
		return []string{edit, "--allowedTools=" + report}, nil
	}
	// The list would end the rule at that parenthesis, escaped or not. Settings
	// are the second choice, because a --settings of the user's replaces them.
	settings, err := json.Marshal(map[string]map[string][]string{"permissions": {"allow": {report}}})
	return []string{edit, "--settings=" + string(settings)}, err
}

func mcpConfig(servers []sdk.MCPServer) (string, error) {
	type entry struct {
		Command string            `json:"command"`
		Args    []string          `json:"args,omitempty"`
		Env     map[string]string `json:"env,omitempty"`
	}
	entries := map[string]entry{}
	for _, server := range servers {
		if len(server.Argv) == 0 {
			return "", fmt.Errorf("the MCP server %q has no command", server.Name)
		}
		entries[server.Name] = entry{Command: server.Argv[0], Args: server.Argv[1:], Env: server.Env}
	}
	text, err := json.Marshal(map[string]map[string]entry{"mcpServers": entries})
	return string(text), err
}

func checkArgs(args []string) error {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		flag, _, _ := strings.Cut(arg, "=")
		if len(flag) > 2 && flag[0] == '-' && flag[1] != '-' && !strings.ContainsAny(flag, " \n") {
			flag = flag[:2] // A short flag may have its value, or more flags, attached.
		}
		switch flag {
		case "-r", "--resume", "-c", "--continue", "--session-id", "--fork-session", "--from-pr", "--teleport",
			"--no-session-persistence":
			return fmt.Errorf("%s would change the conversation, which mam chooses: leave it out, "+
				"and reopen a session with mam resume", flag)
		case "-p", "--print", "--bg", "--background", "--cloud", "--environment", "--desktop", "--tmux":
			return fmt.Errorf("%s would take Claude Code out of its pane: leave it out", flag)
		case "-w", "--worktree":
			return fmt.Errorf("%s would move Claude Code away from the folder that holds its briefs: leave it out, "+
				"and start the session in the worktree", flag)
		}
	}
	return nil
}
