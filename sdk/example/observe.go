package example

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example/store"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/screen"
	"mam.local/mam/sdk/uuids"
)

// Observe implements [sdk.Adapter].
func (Adapter) Observe(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	seen := make([]sdk.Observation, len(panes))
	for i, pane := range panes {
		seen[i] = observe(home.Roots[homeRoot], pane)
	}
	return seen, nil
}

func observe(home string, pane sdk.Pane) sdk.Observation {
	seen := withSignals(readScreen(screen.Parse(pane.Screen)), pane)
	process, found := agentOf(home, pane)
	if !found {
		return seen
	}
	seen.AgentVersion = process.Version
	for _, p := range pane.Processes[1:] {
		if p.PID == process.PID {
			seen.Helpers = []int{p.PID} // Below a wrapper, the agent is no background work.
		}
	}
	if seen.State != sdk.StateIdle {
		return seen
	}
	// After a failure the screen looks idle, so the transcript decides.
	last, err := lastOfTurn(filepath.Join(home, store.Transcript(process.Conversation)))
	if err != nil && !record.Absent(err) {
		return seen
	}
	seen.TurnEnded = true
	if last.Time.Before(process.Start.Time()) {
		return seen
	}
	switch last.Kind {
	case store.Prompt:
		seen.State, seen.TurnEnded = sdk.StateWorking, false
		return seen
	case store.Limited:
		seen.State = sdk.StateLimited
	case store.APIError:
		seen.State = sdk.StateAPIError
	case store.Full:
		seen.State, seen.ContextFull = sdk.StateAPIError, true
	case store.NeedsLogin:
		seen.State = sdk.StateNeedsLogin
	default:
		return seen
	}
	seen.Detail, seen.Since, seen.Until = last.Text, last.Time, last.Until
	return seen
}

// readScreen goes by the bottom of the screen alone: above it, the agent may be quoting anything.
func readScreen(rows screen.Screen) sdk.Observation {
	if len(rows) == 0 {
		return sdk.Observation{State: sdk.StateStarting}
	}
	footer := rows[len(rows)-1].Text
	if rule := rows.LastRule(); rule >= 0 && strings.HasPrefix(footer, "y or enter") {
		_, number, _ := strings.Cut(footer, "#")
		return blocked(number, rows[rule+1:len(rows)-1].Words()).Because("the footer names y or enter")
	}
	seen := sdk.Observation{State: sdk.StateUnknown}.Because("no input box between two rules")
	if box, ok := rows.RuledBox(">"); ok {
		seen.Box = sdk.Box{Readable: true, Text: box.Typed()}
		seen.Why = sdk.Why{Rule: "the first word below the input box", Matched: footer}
		switch {
		case strings.HasPrefix(footer, "idle"):
			seen.State = sdk.StateIdle
		case strings.HasPrefix(footer, "working"):
			seen.State = sdk.StateWorking
		}
	}
	return seen
}

// lastOfTurn returns the entry that says how the conversation stands.
func lastOfTurn(transcript string) (store.Entry, error) {
	var last store.Entry
	loggedIn := false
	err := record.Backward(transcript, record.MaxSize, func(line []byte) bool {
		last = store.Entry{}
		if json.Unmarshal(line, &last) != nil {
			return true
		}
		loggedIn = loggedIn || last.Kind == store.Command && last.Text == "/login"
		return last.Kind == store.Command
	})
	if loggedIn && last.Kind == store.NeedsLogin {
		last.Kind = store.Reply
	}
	return last, err
}

// Discover implements [sdk.Adapter].
func (Adapter) Discover(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	found := make([]sdk.Discovery, len(panes))
	for i, pane := range panes {
		found[i].Origin = sdk.OriginUnknown
		process, ok := agentOf(home.Roots[homeRoot], pane)
		if !ok {
			continue
		}
		_, err := os.Stat(filepath.Join(home.Roots[homeRoot], store.Transcript(process.Conversation)))
		if err != nil && !record.Absent(err) {
			return nil, err
		}
		found[i] = sdk.Discovery{ID: process.Conversation, Origin: sdk.OriginHere, Stored: err == nil}
		if process.Resumed {
			found[i].Origin = sdk.OriginElsewhere
		}
	}
	return found, nil
}

func agentOf(home string, pane sdk.Pane) (store.Process, bool) {
	process, _, found := holder.Agent[store.Process](pane.Processes, filepath.Join(home, store.Processes))
	return process, found && uuids.Valid(process.Conversation)
}
