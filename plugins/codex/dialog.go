package codex

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/hooks"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/screen"
	"mam.local/mam/sdk/uuids"
)

var (
	permissionTop = regexp.MustCompile(`^  (?:Would you like to |Allow the \S+ MCP server )`)
	allowsOnce    = regexp.MustCompile(`^ *[›>] 1\. (?:Yes, proceed(?: \(y\))?$|Allow(?:$|  ))`)
	cutOff        = regexp.MustCompile(`\[… \d+ lines\]`)
)

// judgeDialog names what the agent asks. Codex shows a dialog only once its hook has ended.
func (f finder) judgeDialog(seen *sdk.Observation, pane sdk.Pane, rows screen.Screen, events hooks.Events) {
	var text string
	var enterAllows bool
	if seen.State == sdk.StateBlocked {
		text, enterAllows = readPermission(rows)
	}
	asks := events.Asks()
	if waiting := asks.Waiting(); len(waiting) > 0 && text == "" {
		d := waiting[0].Dialog()
		d.Hidden = true
		hooks.Block(seen, d)
		return
	}
	// Between a hook's end and its dialog, the screen is as it was.
	lagging := seen.State == sdk.StateWorking && strings.Contains(rows.Last(8).Words(), "Running hook") &&
		time.Since(asks.Last().At) > time.Second
	unread := seen.State == sdk.StateUnknown && !busyTitle.MatchString(pane.Title) ||
		seen.State == sdk.StateBlocked && strings.Contains(pane.Title, actionTitle)
	if text == "" && !lagging && !unread {
		return
	}
	open := asks.Where(func(e hooks.Event) bool {
		thread := cmp.Or(sdk.ConversationID(e.Subagent), e.Conversation)
		return (e.Subagent != "" || e.ID > events.Turn().ID) && f.lastStep(thread).Before(e.At)
	})
	switch {
	case len(open) == 1 && (text == "" || open[0].MayBe(text)):
		hooks.Block(seen, open[0].Unheld(enterAllows))
	case text != "":
		var moment time.Time
		// The main thread works on behind a sub-agent's dialog.
		if !strings.Contains(text, "\nThread: ") {
			moment = f.lastStep(pane.Conversation)
		}
		if len(events) > 0 && time.Since(moment).Abs() < time.Second {
			// The screen was read first, and shows a dialog that has just been answered.
			seen.State, seen.Detail = sdk.StateWorking, ""
			return
		}
		hooks.Block(seen, hooks.Shown(text, moment.String(), enterAllows && !cutOff.MatchString(text)))
	}
}

// readPermission returns the rows of a permission dialog above its choices, or nothing if none is shown.
func readPermission(rows screen.Screen) (text string, enterAllows bool) {
	chosen := lastMatch(rows, choice)
	first := lastMatch(rows[:chosen+1], firstItem)
	if first < 0 {
		return "", false
	}
	// A command may quote the opening words, so the top is their first row below the history.
	body := rows[lastUnindented(rows[:first])+1 : first]
	top := slices.IndexFunc(body, func(row screen.Row) bool { return permissionTop.MatchString(row.Text) })
	if top < 0 {
		return "", false
	}
	var lines []string
	for _, row := range body[top:] {
		if row.Text != "" {
			lines = append(lines, strings.TrimSpace(row.Text))
		}
	}
	return strings.Join(lines, "\n"), allowsOnce.MatchString(rows[chosen].Text)
}

// lastStep returns when a thread last called a tool or finished with one, or zero if that cannot be read.
func (f finder) lastStep(id sdk.ConversationID) time.Time {
	if !uuids.Valid(id) {
		return time.Time{}
	}
	var last struct{ Timestamp time.Time }
	path, _ := f.rollout(lower(id))
	_ = record.Backward(path, tailLimit, func(line []byte) bool {
		return !holds(line, `_call"`, `_call_output"`, `"item_completed"`) || json.Unmarshal(line, &last) != nil
	})
	return last.Timestamp
}
