package agy

import (
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

// modeHints fill an empty box, in a colour and not dim.
var modeHints = []string{"Accept-edits mode: file edits", "Auto mode: edits & safe", "Plan mode: research & plan"}

var option = regexp.MustCompile(`^(> |\s*1\. )`)

// readScreen goes by the bottom of the screen alone: above it, agy may be quoting anything.
func readScreen(rows screen.Screen) sdk.Observation {
	if len(rows) == 0 {
		return sdk.Observation{State: sdk.StateStarting}
	}
	box, boxed := rows.RuledBox(">")
	if !boxed || isMenu(box.Rows) {
		return readDialog(rows[rows.LastRule()+1:])
	}
	seen := sdk.Observation{State: sdk.StateUnknown, Box: sdk.Box{Readable: true, Text: box.Typed()}}
	seen.Why.Rule = "a > between two rules, but neither of the footers for idle and working"
	if slices.ContainsFunc(modeHints, func(hint string) bool { return strings.HasPrefix(seen.Box.Text, hint) }) {
		seen.Box.Text = ""
	}
	// The box looks the same while agy works.
	switch footer := box.Below.Words(); {
	case isMenu(box.Below) && strings.HasPrefix(seen.Box.Text, "/"): // It completes a command, and asks nothing.
	case isMenu(box.Below):
		return readDialog(box.Below)
	case strings.Contains(footer, "esc to cancel"):
		seen.State = sdk.StateWorking
		seen.Why.Rule = "esc to cancel below the input box"
	// A draft may take the place of the footer's hint.
	case strings.Contains(footer, "? for shortcuts"), seen.Box.Text != "" && !spinning(box.Above):
		seen.State = sdk.StateIdle
		seen.Why.Rule = "? for shortcuts below the input box, or a draft and no spinner"
	}
	return seen
}

// isMenu looks for the keys that every dialog names at its foot.
func isMenu(rows screen.Screen) bool {
	return strings.Contains(rows[max(0, len(rows)-5):].Words(), "↑/↓ Navigate")
}

func spinning(above screen.Screen) bool {
	return strings.ContainsFunc(above[max(0, len(above)-3):].Words(), func(r rune) bool { return r >= '⠀' && r <= '⣿' })
}

func readDialog(rows screen.Screen) sdk.Observation {
	if !isMenu(rows) {
		return sdk.Observation{State: sdk.StateUnknown}.Because("no > between two rules, and no ↑/↓ Navigate")
	}
	// The question ends at the options, where the cursor moves.
	if end := slices.IndexFunc(rows, func(r screen.Row) bool { return option.MatchString(r.Text) }); end > 0 {
		rows = rows[:end]
	}
	return sdk.Observation{State: sdk.StateBlocked, Detail: rows.Words()}.Because("↑/↓ Navigate in the last rows")
}
