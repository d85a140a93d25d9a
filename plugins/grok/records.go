package grok

import (
	"encoding/json"
	"path/filepath"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

var records = &basic.Records{
	Home:        []string{"${GROK_HOME}", "${HOME}/.grok"},
	Transcripts: []string{"sessions/*/{id}/updates.jsonl"},
	Read:        basic.JSON(read),
	Beside:      beside,
	Holds:       holds,
	Erasable:    true,
	Parts:       []string{"sessions/*/{id}"},
	Shared:      []string{"sessions/session_search.sqlite*", "sessions/*/prompt_history.jsonl", "logs", "memory"},
}

type update struct {
	Params struct {
		Update struct {
			SessionUpdate string
			Content       struct{ Text string }
			Usage         struct{ InputTokens, OutputTokens, CachedReadTokens, CacheCreationTokens int64 }
		}
		Meta struct{ AgentTimestampMs json.Number } `json:"_meta"`
	}
}

func read(u update) basic.Line {
	line, used := basic.Line{Stamp: u.Params.Meta.AgentTimestampMs.String()}, u.Params.Update.Usage
	switch text := u.Params.Update.Content.Text; u.Params.Update.SessionUpdate {
	case "user_message_chunk":
		line.Prompt = text
	case "agent_message_chunk":
		line.Reply = text
	case "turn_completed":
		line.Tokens = sdk.Usage{
			InputTokens:  used.InputTokens - used.CachedReadTokens - used.CacheCreationTokens,
			OutputTokens: used.OutputTokens, CacheReadTokens: used.CachedReadTokens,
			CacheWriteTokens: used.CacheCreationTokens,
		}
	}
	return line
}

// beside reads the summary, and the list of sub-agents, each of which is a conversation with a folder of its own.
func beside(transcript string, head *basic.Head) error {
	folder := filepath.Dir(transcript)
	children, err := record.Names(filepath.Join(folder, "subagents"))
	if err != nil {
		return err
	}
	for _, child := range children {
		meta, err := record.Read[struct {
			Parent sdk.ConversationID `json:"parent_session_id"`
		}](filepath.Join(folder, "subagents", child, "meta.json"))
		if err == nil && uuids.Same(meta.Parent, sdk.ConversationID(filepath.Base(folder))) {
			head.Subagents = append(head.Subagents, sdk.ConversationID(child))
		}
	}
	summary, err := record.Read[struct {
		Info struct{ Cwd string }
		Kind string `json:"session_kind"`
	}](filepath.Join(folder, "summary.json"))
	head.Folder, head.Subagent = summary.Info.Cwd, summary.Kind == "subagent"
	return err
}

func holds(home sdk.Home, p sdk.Process) (claims []holder.Claim, err error) {
	if !holder.Runs(p, "grok") {
		return nil, nil
	}
	active, err := record.Read[[]struct {
		ID     sdk.ConversationID `json:"session_id"`
		PID    int
		Opened time.Time `json:"opened_at"`
	}](filepath.Join(home.Roots[basic.Home], "active_sessions.json"))
	if record.Absent(err) {
		return nil, nil
	}
	for _, session := range active {
		if session.PID == p.PID {
			claims = append(claims, holder.Claim{Conversation: session.ID, Started: session.Opened})
		}
	}
	return claims, err
}
