// Package copilot is mam's adapter for GitHub Copilot CLI.
package copilot

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
	"mam.local/mam/sdk/holder"
)

// box is the row with the folder, the input box and the footer. In a terminal that tells its colours, the box is
// tinted and has no prompt.
const box = `(?:\n [/~…].*(?:\n [^ ●❯✗].*)?)?\n(?:─+\n❯|╻▄+\n┃).*(?:\n[ ┃] .*)*\n(?:─+|╹▀+)(?:\n .*){0,3}\z`

// Adapter serves copilot.
var Adapter = basic.Agent{
	Name: "copilot", Version: "1.0.0", Command: "copilot", TestedVersion: "1.0.102",
	Markers: []string{
		"COPILOT_AGENT_SESSION_ID", "COPILOT_CLI", "COPILOT_CLI_BINARY_VERSION", "COPILOT_CLI_RESOLVED_DIST_DIR",
		"COPILOT_LOADER_PID",
	},
	Capabilities: []sdk.Capability{sdk.ReportsApart},

	NewArgs: []string{"--session-id={id}"}, ResumeArgs: []string{"--resume={id}"},
	AskArgs:  []string{"--allow-tool=write({mailboxes}/**)"},
	AutoArgs: []string{"--allow-all", "--no-ask-user"}, FullArgs: []string{"--allow-all", "--no-ask-user"},
	Adjust: adjust,
	Refused: []string{
		"--session-id", "--resume", "-r", "--continue", "--connect", "-C", "--worktree", "--prompt", "-p", "--acp",
	},
	Keys: sdk.Keys{
		Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape, Pause: 200 * time.Millisecond}, {Key: sdk.KeyEscape}},
		Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
		Exit:      []sdk.Stroke{{Line: "/exit"}},
	},

	View:  basic.View{Rows: 30, Scrollbar: "┃"},
	Ready: `^(?:─+\n❯|╻▄+\n┃)(.*(?:\n[ ┃] .*)*)\n(?:─+|╹▀+)(?:\n .*){1,3}\z`,
	Rules: []basic.Rule{
		{State: sdk.StateBlocked, Pattern: `^╭─+╮\n(?P<detail>(?:│.*\n)+?)│ [❯ ] 1\. .*(?:\n│.*)*\n╰─+╯\z`},
		{State: sdk.StateBlocked, Pattern: `^│ (?P<detail>.*)(?:\n│ *│)*\n│ [❯ ] 1\. .*(?:\n│.*)*\n╰─+╯\z`},
		{
			State: sdk.StateBlocked, Detail: "its shell mode is on: press Esc to leave it",
			Pattern: `^.*(?:^ |· )Shell ·.*(?:\n .*){0,2}\z`,
		},
		{
			State: sdk.StateBlocked, Detail: "vim's normal mode is on: press i to leave it",
			Pattern: `^ -- NORMAL --.*(?:\n .*){0,2}\z`,
		},
		{
			State: sdk.StateBlocked, Detail: "the sidebar is open: press Right to close it",
			Pattern: `^.*│.*close sidebar.*(?:\n.*){0,2}\z`,
		},
		// A shell that the model has left running does not hold up the next message.
		{State: sdk.StateIdle, Pattern: `^ [○◎●◉∙] Waiting for background shells.*(?:\n .*)*\z`},
		{State: sdk.StateStarting, Pattern: `^(?:─+|╹▀+)\n [○◎●◉∙] (?:Loading|Resuming).*(?:\n .*)*\z`},
		{State: sdk.StateWorking, Pattern: `^(?:─+|╹▀+)\n [○◎●◉∙] .*(?:\n .*)*\z`},
		{State: sdk.StateNeedsLogin, Pattern: `^(?P<detail>Please use /login.*)` + box},
		{
			// A command that fails has the same sign.
			State: sdk.StateAPIError,
			Pattern: `^ ✗ (?P<detail>(?:\d{3} |Failed to get|Execution failed|Authentication|` +
				`Model|Sorry|You|Quota|Rate).*(?:\n   .*)*)` + box,
		},
	},
	IsCommand: basic.Detached,

	Records: &basic.Records{
		Home:        []string{"${COPILOT_HOME}", "${HOME}/.copilot"},
		Transcripts: []string{"session-state/{id}/events.jsonl"},
		Read:        basic.JSON(read),
		Holds:       holds,
		Erasable:    true,
		Parts:       []string{"session-state/{id}", "session-state/.session-operation-locks/{id}.lock"},
		Shared: []string{
			"session-store.db*", "command-history-state.json", "open-sessions-state.json", "sidebar-sessions-state",
			"logs",
		},
	},
}

func adjust(_ sdk.Home, req sdk.LaunchRequest, plan *sdk.LaunchPlan) error {
	switch {
	case req.Permissions == sdk.PermissionsFull:
		plan.Env = map[string]string{"COPILOT_ALLOW_ALL": "true"} // it trusts the folder
	// A rule names a whole program, and one for mam would let the agent run any command through it.
	case !req.Permissions.Unattended() && strings.HasSuffix(strings.TrimRight(req.MamCommand, "'"), sdk.Reporter):
		plan.Args = append(plan.Args, "--allow-tool=shell("+req.MamCommand+")", "--add-dir="+filepath.Dir(req.Mam))
	}
	return nil
}

type event struct {
	Type, ID string
	Data     struct {
		Content string
		Context struct{ Cwd string }
		Usage   struct{ InputTokens, OutputTokens, CacheReadTokens, CacheWriteTokens int64 }
	}
}

func read(e event) basic.Line {
	line, used := basic.Line{Folder: e.Data.Context.Cwd, Stamp: e.ID}, e.Data.Usage
	switch e.Type {
	case "user.message":
		line.Prompt = e.Data.Content
	case "assistant.message":
		line.Reply = e.Data.Content
	case "session.usage_record":
		line.Tokens = sdk.Usage{
			InputTokens:  used.InputTokens - used.CacheReadTokens - used.CacheWriteTokens,
			OutputTokens: used.OutputTokens, CacheReadTokens: used.CacheReadTokens,
			CacheWriteTokens: used.CacheWriteTokens,
		}
	}
	return line
}

// holds goes by the file that a process keeps open in the folder of each of its conversations.
func holds(_ sdk.Home, p sdk.Process) (claims []holder.Claim, _ error) {
	for _, file := range p.OpenFiles {
		if folder, name := filepath.Split(file); name == fmt.Sprintf("inuse.%d.hold", p.PID) {
			claims = append(claims, holder.Claim{Conversation: sdk.ConversationID(filepath.Base(folder))})
		}
	}
	return claims, nil
}
