// Package store is the layout of the example agent's home, which the agent
// writes and its adapter reads:
//
//	conversations/<id>.jsonl   an [Entry] on each line, from the first prompt on
//	processes/<pid>.json       a [Process], removed at a clean exit
//	account                    if there is one, what is wrong with the account: see [Account]
package store

import (
	"path/filepath"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
)

// Version is the agent's.
const Version = "1.0.0"

// HomeVariable moves the home from ~/.mam-example. ConversationVariable is set
// for the agent's children.
const (
	HomeVariable         = "MAM_EXAMPLE_HOME"
	ConversationVariable = "EXAMPLE_AGENT_CONVERSATION"
)

// The folders of a home.
const (
	Conversations = "conversations"
	Processes     = "processes"
)

// Account is the file that stands in for the model's maker. The agent reads it before each turn and each directive,
// and ends the turn while it holds "limited" and an RFC 3339 time to come, "needs_login" or "api_error".
const Account = "account"

// Transcript returns the path of a transcript, relative to the home.
func Transcript(id sdk.ConversationID) string {
	return filepath.Join(Conversations, string(id)+".jsonl")
}

// Process is the record of a running agent.
type Process struct {
	PID          int                `json:"pid"`
	Start        holder.Millis      `json:"start"`
	Conversation sdk.ConversationID `json:"conversation"`
	// Resumed is set when the conversation is older than the process.
	Resumed bool   `json:"resumed"`
	Version string `json:"version"`
}

// Claim implements [holder.Record].
func (p Process) Claim() holder.Claim {
	return holder.Claim{Conversation: p.Conversation, Started: p.Start.Time()}
}

// Kind says what an entry records.
type Kind string

// A prompt begins a turn, a command such as /exit is no part of one, and every
// other kind ends one.
const (
	Prompt      Kind = "prompt"
	Command     Kind = "command"
	Reply       Kind = "reply"
	Interrupted Kind = "interrupted"
	Limited     Kind = "limited"
	APIError    Kind = "api_error"
	Full        Kind = "context_full"
	NeedsLogin  Kind = "needs_login"
)

// Entry is one line of a transcript.
type Entry struct {
	Kind   Kind      `json:"kind"`
	Time   time.Time `json:"time"`
	Folder string    `json:"folder"`
	Text   string    `json:"text"`
	// Until is when a limit lifts.
	Until time.Time `json:"until,omitzero"`
}

// Event is what a hook is given: the start of the agent, which has no kind, an entry, or a dialog.
type Event struct {
	Conversation sdk.ConversationID `json:"conversation"`
	Kind         Kind               `json:"kind,omitempty"`
	Text         string             `json:"text,omitempty"`
	// Dialog is the number of the dialog that asks Text. Its hook may print "allow" or "deny".
	Dialog string `json:"dialog,omitempty"`
	// Hidden is set if that dialog is not shown while its hook runs.
	Hidden bool `json:"hidden,omitempty"`
}
