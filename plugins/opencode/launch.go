package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/sdk"
)

// Launch implements [sdk.Adapter]. OpenCode chooses a new conversation's id, at the first prompt.
func (Adapter) Launch(_ context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	if err := checkArgs(req); err != nil {
		return sdk.LaunchPlan{}, err
	}
	plan := sdk.LaunchPlan{
		Env: map[string]string{"OPENCODE_DISABLE_AUTOUPDATE": "1"},
		// Ctrl-C quits at an empty box, so it neither interrupts nor clears.
		Keys: sdk.Keys{
			// Two Escapes that arrive together are read as one key.
			Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape, Pause: 300 * time.Millisecond}, {Key: sdk.KeyEscape}},
			Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
			// An Enter straight after "/exit" can be lost while the command menu opens.
			Exit: []sdk.Stroke{{Key: sdk.KeyCtrlC}},
		},
	}
	var err error
	switch req.Permissions {
	case sdk.PermissionsAuto, sdk.PermissionsFull:
		// The flag approves what would ask, but leaves the model its tool for asking the user.
		plan.Args = []string{"--auto"}
		plan.Env[permissionVariable], err = withRules(home.Vars[permissionVariable], `{"question*":"deny"}`)
	case sdk.PermissionsAsk, "":
		plan.Env[permissionVariable], err = jobRules(req, home.Vars[permissionVariable])
	default:
		err = fmt.Errorf("unknown permission level %q: use ask, auto or full", req.Permissions)
	}
	plugins := attach(&plan, req)
	if err == nil && len(req.MCP)+len(plugins) > 0 {
		plan.Env["OPENCODE_CONFIG_CONTENT"], err = processConfig(req.MCP, plugins)
	}
	if err == nil && req.Resume {
		plan.Args = append(plan.Args, "--session="+string(req.Conversation))
		plan.Conversation = req.Conversation
		err = checkID(req.Conversation)
	}
	if err != nil {
		return sdk.LaunchPlan{}, err
	}
	if req.Model != "" {
		plan.Args = append(plan.Args, "--model="+req.Model)
	}
	plan.Args = append(plan.Args, req.Args...)
	return plan, nil
}

// jobRules adds what every job needs to the rules in the user's variable.
func jobRules(req sdk.LaunchRequest, users string) (string, error) {
	mailboxes, err := filepath.Rel(req.Folder, req.Mailboxes)
	if err != nil || !filepath.IsLocal(mailboxes) {
		return "", fmt.Errorf("the mailboxes %q are not below the folder %q", req.Mailboxes, req.Folder)
	}
	// Paths are matched from the top of the repository, which may be above the folder.
	files := map[string]string{mailboxes + "/*": "allow", "*/" + mailboxes + "/*": "allow"}
	// A pattern has no escapes, and "?" is the narrowest that matches a star.
	report := map[string]string{strings.ReplaceAll(req.MamCommand, "*", "?") + " report *": "allow"}
	// Under a tool's plain name, these would replace a "bash": "ask" in the user's
	// config, and so allow every command. As a pattern, the name is a rule of its own.
	rules, err := json.Marshal(map[string]map[string]string{"bash*": report, "edit*": files, "read*": files})
	if err != nil {
		return "", err
	}
	return withRules(users, string(rules))
}

// withRules joins two JSON objects of rules. The last rule that matches wins, so the user's keep their order.
func withRules(users, rules string) (string, error) {
	users = strings.TrimSpace(cmp.Or(users, "{}"))
	if !json.Valid([]byte(users)) || users[0] != '{' {
		return "", fmt.Errorf("%s is not a JSON object: correct it or unset it", permissionVariable)
	}
	if inner := strings.TrimSpace(users[1 : len(users)-1]); inner != "" {
		return "{" + inner + "," + rules[1:], nil
	}
	return rules, nil
}

// processConfig is config for this process only, which OpenCode lays over the user's.
func processConfig(servers []sdk.MCPServer, plugins []string) (string, error) {
	type entry struct {
		Type        string            `json:"type"`
		Command     []string          `json:"command"`
		Environment map[string]string `json:"environment,omitempty"`
	}
	entries := map[string]entry{}
	for _, server := range servers {
		if len(server.Argv) == 0 {
			return "", fmt.Errorf("the MCP server %q has no command", server.Name)
		}
		entries[server.Name] = entry{Type: "local", Command: server.Argv, Environment: server.Env}
	}
	text, err := json.Marshal(struct {
		MCP          map[string]entry `json:"mcp"`
		Plugins      []string         `json:"plugin,omitempty"`
		Experimental map[string]bool  `json:"experimental"`
	}{
		MCP: entries, Plugins: plugins,
		// A paste of over 150 characters would be folded, and mam could not tell its own line in the box.
		Experimental: map[string]bool{"disable_paste_summary": true},
	})
	// OpenCode expands these in a config's text before it parses it.
	return strings.NewReplacer("{env:", `\u007benv:`, "{file:", `\u007bfile:`).Replace(string(text)), err
}

func checkArgs(req sdk.LaunchRequest) error {
	takesValue := false
	for _, arg := range req.Args {
		if !strings.HasPrefix(arg, "-") {
			if !takesValue {
				return fmt.Errorf("OpenCode would take %q for a command or another folder: leave it out", arg)
			}
			takesValue = false
			continue
		}
		flag, _, joined := strings.Cut(arg, "=")
		short := !strings.HasPrefix(flag, "--")
		switch {
		case flag == "--session", flag == "--continue", flag == "--fork", short && strings.ContainsAny(flag, "sc"):
			return fmt.Errorf("%s would change the conversation, which mam chooses: leave it out, "+
				"and reopen a session with mam resume", flag)
		case flag == "--mini":
			return fmt.Errorf("%s would leave mam no prompt that it knows to type at: leave it out", flag)
		case (flag == "-m" || flag == "--model") && req.Model != "":
			return fmt.Errorf("%s names a second model: give only mam's --model", flag)
		}
		takesValue = !joined && flag != "--" && flag != "--auto" && flag != "--pure"
	}
	return nil
}
