package opencode

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/hooks"
	"mam.local/mam/sdk/screen"
)

const (
	// startUp is how long a process may take to draw its box.
	startUp = 30 * time.Second
	// redraw is how far the screen may lag behind the database.
	redraw = 2 * time.Second
)

// Observe implements [sdk.Adapter].
func (Adapter) Observe(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	now := time.Now()
	seen := make([]sdk.Observation, len(panes))
	for i, pane := range panes {
		seen[i] = readScreen(screen.Parse(pane.Screen), now)
		seen[i].Helpers = helpers(pane.Processes)
		heed(&seen[i], pane, hooks.Read(pane.Signals), now)
		if seen[i].State == sdk.StateUnknown && now.Sub(time.UnixMilli(paneStart(pane))) < startUp {
			seen[i].State = sdk.StateStarting
		}
	}
	var judged []sdk.Observation
	err := read(ctx, home, func(tx *sql.Tx) (err error) {
		judged = slices.Clone(seen)
		for i := 0; i < len(panes) && err == nil; i++ {
			err = consult(tx, panes[i], &judged[i], now)
		}
		return err
	})
	// The screens stand without a database, and the calls that need one say what is wrong with it.
	if err == nil && judged != nil {
		seen = judged
	}
	return seen, nil
}

// message is the part of a message's record that says how a turn stands.
type message struct {
	Time   struct{ Created, Completed holder.Millis }
	Finish string
	Error  struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

// consult adds what the database knows. After an error OpenCode looks idle.
func consult(tx *sql.Tx, pane sdk.Pane, seen *sdk.Observation, now time.Time) error {
	id := pane.Conversation
	if id == "" {
		arrived, err := latestPointer(tx, pane)
		id = arrived.conversation
		if id == "" {
			return err
		}
	}
	var err error
	if len(pane.Pointers) > 0 {
		// What cannot be read shows no denial, and must not cost the rest.
		seen.Denials, _ = denials(tx, id, pane)
	}
	if seen.State == sdk.StateBlocked && seen.Dialog.ID == "" {
		if err := nameDialog(tx, id, pane, seen, now); err != nil {
			return err
		}
	}
	// The version is that of the process that began the conversation.
	const version = "SELECT version FROM session WHERE id = ? AND time_created >= ?"
	seen.AgentVersion, _, err = one[string](tx, version, id, paneStart(pane))
	if err != nil {
		return err
	}
	// A later process starts afresh, perhaps under another login.
	data, found, err := one[[]byte](tx, `SELECT data FROM message WHERE session_id = ? AND time_created >= ?
		ORDER BY time_created DESC, id DESC LIMIT 1`, id, paneStart(pane))
	if !found {
		return err
	}
	var last message
	if json.Unmarshal(data, &last) == nil {
		last.judge(seen, now)
	}
	return nil
}

func (m message) judge(seen *sdk.Observation, now time.Time) {
	if seen.State == sdk.StateLimited {
		seen.Since = m.Time.Created.Time()
	}
	if seen.State != sdk.StateIdle {
		return
	}
	changed := max(m.Time.Created, m.Time.Completed).Time()
	seen.TurnEnded = m.Error.Name != "" || m.Time.Completed != 0 && m.Finish != "" && m.Finish != "tool-calls"
	switch status := m.Error.Data.StatusCode; {
	case !seen.TurnEnded && now.Sub(changed).Abs() < redraw:
		seen.State = sdk.StateWorking
		return
	case m.Error.Name == "", m.Error.Name == "MessageAbortedError":
		return
	case m.Error.Name == "ProviderAuthError", status == http.StatusUnauthorized:
		seen.State = sdk.StateNeedsLogin
	case status == http.StatusTooManyRequests:
		seen.State = sdk.StateLimited
	default:
		// OpenCode records an overflow only when its compaction has failed too, or is turned off.
		seen.State, seen.ContextFull = sdk.StateAPIError, m.Error.Name == "ContextOverflowError"
	}
	seen.Detail, seen.Since = clip(cmp.Or(m.Error.Data.Message, m.Error.Name)), m.Time.Created.Time()
}

// helpers are the descendants that keep the pane's terminal, as MCP and language
// servers do. OpenCode starts each of the model's commands without one.
func helpers(processes []sdk.Process) []int {
	var pids []int
	for _, p := range processes[min(1, len(processes)):] {
		if p.Terminal == processes[0].Terminal {
			pids = append(pids, p.PID)
		}
	}
	return pids
}
