package claude

import (
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

const (
	promptSign = "❯"
	// shellSign stands in the prompt's place once "!" has been typed.
	shellSign = "!"
)

var (
	// spinner is the row that a running turn draws from the first column. What a
	// finished turn leaves there has no ellipsis.
	spinner = regexp.MustCompile(`^[·✢✳✶✻✽*] \S[^…]*…`)
	// choice is a menu's selected row. A past prompt has the same sign, not indented.
	choice = regexp.MustCompile(`^(?: +❯ |❯ \d+\. )`)
	// option is any row of a numbered menu.
	option     = regexp.MustCompile(`^ *(?:❯ )?1\. `)
	dialogKeys = regexp.MustCompile(`(?i)esc to (?:cancel|exit|close|go back)|enter to (?:confirm|continue|select)`)
)

// readScreen judges a pane by its screen alone. A dialog takes the input box's
// place, so whatever stands above a box is history or a quotation.
func readScreen(rows screen.Screen) sdk.Observation {
	box, ok := rows.RuledBox(promptSign, shellSign)
	switch {
	case len(rows) == 0:
		return sdk.Observation{State: sdk.StateStarting}
	case !ok && dialogKeys.MatchString(rows[max(0, len(rows)-4):].Words()):
		return sdk.Observation{State: sdk.StateBlocked, Detail: question(rows)}
	case !ok:
		return sdk.Observation{State: sdk.StateUnknown}
	}
	seen := sdk.Observation{State: sdk.StateIdle, Box: sdk.Box{Readable: true, Text: box.Typed()}}
	if box.Prompt == shellSign {
		// A line that is typed here runs as a command, so this box is never empty.
		seen.Box.Text = shellSign + seen.Box.Text
	}
	// The footer's hint goes while there is a draft, and the spinner while the model writes.
	if strings.Contains(box.Below.Words(), "esc to interrupt") || spinning(box.Above) {
		seen.State = sdk.StateWorking
	}
	return seen
}

// spinning looks at the lowest row that is not indented: tips and task lists hang below the spinner.
func spinning(above screen.Screen) bool {
	for _, row := range slices.Backward(above) {
		if row.Text != "" && row.Text[0] != ' ' {
			return spinner.MatchString(row.Text)
		}
	}
	return false
}

func selectedRow(rows screen.Screen) int {
	for i, row := range slices.Backward(rows) {
		if choice.MatchString(row.Text) {
			return i
		}
	}
	return -1
}

// question returns a dialog's text from its top to its choices, on one line.
func question(rows screen.Screen) string {
	if i := selectedRow(rows); i > 0 {
		rows = rows[:i]
	}
	rows = rows[rows.LastRule()+1:]
	if i := slices.IndexFunc(rows, func(row screen.Row) bool { return option.MatchString(row.Text) }); i > 0 {
		rows = rows[:i]
	}
	words := slices.DeleteFunc(strings.Fields(rows.Words()), func(word string) bool { return strings.TrimFunc(word, isDrawing) == "" })
	return shorten(strings.Join(words, " "), 400)
}

// isDrawing reports the box-drawing and block characters, of which borders and the logo are made.
func isDrawing(r rune) bool { return r >= '\u2500' && r <= '\u259F' }

// shorten cuts out the middle, since a dialog says what it is first and asks last.
func shorten(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit/2]) + "…" + string(runes[len(runes)-limit/2+1:])
	}
	return s
}
