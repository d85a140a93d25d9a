package claude

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/hooks"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/screen"
	"mam.local/mam/sdk/uuids"
)

const (
	// startUp is how long a process may take to write its record. One that has
	// none by then is judged by its screen.
	startUp = 10 * time.Second
	// flush is how far the transcript may lag behind the record.
	flush = time.Second

	usageLimit = "usage_limit_reached"
)

// Observe implements [sdk.Adapter].
func (Adapter) Observe(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Observation, error) {
	c, err := configOf(home)
	if err != nil {
		return nil, err
	}
	seen := make([]sdk.Observation, len(panes))
	for i, pane := range panes {
		seen[i] = c.observe(pane, time.Now())
	}
	return seen, nil
}

// observe calls a pane idle only if neither its screen nor its record objects:
// the two are not read at the same moment.
func (c config) observe(pane sdk.Pane, now time.Time) sdk.Observation {
	rows := screen.Parse(pane.Screen)
	seen := readScreen(rows)
	rec, _, recorded := c.agentOf(pane)
	seen.Helpers, seen.AgentVersion = helpers(pane.Processes), rec.Version
	young := len(pane.Processes) > 0 && now.Sub(pane.Processes[0].Started) < startUp

	events := hooks.Read(pane.Signals).Of(rec.SessionID)
	turn := events.Turn()
	seen.Received = events.Received(pane.Pointers)
	switch {
	case seen.State != sdk.StateUnknown, turn.Name == "":
	case recorded: // Unlike the signals, the record knows of an interrupt. It is heard below.
		seen.State = sdk.StateIdle
	default:
		seen.State = turn.State()
	}

	if len(pane.Pointers) > 0 {
		seen.Denials = c.denials(pane, cmp.Or(rec.SessionID, pane.Conversation))
	}

	switch {
	case seen.State == sdk.StateBlocked && rec.Status == statusBusy && otherView(rows) != "":
		seen.State, seen.Detail = sdk.StateWorking, ""
	case seen.State == sdk.StateBlocked:
	case rec.Status == statusWaiting && seen.Box.Readable:
		seen.State, seen.Detail, seen.Box = sdk.StateBlocked, rec.WaitingFor, sdk.Box{}
	// The menus of a first run come before there is a record, and not all name their keys.
	case rec.Status == statusWaiting, !recorded && !seen.Box.Readable && selectedRow(rows) >= 0:
		seen.State, seen.Detail = sdk.StateBlocked, cmp.Or(question(rows), rec.WaitingFor)
	case rec.Status == statusBusy:
		if seen.State == sdk.StateIdle && awaitsSubagents(rows) {
			// Escape does not reach them.
			seen.Halt = sdk.Stroke{Key: sdk.KeyCtrlC}
		}
		seen.State = sdk.StateWorking
	case young && (seen.State == sdk.StateUnknown || seen.State == sdk.StateIdle && !recorded):
		seen.State = sdk.StateStarting
	case seen.State == sdk.StateIdle:
		if !recorded && len(pane.Processes) > 0 {
			rec = process{SessionID: pane.Conversation, StartedAt: holder.Millis(pane.Processes[0].Started.UnixMilli())}
		}
		c.judgeRest(&seen, cmp.Or(pane.Folder, rec.Cwd), rec, turn, now)
	}
	judgeDialog(&seen, rows, events, rec, now)
	return seen
}

// judgeRest says why an agent is at rest. After a limit or an error it looks
// idle, and old messages stay on the screen, so the transcript decides.
func (c config) judgeRest(seen *sdk.Observation, folder string, rec process, turn hooks.Event, now time.Time) {
	seen.TurnEnded = rec.Status == statusIdle || rec.Status == statusShell
	if !uuids.Valid(rec.SessionID) {
		return
	}
	end, err := readClosing(c.transcriptIn(folder, rec.SessionID))
	if record.Absent(err) && rec.PromptedAt != 0 {
		if path, _ := c.findTranscript(folder, rec.SessionID); path != "" {
			end, _ = readClosing(path)
		}
	}
	last := end.last
	if turn.Name == hooks.StopFailure && (last.Type == "" || end.open() && !last.Timestamp.After(turn.At)) {
		last = failureOf(turn)
	}
	if end.open() && !last.Timestamp.Before(rec.StartedAt.Time()) && now.Sub(rec.StatusUpdatedAt.Time()) < flush {
		seen.State, seen.TurnEnded = sdk.StateWorking, false
	}
	if !last.IsAPIErrorMessage || end.loggedIn {
		return
	}

	state, until := sdk.StateAPIError, time.Time{}
	switch {
	case last.Error == "authentication_failed":
		state = sdk.StateNeedsLogin
		if c.loggedInSince(last.Timestamp) {
			return
		}
	// Other rate_limit errors are the server's throttling, which passes in moments.
	case last.APIError == usageLimit, last.QuotaLimits.Status == "rejected":
		state = sdk.StateLimited
		if last.QuotaLimits.ResetsAt > 0 {
			until = time.Unix(last.QuotaLimits.ResetsAt, 0)
		}
	}
	// A later process starts afresh, perhaps under another login.
	if last.Timestamp.Before(rec.StartedAt.Time()) {
		return
	}
	seen.State, seen.Detail, seen.Since, seen.Until = state, shorten(last.words(), 400), last.Timestamp, until
	seen.TurnEnded = true
	// Claude Code has tried to compact by the time that it records this.
	seen.ContextFull = last.APIError == "prompt_too_long" || strings.HasPrefix(last.words(), "Prompt is too long")
}

// loggedInSince notices a login made in another terminal, where the credentials
// are kept in a file. It never opens that file. A login in a keychain shows only at the next turn.
func (c config) loggedInSince(t time.Time) bool {
	info, err := os.Stat(c.path(".credentials.json"))
	return err == nil && info.ModTime().After(t)
}
