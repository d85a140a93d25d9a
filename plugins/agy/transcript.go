package agy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// tail bounds how far back a transcript is read.
const tail = 4 << 20

type stepType string

const (
	userInput    stepType = "USER_INPUT"
	response     stepType = "PLANNER_RESPONSE"
	errorMessage stepType = "ERROR_MESSAGE"
	checkpoint   stepType = "CHECKPOINT"
)

// step is a line of a transcript.
type step struct {
	Type            stepType
	Source, Status  string
	Content, Error  string
	CreatedAt       time.Time  `json:"created_at"`
	ToolCalls       []struct{} `json:"tool_calls"`
	InputTokens     int64      `json:"input_tokens"`
	OutputTokens    int64      `json:"output_tokens"`
	CacheReadTokens int64      `json:"cache_read_tokens"`
}

// prompt returns what the user typed, or nothing for any other step.
func (s step) prompt() string {
	if s.Type != userInput || s.Source != "USER_EXPLICIT" {
		return ""
	}
	text, _, _ := strings.Cut(strings.TrimPrefix(s.Content, "<USER_REQUEST>"), "</USER_REQUEST>")
	return strings.TrimSpace(text)
}

func (s step) startsWith(pointers ...string) bool {
	return slices.ContainsFunc(pointers, func(pointer string) bool {
		return pointer != "" && strings.HasPrefix(s.prompt(), pointer)
	})
}

// transcript prefers the full one, where there is one: the other shortens long steps.
func (s store) transcript(id sdk.ConversationID) string {
	logs := filepath.Join(s.file(brainFolder, id), generated, "logs")
	full := filepath.Join(logs, "transcript_full.jsonl")
	if _, err := os.Stat(full); record.Absent(err) {
		return filepath.Join(logs, "transcript.jsonl")
	}
	return full
}

// steps skips what it cannot decode, such as a line that is half written.
func steps(visit func(step) bool) func([]byte) bool {
	return func(line []byte) bool {
		var s step
		return json.Unmarshal(line, &s) != nil || visit(s)
	}
}

// firstPrompt is the zero step where none can be read, which proves nothing.
func (s store) firstPrompt(id sdk.ConversationID) step {
	var first step
	_ = record.Forward(s.transcript(id), steps(func(next step) bool {
		if next.Type == userInput {
			first = next
		}
		return first.Type == ""
	}))
	return first
}

// lastStep is the zero step where none can be read, which proves nothing.
func (s store) lastStep(id sdk.ConversationID) step {
	var last step
	_ = record.Backward(s.transcript(id), tail, steps(func(next step) bool {
		if next.Type != checkpoint {
			last = next
		}
		return next.Type == checkpoint
	}))
	return last
}
