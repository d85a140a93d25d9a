// Package hooks reads signals in the shape that the hooks of Claude Code and Codex share, and
// makes the dialogs and replies that go with them. Another agent's plugin may send that shape too.
package hooks

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
)

// Name is the kind of an event.
type Name string

// The events.
const (
	SessionStart      Name = "SessionStart"
	UserPromptSubmit  Name = "UserPromptSubmit"
	PermissionRequest Name = "PermissionRequest"
	Stop              Name = "Stop"
	// StopFailure comes in place of Stop after an API error, and Interrupt after an Escape.
	StopFailure Name = "StopFailure"
	Interrupt   Name = "Interrupt"
)

// Event is a signal with its payload read.
type Event struct {
	sdk.Signal   `json:"-"`
	Name         Name               `json:"hook_event_name"`
	Conversation sdk.ConversationID `json:"session_id"`
	// Subagent is empty for an event of the main agent's.
	Subagent string `json:"agent_id"`
	Prompt   string
	Tool     string          `json:"tool_name"`
	Input    json.RawMessage `json:"tool_input"`
	// Error is the kind of a failure, and Message the agent's words for it.
	Error   string
	Message string `json:"last_assistant_message"`
}

// Events are a pane's, oldest first.
type Events []Event

// Read leaves out what is no event, such as a payload that was cut. A field of a new type is left unset.
func Read(signals []sdk.Signal) Events {
	var events Events
	for _, signal := range signals {
		e := Event{Signal: signal}
		var mistyped *json.UnmarshalTypeError
		err := json.Unmarshal(signal.Payload, &e)
		if (err == nil || errors.As(err, &mistyped)) && e.Name != "" {
			events = append(events, e)
		}
	}
	return events
}

// Where returns the events that fit.
func (es Events) Where(fits func(Event) bool) Events {
	return slices.DeleteFunc(slices.Clone(es), func(e Event) bool { return !fits(e) })
}

// Last returns the newest event, or the zero one.
func (es Events) Last() Event {
	if len(es) == 0 {
		return Event{}
	}
	return es[len(es)-1]
}

// Of returns the events of a conversation and its sub-agents, or all of them if it is not known.
func (es Events) Of(id sdk.ConversationID) Events {
	return es.Where(func(e Event) bool { return id == "" || strings.EqualFold(string(e.Conversation), string(id)) })
}

// Asks returns the requests for a permission or an answer.
func (es Events) Asks() Events {
	return es.Where(func(e Event) bool { return e.Name == PermissionRequest })
}

// Waiting returns the events whose hooks still wait.
func (es Events) Waiting() Events {
	return es.Where(func(e Event) bool { return e.Waiting })
}

// Received returns when the main agent last got the newest pointer, for [sdk.Observation.Received].
func (es Events) Received(pointers []string) time.Time {
	if len(pointers) == 0 || pointers[0] == "" {
		return time.Time{}
	}
	return es.Where(func(e Event) bool {
		return e.Name == UserPromptSubmit && e.Subagent == "" && strings.HasPrefix(e.Prompt, pointers[0])
	}).Last().At
}

// Turn returns the event that last began or ended a turn of the main agent's, or the zero one.
func (es Events) Turn() Event {
	return es.Where(func(e Event) bool {
		return e.Subagent == "" && slices.Contains([]Name{UserPromptSubmit, Stop, StopFailure, Interrupt}, e.Name)
	}).Last()
}

// State is what an event from [Events.Turn] says of the agent. It is for a screen that says
// nothing: a turn can end with no event, and another hook can keep it going after a Stop.
func (e Event) State() sdk.State {
	switch e.Name {
	case "":
		return sdk.StateUnknown
	case UserPromptSubmit:
		return sdk.StateWorking
	default:
		return sdk.StateIdle
	}
}
