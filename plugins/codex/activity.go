package codex

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// mostThreads bounds how many rollouts one look reads: the pane's own, and then its sub-agents', the latest first.
const mostThreads = 16

// activity is what a thread and its sub-agents have been doing.
type activity struct {
	denials []sdk.Denial
	// delegating is set while a sub-agent is in a turn, which it may be though its parent is not.
	delegating bool
}

// activityOf reads the ends of the rollouts. What cannot be read shows nothing.
func (f finder) activityOf(id sdk.ConversationID, folder string, started time.Time) activity {
	var a activity
	threads := []sdk.ConversationID{id}
	for i := 0; i < min(len(threads), mostThreads); i++ {
		path, _ := f.rollout(threads[i])
		if path == "" {
			continue
		}
		denials, children := readActivity(path, folder)
		a.denials = append(a.denials, denials...)
		for _, child := range children {
			if !slices.Contains(threads, child) {
				threads = append(threads, child)
			}
		}
		if i > 0 && !a.delegating {
			t := lastTurn(path)
			a.delegating = t.Type == turnStarted && t.time.After(started)
		}
	}
	a.denials = record.Latest(a.denials)
	return a
}

// step is a line of a rollout that calls a tool, holds its output, names a sub-agent or sets a turn's sandbox.
type step struct {
	Timestamp time.Time
	Payload   struct {
		Call                   string `json:"call_id"`
		Name, Input, Arguments string
		Output                 output
		Sandbox                struct{ Type string } `json:"sandbox_policy"`
		Item                   struct {
			Thread sdk.ConversationID `json:"agent_thread_id"`
		}
	}
}

func holds(line []byte, marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) })
}

// readActivity goes backward, so it meets an output first, then its call, and then the sandbox of their turn.
func readActivity(path, folder string) (denials []sdk.Denial, children []sdk.ConversationID) {
	// suspects are the failures of the turn in hand that are denials if it had a sandbox.
	var suspects []sdk.Denial
	unnamed := map[string]bool{}
	name := func(call, attempt string) {
		delete(unnamed, call)
		for _, list := range [][]sdk.Denial{denials, suspects} {
			if i := slices.IndexFunc(list, func(d sdk.Denial) bool { return d.ID == call }); i >= 0 {
				list[i].What = attempt
			}
		}
	}
	_ = record.Backward(path, tailLimit, func(line []byte) bool {
		wanted := holds(line, `"SubAgentActivity"`) || holds(line, `_call_output"`) && holds(line, refusalMarks...) ||
			len(unnamed) > 0 && holds(line, `_call"`) || len(suspects) > 0 && holds(line, `"turn_context"`)
		if !wanted {
			return true
		}
		var s step
		var mistyped *json.UnmarshalTypeError
		if err := json.Unmarshal(line, &s); err != nil && !errors.As(err, &mistyped) {
			return true
		}
		p := s.Payload
		denial := sdk.Denial{ID: p.Call, At: s.Timestamp, What: "a tool"}
		refusal, symptom := p.Output.refusal(), p.Output.symptom()
		switch {
		case uuids.Valid(p.Item.Thread):
			children = append(children, lower(p.Item.Thread))
		case p.Sandbox.Type == "danger-full-access":
			suspects = nil
		case p.Sandbox.Type != "":
			denials, suspects = append(denials, suspects...), nil
		case p.Name != "" && unnamed[p.Call]:
			name(p.Call, attempt(p.Name, p.Input, p.Arguments, folder))
		case refusal != "":
			denial.Reason, unnamed[p.Call] = refusal, true
			denials = append(denials, denial)
		case symptom != "":
			denial.Reason, unnamed[p.Call] = "probably by its sandbox: "+symptom, true
			suspects = append(suspects, denial)
		}
		return true
	})
	return append(denials, suspects...), children
}
