package gemini

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
	"mam.local/mam/sdk/record"
)

var records = &basic.Records{
	Home:        below("tmp"),
	Transcripts: []string{"*/chats/session-*-{id8}.jsonl"},
	Read:        basic.JSON(read),
	Beside: func(transcript string, head *basic.Head) error {
		return record.Forward(filepath.Join(transcript, "../../.project_root"), func(folder []byte) bool {
			head.Folder = string(folder)
			return false
		})
	},
	Erasable: true,
	Parts:    []string{"*/chats/{id}", "*/{id}", "*/tool-outputs/session-{id}", "*/logs/session-{id}.jsonl"},
	Shared:   []string{"*/logs.json", "*/shell_history", "*/memory", "*/checkpoint*"},
}

type entry struct {
	SessionID sdk.ConversationID
	ID, Type  string
	// Content is a list of parts from the user, and a string from the model.
	Content json.RawMessage
	Tokens  struct{ Input, Output, Cached int64 }
}

func read(e entry) basic.Line {
	line := basic.Line{ID: e.SessionID, Stamp: e.ID}
	var parts []struct{ Text string }
	switch {
	case e.Type == "gemini":
		_ = json.Unmarshal(e.Content, &line.Reply) // a call of a tool has no text
		line.Tokens = sdk.Usage{
			InputTokens: e.Tokens.Input - e.Tokens.Cached, OutputTokens: e.Tokens.Output,
			CacheReadTokens: e.Tokens.Cached,
		}
	case e.Type == "user" && json.Unmarshal(e.Content, &parts) == nil && len(parts) > 0 && usersOwn(parts[0].Text):
		line.Prompt = parts[0].Text
	}
	return line
}

// usersOwn tells the user's messages from the two that gemini writes in their name at the start.
func usersOwn(text string) bool {
	return !strings.HasPrefix(text, "<session_context>") && !strings.HasPrefix(text, "- **Workspace Directories")
}
