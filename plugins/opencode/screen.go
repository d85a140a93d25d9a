package opencode

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/screen"
)

// bar runs down the left of the input box, of a dialog and of past prompts.
const bar = "┃"

var (
	// foot closes the input box, and is as wide. A sidebar may stand to its right.
	foot = regexp.MustCompile(`^( *)╹▀+`)
	// signature is at the bottom left of the sidebar.
	signature = regexp.MustCompile(`• OpenCode \S+$`)
	// diffTitle heads the view that /diff opens.
	diffTitle   = regexp.MustCompile(`^ Diff .* \d+ files?$`)
	placeholder = regexp.MustCompile(`^(?:Ask anything|Run a command)(?:…|\.\.\.) "[^"]*"$`)
	// busy is how the footer begins during a turn. A narrow pane scatters or cuts the words after it.
	busy = regexp.MustCompile(`^(?:[⬝■]+|\[⋯\]|esc (?:interrupt|again))`)
	// retry holds the provider's words, and the wait if there is room for it.
	retry      = regexp.MustCompile(`^(.*?) ?\[retrying(?: in ((?:~?\d+ ?[a-z]+ )+)attempt)?`)
	span       = regexp.MustCompile(`(\d+) ?([smhdw])`)
	limitWords = regexp.MustCompile(`(?i)limit|quota|exceeded`)
	dialogKeys = regexp.MustCompile(`Allow once|enter (?:conf|submit|toggle)|esc (?:dismiss|cancel)`)
	closeKey   = regexp.MustCompile(`^ *esc(?:/enter)? *$`)
	// diffRow is part of an edit that a dialog shows, and can be scrolled through.
	diffRow = regexp.MustCompile(`^ *┃ +\d+ [-+ ] `)
	// parentKey is at the foot of a sub-agent's conversation, which has no input box.
	parentKey = regexp.MustCompile(`\bParent +up\b`)
	// gap parts a dialog's text from a sidebar.
	gap = regexp.MustCompile(` {8,}.*`)
)

// readScreen judges a pane by its screen alone.
func readScreen(rows screen.Screen, now time.Time) sdk.Observation {
	if len(rows) == 0 {
		return sdk.Observation{State: sdk.StateStarting}
	}
	if title := overlay(rows); title != "" {
		return sdk.Observation{State: sdk.StateBlocked, Detail: title}.Because("a bold title with esc beside it")
	}
	if diffTitle.MatchString(rows[0].Text) {
		return sdk.Observation{State: sdk.StateBlocked, Detail: "the diff view is open: press Esc to leave it"}
	}
	block, below, indent := lowestBlock(rows)
	if len(block) == 0 {
		return sdk.Observation{State: sdk.StateUnknown}.Because("no whole input box behind a " + bar)
	}
	width, closed := boxWidth(block, below, indent)
	if !closed {
		return readQuestion(block, indent).Because("no input box, so a dialog if it has " + dialogKeys.String())
	}
	box := readBox(inside(block, indent, width))
	if !box.Readable {
		return sdk.Observation{State: sdk.StateUnknown}.Because("no whole input box behind a " + bar)
	}
	seen := readFooter(below[1:].Words(), now)
	seen.Box = box
	return seen
}

// lowestBlock returns the last barred rows. A question takes the input box's place, so the others are history.
func lowestBlock(rows screen.Screen) (block, below screen.Screen, indent string) {
	last := len(rows) - 1
	for last >= 0 && !strings.HasPrefix(strings.TrimLeft(rows[last].Text, " "), bar) {
		last--
	}
	if last < 0 {
		return nil, nil, ""
	}
	indent, _, _ = strings.Cut(rows[last].Text, bar)
	first := last
	for first > 0 && strings.HasPrefix(rows[first-1].Text, indent+bar) {
		first--
	}
	return rows[first : last+1], rows[last+1:], indent
}

// boxWidth returns the column at which the input box ends, if the rows below a barred block close it as one.
func boxWidth(block, below screen.Screen, indent string) (width int, closed bool) {
	if len(below) == 0 {
		return 0, false
	}
	if edge := foot.FindString(below[0].Text); edge != "" {
		return ansi.StringWidth(edge), true
	}
	// Under a theme with no background the foot is blank, but for the bar's colour in its first cell.
	blank := func(s screen.Span) bool { return s.Text == " " }
	barred := func(s screen.Span) bool { return s.Text == bar }
	lowest := block[len(block)-1].Spans
	corner, above := slices.IndexFunc(below[0].Spans, blank), slices.IndexFunc(lowest, barred)
	if corner < 0 || above < 0 || below[0].Spans[corner].Style != lowest[above].Style {
		return 0, false
	}
	width = math.MaxInt
	for _, row := range below {
		if at := signature.FindStringIndex(row.Text); at != nil {
			width = ansi.StringWidth(row.Text[:at[0]])
		}
	}
	return width, !dialogKeys.MatchString(strings.Join(inside(block, indent, width), " "))
}

