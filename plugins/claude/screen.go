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
	// readerSign is the prompt in the mode for screen readers, which draws no rules.
	readerSign = "$"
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
	// modeRow begins Claude Code's own footer. The user's status line stands above it, and may say anything.
	modeRow = regexp.MustCompile(`⏵⏵|⏸|shift\+tab|mode on|\? for shortcuts`)
	// hint is a placeholder that only its colour tells from a draft.
	hint = regexp.MustCompile(
		`^(?:Once fixed, send|Send a message to try|Press up to edit queued|Message @\S+…$|Try ".*["…]$)`)

	transcriptView = regexp.MustCompile(`^Showing det|ctrl\+o to (?:toggle|exit)|Search transcript|verbose$`)
	// subagentView is the list of agents below the box, with another than the main one chosen.
	subagentView = regexp.MustCompile(`^[❯ ] ◯ main$`)
)

// readScreen judges a pane by its screen alone. A dialog takes the input box's
// place, so whatever stands above a box is history or a quotation.
func readScreen(rows screen.Screen) sdk.Observation {
	box, ok := findBox(rows)
	view := otherView(rows)
	switch {
	case len(rows) == 0:
		return sdk.Observation{State: sdk.StateStarting}
	case view != "":
		return sdk.Observation{State: sdk.StateBlocked, Detail: view}.Because("another view is open")
	case !ok && dialogKeys.MatchString(rows.Last(4).Words()):
		return sdk.Observation{State: sdk.StateBlocked, Detail: question(rows)}.Because(dialogKeys.String())
	case !ok:
		return sdk.Observation{State: sdk.StateUnknown}.Because("no input box between two rules, and no dialog's keys")
	}
	seen := sdk.Observation{State: sdk.StateIdle, Box: sdk.Box{Readable: true, Text: box.Typed()}}
	seen.Why.Rule = "an input box between two rules, and no sign of work"
	switch {
	case box.Prompt == shellSign:
		// A line that is typed here runs as a command, so this box is never empty.
		seen.Box.Text = shellSign + seen.Box.Text
	case colourless(rows) && hint.MatchString(box.Rows.Words()):
		seen.Box.Text = ""
	}
	// The footer's hint goes while there is a draft, and the spinner while the model writes.
	if strings.Contains(footer(box).Words(), "esc to interrupt") || spinning(box.Above) {
		seen.State = sdk.StateWorking
		seen.Why.Rule = "esc to interrupt in the footer, or above the box " + spinner.String()
	}
	return seen
}

func findBox(rows screen.Screen) (screen.Box, bool) {
	if box, ok := rows.RuledBox(promptSign, shellSign); ok {
		return box, true
	}
	// A short pane cuts off the lower rule. A past prompt or a menu's cursor has an ordinary space.
	if top := rows.LastRule(); top >= 0 {
		box, ok := rows.BoxAt(top+1, len(rows), promptSign+"\u00a0")
		box.Above = rows[:top]
		return box, ok
	}
	box, ok := rows.BoxAt(len(rows)-1, len(rows), readerSign)
	return box, ok && modeRow.MatchString(footer(box).Words())
}

func footer(box screen.Box) screen.Screen {
	rows := box.Below
	if box.Prompt == readerSign {
		rows = box.Above.Last(4)
	}
	for i, row := range slices.Backward(rows) {
		if modeRow.MatchString(row.Text) {
			return rows[i:]
		}
	}
	return rows
}

// colourless reports whether no text is dim or coloured, as under NO_COLOR.
func colourless(rows screen.Screen) bool {
	return !slices.ContainsFunc(rows, func(row screen.Row) bool {
		return slices.ContainsFunc(row.Spans, func(s screen.Span) bool {
			return s.Style.Dim || s.Style.Foreground != ""
		})
	})
}

// otherView says how to leave a view in which a typed line would not reach the conversation, if one is open.
// Unlike a dialog, it holds up no turn.
func otherView(rows screen.Screen) string {
	box, boxed := findBox(rows)
	bottom := rows.LastRule()
	switch {
	case bottom < 0:
	case !boxed && transcriptView.MatchString(rows[bottom+1:].Words()) && selectedRow(rows[bottom+1:]) < 0:
		return "the transcript view is open: press Ctrl+O to leave it"
	case strings.HasPrefix(box.Below.Words(), "search prompts:"):
		return "the search of past prompts is open: press Esc to leave it"
	case slices.ContainsFunc(box.Below, func(row screen.Row) bool { return subagentView.MatchString(row.Text) }):
		return "a sub-agent's view is open: press Esc until the main conversation shows"
	}
	return ""
}

// awaitsSubagents reports whether agents in the background are named: above the box, or in the list below it.
func awaitsSubagents(rows screen.Screen) bool {
	box, _ := findBox(rows)
	return strings.Contains(box.Above.Last(8).Words(), "background agent") || strings.Contains(box.Below.Words(), "◯ ")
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
	return shorten(rows.Prose(), 400)
}

// shorten cuts out the middle, since a dialog says what it is first and asks last.
func shorten(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit/2]) + "…" + string(runes[len(runes)-limit/2+1:])
	}
	return s
}
