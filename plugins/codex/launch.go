package codex

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/uuids"
)

// workspaceWrite is the sandbox that lets a job read its brief, write in its mailbox and report, all unasked.
const workspaceWrite = "workspace-write"

// Launch implements [sdk.Adapter]. Codex refuses a flag that is given twice, so
// each of mam's yields to the user's.
func (Adapter) Launch(_ context.Context, home sdk.Home, req sdk.LaunchRequest) (sdk.LaunchPlan, error) {
	given, err := userFlags(req.Args)
	if err != nil {
		return sdk.LaunchPlan{}, err
	}
	plan := sdk.LaunchPlan{Keys: sdk.Keys{
		// Ctrl-C would quit if the turn had just ended.
		Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape}},
		Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
		Exit:      []sdk.Stroke{{Line: "/exit"}},
	}}
	if req.Resume {
		if !uuids.Valid(req.Conversation) {
			return sdk.LaunchPlan{}, malformed(req.Conversation)
		}
		plan.Conversation = lower(req.Conversation)
		plan.Args = []string{"resume", string(plan.Conversation)}
	}
	sandbox, approval := workspaceWrite, "on-request"
	settings := []string{
		"check_for_update_on_startup=false", "notice.hide_rate_limit_model_nudge=true", `tui.resume_cwd="current"`,
	}
	switch req.Permissions {
	case sdk.PermissionsFull:
		sandbox, approval = "danger-full-access", "never"
		settings = append(settings, usersSettings(home, given).shell()...)
	case sdk.PermissionsAuto:
		approval = "never"
		own := usersSettings(home, given)
		settings = append(settings, own.shell()...)
		if given.keepSandbox() {
			settings = append(settings, own.caches(req)...)
		}
		if given.keepSandbox() && !own.choosesNetwork() {
			var network []string
			network, plan.Files = own.loopback(req)
			settings = append(settings, network...)
		}
	case sdk.PermissionsAsk, "":
	default:
		return sdk.LaunchPlan{}, fmt.Errorf("unknown permission level %q: use ask, auto or full", req.Permissions)
	}
	unless := func(arg string, rivals ...string) {
		flag, _, _ := strings.Cut(arg, "=")
		if !given.has(flag) && !slices.ContainsFunc(rivals, given.has) {
			plan.Args = append(plan.Args, arg)
		}
	}
	// The shared daemon gives one pane another's environment, and works on after a pane has gone.
	unless("--no-daemon")
	presets := append([]string{"--approve-for-me"}, bypassFlags...)
	unless("--sandbox="+sandbox, presets...)
	unless("--ask-for-approval="+approval, presets...)
	if req.Model != "" {
		unless("--model=" + req.Model)
	}
	for _, server := range req.MCP {
		setting, err := mcpSetting(server, req.Permissions)
		if err != nil {
			return sdk.LaunchPlan{}, err
		}
		settings = append(settings, setting)
	}
	for _, setting := range append(settings, hookSettings(home, given, req.Hook)...) {
		plan.Args = append(plan.Args, "--config="+setting)
	}
	if given.keepSandbox() {
		// The sandbox follows a person's /cd, and would leave the mailboxes behind.
		plan.Args = append(plan.Args, "--add-dir="+req.Folder)
	}
	plan.Args = append(plan.Args, req.Args...)
	return plan, nil
}

var serverName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func mcpSetting(server sdk.MCPServer, permissions sdk.Permissions) (string, error) {
	if !serverName.MatchString(server.Name) || len(server.Argv) == 0 {
		return "", fmt.Errorf("the MCP server %q needs a command, and a name of letters, digits, - and _", server.Name)
	}
	var args, env []string
	for _, arg := range server.Argv[1:] {
		args = append(args, quote(arg))
	}
	for _, name := range slices.Sorted(maps.Keys(server.Env)) {
		env = append(env, quote(name)+"="+quote(server.Env[name]))
	}
	fields := fmt.Sprintf("command=%s,args=[%s],env={%s}",
		quote(server.Argv[0]), strings.Join(args, ","), strings.Join(env, ","))
	if permissions.Unattended() {
		fields += `,default_tools_approval_mode="approve"`
	}
	return "mcp_servers." + server.Name + "={" + fields + "}", nil
}

// quote makes a TOML string, whose escapes are not Go's.
func quote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if r == '"' || r == '\\' || unicode.IsControl(r) {
			fmt.Fprintf(&quoted, `\u%04X`, r)
		} else {
			quoted.WriteRune(r)
		}
	}
	return `"` + quoted.String() + `"`
}

var (
	longFlags = map[string]string{
		"-a": "--ask-for-approval", "-C": "--cd", "-c": "--config", "-i": "--image", "-m": "--model", "-p": "--profile",
		"-s": "--sandbox",
	}
	bypassFlags = []string{"--dangerously-bypass-approvals-and-sandbox", "--yolo"}
	valueFlags  = strings.Fields(
		"--add-dir --ask-for-approval --config --disable --enable --image --local-provider --model --profile --sandbox")
	subcommands = strings.Fields(
		`agents app-server archive completion debug delete doctor e exec exec-server features help login logout
		mcp migrate-nfs-db migrate-rollouts plugin queue remote-control review sandbox unarchive update`)
)

// flags holds each flag's values, by its long name.
type flags map[string][]string

func (f flags) has(flag string) bool { return len(f[flag]) > 0 }

// keepSandbox reports whether Codex still runs in its workspace-write sandbox.
func (f flags) keepSandbox() bool {
	other := func(mode string) bool { return mode != workspaceWrite }
	return !slices.ContainsFunc(bypassFlags, f.has) && !slices.ContainsFunc(f["--sandbox"], other)
}

// userFlags returns the flags that the user gave, and refuses those that mam cannot follow.
func userFlags(args []string) (flags, error) {
	given := flags{}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		if long, ok := longFlags[flag[:min(2, len(flag))]]; ok {
			flag, value, joined = long, strings.TrimPrefix(args[i][2:], "="), len(args[i]) > 2
		}
		switch {
		case slices.Contains([]string{"resume", "fork", "--last", "--all"}, flag):
			return nil, fmt.Errorf("%s would change the conversation, which mam chooses: leave it out, "+
				"and reopen a session with mam resume", flag)
		case flag == "--remote", flag == "--cloud", slices.Contains(subcommands, args[i]):
			return nil, fmt.Errorf("%s would take Codex out of its pane: leave it out", flag)
		case flag == "--cd", flag == "--worktree":
			return nil, fmt.Errorf("%s would move Codex away from the folder that holds its briefs: leave it out, "+
				"and start the session in that folder", flag)
		case !joined && slices.Contains(valueFlags, flag) && i+1 < len(args):
			i++
			value = args[i]
		}
		given[flag] = append(given[flag], value)
	}
	return given, nil
}