// overlay returns the title of a menu that floats over the screen. It takes the
// keys, though the box still shows. Its top row is a bold title and, far right, "esc".
func overlay(rows screen.Screen) string {
	for _, row := range rows {
		for i := 0; i+2 < len(row.Spans); i++ {
			title, space, key := row.Spans[i], row.Spans[i+1].Text, row.Spans[i+2].Text
			if title.Style.Bold && len(space) > 2 && strings.TrimSpace(space) == "" && closeKey.MatchString(key) {
				return strings.TrimSpace(title.Text)
			}
		}
	}
	return ""
}

// inside returns the text of barred rows, up to a column.
func inside(block screen.Screen, indent string, width int) []string {
	lines := make([]string, len(block))
	for i, row := range block {
		lines[i] = strings.TrimSpace(strings.TrimPrefix(ansi.Truncate(row.Text, width, ""), indent+bar))
	}
	return lines
}

// readBox takes the text from above the mode and the model, which follow the last blank row.
func readBox(lines []string) sdk.Box {
	end := len(lines) - 1
	for end > 0 && lines[end] != "" {
		end--
	}
	mode := strings.Join(lines[end+1:], " ")
	if end == 0 || mode == "" {
		return sdk.Box{}
	}
	text := strings.TrimSpace(strings.Join(lines[:end], "\n"))
	if placeholder.MatchString(strings.ReplaceAll(text, "\n", " ")) {
		text = ""
	}
	if mode == "Shell" {
		// A line that is typed here runs as a command, so this box is never empty.
		text = "!" + text
	}
	return sdk.Box{Readable: true, Text: text}
}

func readQuestion(block screen.Screen, indent string) sdk.Observation {
	switch {
	case slices.ContainsFunc(block, namesKeys):
		words := strings.Join(strings.Fields(strings.Join(questionLines(block, indent), " ")), " ")
		return sdk.Observation{State: sdk.StateBlocked, Detail: clip(strings.TrimPrefix(words, "△ "))}
	case parentKey.MatchString(block.Words()):
		return sdk.Observation{State: sdk.StateBlocked, Detail: "a sub-agent's view is open: press Up to leave it"}
	}
	return sdk.Observation{State: sdk.StateUnknown}
}

func namesKeys(row screen.Row) bool { return dialogKeys.MatchString(row.Text) }

// questionLines returns a dialog's text above its choices, without an edit's lines.
func questionLines(block screen.Screen, indent string) (lines []string) {
	for _, row := range block {
		if namesKeys(row) || diffRow.MatchString(row.Text) {
			break
		}
		if line := strings.TrimSpace(gap.ReplaceAllString(strings.TrimPrefix(row.Text, indent+bar), "")); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// readFooter is the only source for a limit: OpenCode waits it out within the turn, and records nothing.
func readFooter(words string, now time.Time) sdk.Observation {
	spinner := busy.FindString(words)
	if spinner == "" {
		return sdk.Observation{State: sdk.StateIdle}.Because("an input box, and no sign of work")
	}
	match := retry.FindStringSubmatch(strings.TrimSpace(words[len(spinner):]))
	if match == nil {
		return sdk.Observation{State: sdk.StateWorking}.Because("in the footer " + busy.String())
	}
	switch wait := longestWait(match[2]); {
	case wait > time.Minute:
		return sdk.Observation{State: sdk.StateLimited, Detail: match[1], Until: now.Add(wait)}
	case wait == 0 && limitWords.MatchString(match[1]):
		return sdk.Observation{State: sdk.StateLimited, Detail: match[1]}
	}
	return sdk.Observation{State: sdk.StateWorking}.Because("in the footer " + busy.String())
}

// longestWait reads a countdown such as "1h 59m", which drops what is less than its last unit.
func longestWait(countdown string) time.Duration {
	const day = 24 * time.Hour
	units := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}
	var wait, unit time.Duration
	for _, match := range span.FindAllStringSubmatch(countdown, -1) {
		n, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
		unit = units[match[2]]
		wait += time.Duration(n) * unit
	}
	return wait + unit
}

func clip(detail string) string {
	const limit = 400
	if runes := []rune(detail); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return detail
}
