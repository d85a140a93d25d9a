// Package pi is mam's adapter for the pi coding agent.
package pi

import (
	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
)

// Adapter serves pi, which asks for no permission at any level.
var Adapter = basic.Agent{
	Name: "pi", Version: "1.0.0", Command: "pi", TestedVersion: "1.11.0",
	Markers: []string{"PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE"},

	NewArgs: []string{"--session-id", "{id}"}, ResumeArgs: []string{"--session-id", "{id}"},
	FullArgs: []string{"--approve"}, ModeFlags: []string{"--no-approve", "-na"},
	Refused: []string{
		"--session", "--session-id", "--continue", "-c", "--resume", "-r", "--fork", "--no-session", "--session-dir",
		"--agent-dir", "--print", "-p", "--mode",
	},
	Keys: sdk.Keys{
		Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape}},
		Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
		Exit:      []sdk.Stroke{{Line: "/quit"}},
	},

	// Only a blank row tells the end of an error from the message after it.
	View:  basic.View{Rows: 30, Blank: true},
	Ready: `^─+\n((?:(?:[^─\n].*)?\n)+)─+\n[/~].*(?:\n.*){1,4}\z`,
	Rules: []basic.Rule{
		{
			State:   sdk.StateBlocked,
			Pattern: `^─+\n\n (?P<detail>.+)(?:\n(?:[^─\n].*)?)*\n .*cancel\n\n─+(?:\n.*){0,4}\z`,
		},
		{
			State: sdk.StateBlocked, Detail: "a menu is open: press Esc to close it",
			Pattern: `^(?:─+\n\n+[^─\n].*\n(?:(?:[^─\n].*)?\n)*| .*ctrl\+c to cancel\n)─+\n[/~].*(?:\n.*){1,4}\z`,
		},
		{State: sdk.StateWorking, Pattern: `^── [⠀-⣿] .*(?:\n(?:[^─\n].*)?)+\n─+(?:\n[^─\n].*)*\z`},
		{State: sdk.StateNeedsLogin, Pattern: `^ Warning: (?P<detail>No models available).*(?:\n.*)*\sunknown\z`},
		{
			State:   sdk.StateAPIError,
			Pattern: `^ (?P<coloured>Error:) (?P<detail>.*(?:\n .+)*)\n+(?: If this looks like.*(?:\n .+)*\n+)?─+$`,
		},
	},
	IsCommand: basic.Detached,

	Records: &basic.Records{
		Home: []string{
			"${PI_CODING_AGENT_SESSION_DIR}", "${PI_CODING_AGENT_DIR}/sessions", "${HOME}/.pi/agent/sessions",
		},
		// A folder that the user names has no subfolders.
		Transcripts: []string{"*/*_{id}.jsonl", "*_{id}.jsonl"},
		Read:        basic.JSON(read),
		Erasable:    true,
	},
}

type entry struct {
	Cwd, Timestamp string
	Message        struct {
		Role    string
		Content []struct{ Text string }
		Usage   struct{ Input, Output, CacheRead, CacheWrite int64 }
	}
}

func read(e entry) basic.Line {
	line, used := basic.Line{Folder: e.Cwd, Stamp: e.Timestamp}, e.Message.Usage
	var text string
	for _, block := range e.Message.Content {
		text += block.Text
	}
	switch e.Message.Role {
	case "user":
		line.Prompt = text
	case "assistant":
		line.Reply = text
		line.Tokens = sdk.Usage{
			InputTokens: used.Input, OutputTokens: used.Output,
			CacheReadTokens: used.CacheRead, CacheWriteTokens: used.CacheWrite,
		}
	}
	return line
}
