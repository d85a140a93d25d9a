package codex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

const (
	promptSign = "›"
	// shellSign stands in the prompt's place once "!" has been typed.
	shellSign = "!"
)

var (
	banner = regexp.MustCompile(`^ +>_ OpenAI Codex \(v([^)]+)\)`)
	// clock is the part of a running turn's status row that a narrow pane keeps.
	clock = regexp.MustCompile(`\((?:\d+[hm] )*\d+s •`)
	// busyTitle begins with a frame of a braille spinner.
	busyTitle  = regexp.MustCompile(`^[\x{2801}-\x{28ff}] `)
	choice     = regexp.MustCompile(`^ *[›>] \d+\. `)
	firstItem  = regexp.MustCompile(`^ *(?:[›>] )?1\. `)
	dialogKeys = regexp.MustCompile(`(?i)\benter (?:to )?(?:confirm|continue|select|submit)|\besc (?:to )?(?:cancel|go back|back|skip|close)|\br retry\b`)
	// activity is history that is indented like a dialog.
	activity = regexp.MustCompile(`^ +(?:▸ |\+ Show details|Worked for )`)
)

// readScreen judges a pane by what it shows. A dialog takes the input box's
// place, so whatever stands above a box is history or a quotation.
func readScreen(rows screen.Screen, title string, young bool) sdk.Observation {
	seen := sdk.Observation{State: sdk.StateUnknown}
	for _, row := range rows[:min(len(rows), 3)] {
		if match := banner.FindStringSubmatch(row.Text); match != nil {
			seen.AgentVersion = match[1]
		}
	}
	box, boxed := rows.RuledBox(promptSign, shellSign)
	keys := dialogKeys.MatchString(rows[max(0, len(rows)-3):].Words())
	switch {
	case keys && (!boxed || lastMatch(box.Below, choice) >= 0), !boxed && strings.Contains(title, "] Action Required"):
		seen.State, seen.Detail = sdk.StateBlocked, question(rows)
		if strings.HasPrefix(seen.Detail, "Welcome to Codex") && strings.Contains(rows.Words(), "Sign in with") {
			seen.State = sdk.StateNeedsLogin
		}
	// The box is drawn before it takes an Enter, and the status line only then.
	case len(rows) == 0, young && (!boxed || strings.TrimSuffix(box.Below.Words(), "? for shortcuts") == ""):
		seen.State = sdk.StateStarting
	case boxed:
		seen.State, seen.Box = sdk.StateIdle, sdk.Box{Readable: true, Text: box.Typed()}
		if box.Prompt == shellSign {
			// A line that is typed here runs as a command, so this box is never empty.
			seen.Box.Text = shellSign + seen.Box.Text
		}
		if busyTitle.MatchString(title) || running(box.Above) {
			seen.State = sdk.StateWorking
		}
	}
	return seen
}

// running looks at the lowest row that is not indented. A reply begins with the
// same bullet as the status row, but is not dim.
func running(above screen.Screen) bool {
	for _, row := range slices.Backward(above) {
		if row.Text != "" && row.Text[0] != ' ' {
			return slices.ContainsFunc(row.Spans, func(s screen.Span) bool { return s.Style.Dim && clock.MatchString(s.Text) })
		}
	}
	return false
}

func lastMatch(rows screen.Screen, pattern *regexp.Regexp) int {
	for i, row := range slices.Backward(rows) {
		if pattern.MatchString(row.Text) {
			return i
		}
	}
	return -1
}

// question returns a dialog's text between the history and its choices, on one line.
func question(rows screen.Screen) string {
	if i := lastMatch(rows, choice); i > 0 {
		if first := lastMatch(rows[:i+1], firstItem); first > 0 {
			i = first
		}
		rows = rows[:i]
	}
	for i, row := range slices.Backward(rows) {
		if row.Text != "" && row.Text[0] != ' ' || activity.MatchString(row.Text) {
			rows = rows[i+1:]
			break
		}
	}
	// A logo, or the wrapped end of the history, may stand above these.
	words := rows.Words()
	for _, opening := range []string{"Welcome to Codex", "Would you like to "} {
		if i := strings.Index(words, opening); i > 0 {
			words = words[i:]
		}
	}
	return fmt.Sprintf("%.400s", words)
}
