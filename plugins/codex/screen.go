package codex

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

// actionTitle is in the title while a dialog waits.
const actionTitle = "] Action Required"

var (
	banner = regexp.MustCompile(`^ +>_ OpenAI Codex \(v([^)]+)\)`)
	// clock is the part of a running turn's status row that a narrow pane keeps.
	clock = regexp.MustCompile(`\((?:\d+[hm] )*\d+s •`)
	// busyTitle begins with a frame of a braille spinner.
	busyTitle  = regexp.MustCompile(`^[\x{2801}-\x{28ff}] `)
	choice     = regexp.MustCompile(`^ *[›>] \d+\. `)
	firstItem  = regexp.MustCompile(`^ *(?:[›>] )?1\. `)
	dialogKeys = regexp.MustCompile(`(?i)\benter (?:to )?(?:confirm|continue|select|submit)|` +
		`\besc (?:to )?(?:cancel|go back|back|skip|close)|\br retry\b`)
	// leaveKey is named at the foot of a pager or a picker, which asks nothing.
	leaveKey = regexp.MustCompile(`\b(esc|q) (?:to )?(?:close|exit|quit|dismiss)\b`)
	// searching is a row below the box that takes the keys in its place.
	searching = regexp.MustCompile(`^  (?:reverse-i-search|Find):`)
	// history is a past row that is indented like a dialog.
	history = regexp.MustCompile(`^ +(?:▸ |\+ Show details|Worked for )`)
)

// readScreen judges a pane by what it shows. A dialog takes the input box's place,
// so whatever stands above a box is history or a quotation, unless it is a pop-up.
func readScreen(rows screen.Screen, title string, young bool) sdk.Observation {
	rows = withoutStars(rows)
	seen := sdk.Observation{State: sdk.StateUnknown}
	const unread = "no input box, and no dialog's keys"
	seen.Why.Rule = unread
	for _, row := range rows[:min(len(rows), 3)] {
		if match := banner.FindStringSubmatch(row.Text); match != nil {
			seen.AgentVersion = match[1]
		}
	}
	box, boxed := findBox(rows)
	foot := rows.Last(3).Words()
	keys, leave := dialogKeys.MatchString(foot), leaveKey.FindStringSubmatch(foot)
	asked, popped := popup(rows)
	switch {
	case keys && (!boxed || lastMatch(box.Below, choice) >= 0), !boxed && strings.Contains(title, actionTitle):
		seen.State, seen.Detail = sdk.StateBlocked, question(rows)
		seen.Why.Rule = "Action Required in the title, or in the last rows " + dialogKeys.String()
		if strings.HasPrefix(seen.Detail, "Welcome to Codex") && strings.Contains(rows.Words(), "Sign in with") {
			seen.State = sdk.StateNeedsLogin
		}
	case !boxed && leave != nil:
		key := strings.Replace(leave[1], "esc", "Esc", 1)
		seen.State, seen.Detail = sdk.StateBlocked, "another view is open: press "+key+" to leave it"
		seen.Why.Rule = "no input box, and in the last rows " + leaveKey.String()
	case popped:
		seen.State, seen.Detail = sdk.StateBlocked, asked
		seen.Why.Rule = "a highlighted " + choice.String()
	case len(rows) > 0 && strings.HasPrefix(rows[0].Text, "  Command Center") && !boxed:
		seen.State, seen.Detail = sdk.StateBlocked, "the Command Center is open: open a conversation there"
	case lastMatch(box.Below, searching) >= 0:
		seen.State, seen.Detail = sdk.StateBlocked, "a search is open: press Esc to leave it"
	case strings.Contains(box.Below.Words(), "Side from main"),
		box.Typed() == "" && box.Rows.Words() == "Ask a follow-up question":
		seen.State, seen.Detail = sdk.StateBlocked, "a side chat is open: press Ctrl+/ to switch to the main one"
	case viewsSubagent(box):
		seen.State = sdk.StateBlocked
		seen.Detail = "a sub-agent's view is open: press Alt+Right until the main one shows"
		// Only here can a sub-agent be interrupted. The key leads through all of them, and then back.
		seen.Halt = nextAgent
		if running(box.Above) {
			seen.Halt = sdk.Stroke{Key: sdk.KeyEscape}
		}
	// The box is drawn before it takes an Enter, and the status line only then.
	case len(rows) == 0, young && (!boxed || strings.TrimSuffix(box.Below.Words(), "? for shortcuts") == ""):
		seen.State = sdk.StateStarting
		seen.Why.Rule = "it has just started, and has no whole footer yet"
	case boxed:
		seen.State, seen.Box = sdk.StateIdle, sdk.Box{Readable: true, Text: box.Typed()}
		seen.Why.Rule = "an input box, and no sign of work"
		if box.Prompt == shellSign {
			// A line that is typed here runs as a command, so this box is never empty.
			seen.Box.Text = shellSign + seen.Box.Text
		}
		if busyTitle.MatchString(title) || running(box.Above) {
			seen.State = sdk.StateWorking
			seen.Why.Rule = "a spinner in the title, or above the box a dim " + clock.String()
		}
	}
	if seen.State == sdk.StateBlocked && seen.Why.Rule == unread {
		seen.Why.Rule = "the marks of another view"
	}
	return seen
}

// popup returns the title of a question that floats over the screen. It takes the keys, though
// the box still shows. Its present choice is bold from its sign on, or inverse in a terminal that reports
// no colours. A reply that quotes one in bold is taken for one, which is the safer mistake.
func popup(rows screen.Screen) (title string, open bool) {
	title = "a question is open"
	for _, row := range rows {
		if slices.ContainsFunc(row.Spans, func(s screen.Span) bool {
			marked := s.Style.Inverse || s.Style.Bold && strings.Contains(s.Text, promptSign)
			return marked && !s.Style.Dim && choice.MatchString(s.Text)
		}) {
			return title, true
		}
		if i := slices.IndexFunc(row.Spans, func(s screen.Span) bool { return s.Style.Bold && !s.Style.Dim }); i >= 0 {
			title = strings.TrimSpace(row.Spans[i].Text)
		}
	}
	return "", false
}

// nextAgent turns to the next of a thread's agents.
var nextAgent = sdk.Stroke{Key: sdk.KeyAltRight}

func viewsSubagent(box screen.Box) bool {
	return box.Typed() == "" && strings.HasPrefix(box.Rows.Words(), "Viewing sub-")
}

// running looks at the lowest row that is not indented. A reply begins with the
// same bullet as the status row, but is not dim.
func running(above screen.Screen) bool {
	i := lastUnindented(above)
	return i >= 0 && slices.ContainsFunc(above[i].Spans, func(s screen.Span) bool {
		return s.Style.Dim && clock.MatchString(s.Text)
	})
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
		if row.Text != "" && row.Text[0] != ' ' || history.MatchString(row.Text) {
			rows = rows[i+1:]
			break
		}
	}
	// A logo, or the wrapped end of the history, may stand above these.
	words := rows.Prose()
	for _, opening := range []string{"Welcome to Codex", "Would you like to "} {
		if i := strings.Index(words, opening); i > 0 {
			words = words[i:]
		}
	}
	return fmt.Sprintf("%.400s", words)
}
