// Package qwen is mam's adapter for Qwen Code.
package qwen

import (
	"path/filepath"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
)

// processes is the root of the records of running agents, which QWEN_RUNTIME_DIR does not move.
const processes sdk.RootName = "processes"

// box is the input box, and the footer with its list of sub-agents.
const box = `\n─.*─\n[>*].*(?:\n  .*)*\n─+(?:\n .*){0,10}\z`

// menu is a dialog's choices, which take their place.
const menu = `\n *(?:│ +)?(?:› )?1\. .*(?:\n[^─\n].*)*\z`

// Adapter serves qwen.
var Adapter = basic.Agent{
	Name: "qwen", Version: "1.0.0", Command: "qwen", TestedVersion: "0.24.4",
	Markers: []string{
		"QWEN_CODE", "QWEN_CODE_AGENT_ID", "QWEN_CODE_CLI", "QWEN_CODE_LAUNCHER_PID", "QWEN_CODE_MESSAGING_*",
		"QWEN_CODE_NO_RELAUNCH", "QWEN_CODE_PRIVATE_*", "QWEN_CODE_PROJECT_DIR", "QWEN_CODE_PROMPT_ID",
		"QWEN_CODE_SESSION_ID",
	},

	NewArgs: []string{"--session-id", "{id}"}, ResumeArgs: []string{"--resume", "{id}"},
	AskArgs:  []string{"--allowed-tools=Bash({mam} report *)", "--allowed-tools=Edit(/{mailboxes}/**)"},
	AutoArgs: []string{"--approval-mode=yolo"}, FullArgs: []string{"--approval-mode=yolo", "--sandbox=false"},
	ModeFlags: []string{"--approval-mode", "--yolo", "-y"},
	Adjust: func(_ sdk.Home, _ sdk.LaunchRequest, plan *sdk.LaunchPlan) error {
		// Only its colour tells a suggestion in the input box from a draft.
		plan.Env = map[string]string{"NO_COLOR": ""}
		return nil
	},
	Refused: []string{
		"--session-id", "--resume", "-r", "--continue", "-c", "--fork-session", "--worktree", "--prompt", "-p", "--acp",
	},
	Keys: sdk.Keys{
		Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape}},
		Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
		Exit:      []sdk.Stroke{{Line: "/quit"}},
	},

	View: basic.View{Rows: 30},
	// The cursor is on a suggestion's first letter. A command or a file's name is coloured too.
	Ready: `^─.*─\n[>*](?: +Type your message or.*| [^/@\n](?P<coloured>.+(?:\n  .*)*)|(.*(?:\n  .*)*))` +
		`\n─+(?:\n .*){0,10}\z`,
	Rules: []basic.Rule{
		{State: sdk.StateBlocked, Pattern: `^  \? (?P<detail>.*?)(?: +←)?(?:\n[^─\n].*)*` + menu},
		{State: sdk.StateBlocked, Pattern: `^(?P<detail>.*\n.*)` + menu},
		{
			State: sdk.StateBlocked, Detail: "the keys go to the list of tasks: press Esc to leave it",
			Pattern: `^─+(?:\n .*)*\n .*(?:(?P<inverse>\d+ [a-z]+)|Enter detail).*(?:\n .*)*\z`,
		},
		{State: sdk.StateNeedsLogin, Pattern: `^ *│ (?P<detail>Connect a Provider) .*(?:\n *[│└].*)+\z`},
		{State: sdk.StateWorking, Pattern: `^  [^ ◆●>✓].*\n?.*esc\s+to\s+cancel\)(?:\n[^─\n].*){0,8}` + box},
		{State: sdk.StateWorking, Pattern: `^ +Enter to steer.*(?:\n .*)*\z`},
		{State: sdk.StateAPIError, Pattern: `^  ✕.? (?P<detail>(?:\[API Error|Quota exhausted).*(?:\n    .*)*)` + box},
	},
	IsCommand: basic.Detached,

	Roots: []sdk.Root{{Name: processes, Templates: []string{"${QWEN_HOME}/sessions", "${HOME}/.qwen/sessions"}}},
	Records: &basic.Records{
		Home:        []string{"${QWEN_RUNTIME_DIR}", "${QWEN_HOME}", "${HOME}/.qwen"},
		Transcripts: []string{"projects/*/chats/{id}.jsonl", "projects/*/chats/archive/{id}.jsonl"},
		Read:        basic.JSON(read),
		Holds:       holds,
		Erasable:    true,
		Parts: []string{
			"projects/*/chats/{id}.*.json*", "projects/*/subagents/{id}", "file-history/{id}", "todos/{id}.json",
			"plans/{id}*.md", "debug/{id}.txt",
		},
		Shared: []string{"tmp", "usage", "usage_record.jsonl", "memories", "projects/*/memory"},
	},
}

type entry struct {
	UUID, Type, Subtype, Cwd string
	Message                  struct{ Parts []struct{ Text string } }
	UsageMetadata            struct{ PromptTokenCount, CandidatesTokenCount, CachedContentTokenCount int64 }
}

func read(e entry) basic.Line {
	line, used := basic.Line{Folder: e.Cwd, Stamp: e.UUID}, e.UsageMetadata
	var text string
	for _, part := range e.Message.Parts {
		text += part.Text
	}
	switch {
	case e.Type == "user" && e.Subtype == "":
		line.Prompt = text
	case e.Type == "assistant":
		line.Reply = text
		line.Tokens = sdk.Usage{
			InputTokens:  used.PromptTokenCount - used.CachedContentTokenCount,
			OutputTokens: used.CandidatesTokenCount, CacheReadTokens: used.CachedContentTokenCount,
		}
	}
	return line
}

func holds(home sdk.Home, p sdk.Process) ([]holder.Claim, error) {
	running, err := record.Read[struct {
		SessionID sdk.ConversationID
		StartedAt holder.Millis
	}](filepath.Join(home.Roots[processes], holder.RecordName(p.PID)))
	switch {
	case record.Absent(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return []holder.Claim{{Conversation: running.SessionID, Started: running.StartedAt.Time()}}, nil
}
