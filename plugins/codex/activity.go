package codex

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
	"mam.local/mam/sdk/uuids"
)

// mostSubagents bounds how many of a thread's sub-agents one look reads.
const mostSubagents = 16

const noSandbox = "danger-full-access"

// activity is what a thread and its sub-agents have been doing.
type activity struct {
	denials []sdk.Denial
	// delegating is set while a sub-agent is in a turn, which it may be though its parent is not.
	delegating bool
}

// subagents returns the descendants of each pane's thread, the latest first. What cannot be read shows none.
func (s store) subagents(ctx context.Context, panes []sdk.Pane) map[sdk.ConversationID][]sdk.ConversationID {
	var threads []sdk.ConversationID
	for _, pane := range panes {
		if len(pane.Pointers) > 0 && uuids.Valid(pane.Conversation) {
			threads = append(threads, lower(pane.Conversation))
		}
	}
	if len(threads) == 0 {
		return nil
	}
	list, _ := json.Marshal(threads)
	type edge struct{ root, child sdk.ConversationID }
	var edges []edge
	_ = s.query(ctx, "state", func(tx *sql.Tx) (err error) {
		edges, err = sqlite.Rows(tx, func(rows *sql.Rows, e *edge) error { return rows.Scan(&e.root, &e.child) },
			`WITH RECURSIVE below(root, id) AS (SELECT value, value FROM json_each(?)
				UNION SELECT root, child_thread_id FROM thread_spawn_edges JOIN below ON parent_thread_id = id)
			SELECT root, id FROM below WHERE id != root ORDER BY id DESC`, string(list))
		return err
	})
	below := map[sdk.ConversationID][]sdk.ConversationID{}
	for _, e := range edges {
		if uuids.Valid(e.child) && len(below[e.root]) < mostSubagents {
			below[e.root] = append(below[e.root], lower(e.child))
		}
	}
	return below
}

// activityOf reads the ends of the rollouts. What cannot be read shows nothing.
func (f finder) activityOf(pane sdk.Pane, subagents []sdk.ConversationID, started time.Time) activity {
	var a activity
	for i, id := range append([]sdk.ConversationID{lower(pane.Conversation)}, subagents...) {
		path, _ := f.rollout(id)
		if path == "" {
			continue
		}
		a.denials = append(a.denials, readDenials(path, pane)...)
		if i > 0 && !a.delegating {
			t := lastTurn(path)
			a.delegating = t.Type == turnStarted && t.time.After(started)
		}
	}
	a.denials = record.Latest(a.denials)
	return a
}

// step is a line of a rollout that calls a tool, holds its output or sets a turn's sandbox.
type step struct {
	Timestamp time.Time
	Payload   struct {
		Call                   string `json:"call_id"`
		Name, Input, Arguments string
		Output                 output
		Sandbox                struct{ Type string } `json:"sandbox_policy"`
	}
}

func holds(line []byte, marks ...string) bool {
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) })
}

// readDenials goes backward, so it meets an output first, then its call, and then the sandbox of their turn.
func readDenials(path string, pane sdk.Pane) (denials []sdk.Denial) {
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
	record.Lately(path, pane, func(line []byte) bool {
		wanted := holds(line, `_call_output"`) && holds(line, refusalMarks...) ||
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
		case p.Sandbox.Type == noSandbox:
			suspects = nil
		case p.Sandbox.Type != "":
			denials, suspects = append(denials, suspects...), nil
		case p.Name != "" && unnamed[p.Call]:
			name(p.Call, attempt(p.Name, p.Input, p.Arguments, pane.Folder))
		case refusal != "":
			denial.Reason, unnamed[p.Call] = refusal, true
			denials = append(denials, denial)
		case symptom != "":
			denial.Reason, unnamed[p.Call] = "probably by its sandbox: "+symptom, true
			suspects = append(suspects, denial)
		}
		return true
	})
	// The turn began further back, so the command line has to say whether it has a sandbox.
	if !slices.ContainsFunc(pane.Processes, runsUnsandboxed) {
		denials = append(denials, suspects...)
	}
	// A thorough look will name a call that lies further back.
	return slices.DeleteFunc(denials, func(d sdk.Denial) bool { return unnamed[d.ID] && !record.Thorough(pane) })
}

func runsUnsandboxed(p sdk.Process) bool {
	return slices.ContainsFunc(p.Argv, func(arg string) bool {
		return strings.HasSuffix(arg, noSandbox) || slices.Contains(bypassFlags, arg)
	})
}
