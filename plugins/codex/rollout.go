package codex

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// header is a rollout's first line. Its session_id is of no use: a sub-agent has its parent's.
type header struct {
	ID         sdk.ConversationID
	Cwd        string
	Parent     sdk.ConversationID `json:"parent_thread_id"`
	ForkedFrom sdk.ConversationID `json:"forked_from_id"`
	Source     json.RawMessage
	Kind       string `json:"thread_source"`
	Version    string `json:"cli_version"`
	// Base is the segment from which the earlier messages are read: the thread's own after a
	// rewind, or a fork's original.
	Base struct {
		Segment sdk.ConversationID `json:"thread_id"`
	} `json:"history_base"`
}

func (h header) subagent() bool { return h.Parent != "" || isSubagent(string(h.Source)) }

func isSubagent(source string) bool { return strings.Contains(source, `"subagent"`) }

var errNoHeader = errors.New("it does not begin as a Codex rollout does")

func readHeader(path string) (header, error) {
	var first struct {
		Type    string
		Payload header
	}
	err := forward(path, func(line []byte) bool {
		_ = json.Unmarshal(line, &first) // What matters of it is checked below.
		return false
	})
	if err == nil && (first.Type != "session_meta" || !uuids.Valid(first.Payload.ID)) {
		err = fmt.Errorf("%s: %w", path, errNoHeader)
	}
	h := first.Payload
	h.ID, h.Parent = lower(h.ID), lower(h.Parent)
	// What /side opens is a fork that lives in its parent's window, and is no conversation of its own.
	if h.Kind == "tui_side_chat" {
		h.Parent = lower(h.ForkedFrom)
	}
	return h, err
}

type eventType string

const (
	turnStarted   eventType = "task_started"
	turnCompleted eventType = "task_complete"
	turnAborted   eventType = "turn_aborted"
	tokenCount    eventType = "token_count"
)

// event is the payload of an event_msg line.
type event struct {
	Type eventType
	time time.Time
	// Message is a prompt in the legacy format, and Item in the paginated one.
	Message string
	Item    struct {
		Type    string
		Content []struct{ Text string }
	}
	LastReply string `json:"last_agent_message"`
	Error     *struct {
		Message string
		Info    json.RawMessage `json:"codex_error_info"`
	}
	Info *struct {
		Total struct {
			Input      int64 `json:"input_tokens"`
			CacheRead  int64 `json:"cached_input_tokens"`
			CacheWrite int64 `json:"cache_write_input_tokens"`
			Output     int64 `json:"output_tokens"`
		} `json:"total_token_usage"`
	}
	Limits struct{ Primary, Secondary window } `json:"rate_limits"`
}

type window struct {
	Used   float64 `json:"used_percent"`
	Resets int64   `json:"resets_at"`
}

// decode reads a line only if it has one of the marks. A field of a new type is left unset.
func decode(line []byte, marks ...eventType) (event, bool) {
	if !slices.ContainsFunc(marks, func(mark eventType) bool { return bytes.Contains(line, []byte(`"`+mark+`"`)) }) {
		return event{}, false
	}
	var l struct {
		Type      string
		Timestamp time.Time
		Payload   event
	}
	var mistyped *json.UnmarshalTypeError
	err := json.Unmarshal(line, &l)
	l.Payload.time = l.Timestamp
	return l.Payload, (err == nil || errors.As(err, &mistyped)) && l.Type == "event_msg"
}

// readPrompts visits what the user sent, oldest first. Codex's own context has
// the user's role too, but no such event.
func readPrompts(path string, visit func(prompt string) bool) error {
	return forward(path, func(line []byte) bool {
		switch e, ok := decode(line, "UserMessage", "user_message"); {
		case ok && e.Type == "user_message":
			return visit(e.Message)
		case ok && e.Type == "item_completed" && e.Item.Type == "UserMessage" && len(e.Item.Content) > 0:
			return visit(e.Item.Content[0].Text)
		}
		return true
	})
}

// firstPrompt returns nothing if there is none in reach.
func firstPrompt(path string) (first string) {
	_ = readPrompts(path, func(prompt string) bool {
		first = prompt
		return false
	})
	return first
}

// tailLimit bounds what a look at a rollout's end reads.
const tailLimit = 1 << 20

// turn is the latest event that began or ended a turn.
type turn struct {
	event
	// resets is when the limits that this turn found spent have all lifted.
	resets time.Time
}

// overflowedTwice reports whether the last two turns were too long for the model. Codex compacts only at the second.
func overflowedTwice(path string) bool {
	turns := 0
	_ = record.Backward(path, tailLimit, func(line []byte) bool {
		e, ok := decode(line, turnCompleted)
		if !ok || e.Type != turnCompleted {
			return true
		}
		if e.Error == nil || !bytes.Contains(e.Error.Info, []byte("context_window_exceeded")) {
			return false
		}
		turns++
		return turns < 2
	})
	return turns == 2
}

// lastTurn returns the zero turn if there is none in reach.
func lastTurn(path string) turn {
	var t turn
	_ = record.Backward(path, tailLimit, func(line []byte) bool {
		e, ok := decode(line, turnStarted, turnCompleted, turnAborted, tokenCount)
		switch {
		case !ok:
		case e.Type == tokenCount && t.Type != "":
			for _, w := range []window{e.Limits.Primary, e.Limits.Secondary} {
				if resets := time.Unix(w.Resets, 0); w.Used >= 100 && w.Resets > 0 && resets.After(t.resets) {
					t.resets = resets
				}
			}
			return false
		case e.Type == turnStarted, e.Type == turnCompleted, e.Type == turnAborted:
			if t.Type != "" {
				return false
			}
			t.event = e
			return e.Error != nil
		}
		return true
	})
	return t
}
