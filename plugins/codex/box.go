package codex

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"mam.local/mam/sdk/screen"
)

const (
	promptSign = "›"
	// shellSign stands in the prompt's place once "!" has been typed.
	shellSign = "!"
	// footerRows is the most that stands below a box with no menu open.
	footerRows = 2
)

var (
	// star is one of the coloured dots that drift through an empty box in true colour.
	star     = regexp.MustCompile(`^[⠁⠂⠄⠈⠐⠠⡀⢀]+$`)
	blankRow = regexp.MustCompile(`^$`)
)

// withoutStars returns the rows with a space in each star's place. What a person types has no colour.
func withoutStars(rows screen.Screen) screen.Screen {
	isStar := func(s screen.Span) bool { return s.Style.Foreground != "" && star.MatchString(s.Text) }
	rows = slices.Clone(rows)
	for i, row := range rows {
		if !slices.ContainsFunc(row.Spans, isStar) {
			continue
		}
		spans, text := slices.Clone(row.Spans), ""
		for j, span := range spans {
			if isStar(span) {
				spans[j].Text = strings.Repeat(" ", utf8.RuneCountInString(span.Text))
			}
			text += spans[j].Text
		}
		rows[i] = screen.Row{Text: strings.TrimRight(text, " "), Spans: spans}
	}
	return rows
}

// findBox tries first the box that has blank rows for rules, as under NO_COLOR, since its history may hold rules.
//
// A Codex that waits at its start for another's database says so across that box. Scraps of the notice stay
// for good, in the footer's margin or in the blank row above it.
func findBox(rows screen.Screen) (screen.Box, bool) {
	first := lastUnindented(rows)
	if blank := lastBlank(rows); blank >= 0 && first > blank && signOf(rows[first]) == "" && rows.LastRule() < blank {
		first = lastUnindented(rows[:blank])
	}
	if first < 0 {
		return screen.Box{}, false
	}
	prompt := signOf(rows[first])
	if prompt == "" || choice.MatchString(rows[first].Text) && dialogKeys.MatchString(rows.Last(3).Words()) {
		return rows.RuledBox(promptSign, shellSign)
	}
	end := first + boxHeight(rows[first:])
	if rows[first].Text == prompt {
		// With no placeholder something is typed, and a blank or indented row may be the draft's own.
		end = max(end, len(rows)-footerRows)
	}
	return rows.BoxAt(first, end, prompt)
}

// signOf returns the prompt with which a row opens a box, if it does. That sign alone is bold:
// a past prompt's is dim, and a menu's inverse.
func signOf(row screen.Row) string {
	sign := row.Spans[0]
	// herdr gives the space after it the same style, and tmux does not.
	prompt := strings.TrimSuffix(sign.Text, " ")
	if !sign.Style.Bold || sign.Style.Dim || sign.Style.Inverse || prompt != promptSign && prompt != shellSign {
		return ""
	}
	return prompt
}

// boxHeight counts the rows above the blank one that parts a box from the footer.
func boxHeight(rows screen.Screen) int {
	// A draft may hold blank rows, and the footer holds none.
	if blank := lastBlank(rows); blank >= 0 {
		return blank
	}
	// A scrap there lies to the right of where the placeholder was.
	if i := slices.IndexFunc(rows, func(row screen.Row) bool { return strings.HasPrefix(row.Text, "   ") }); i >= 0 {
		return i
	}
	return len(rows)
}

func lastBlank(rows screen.Screen) int { return lastMatch(rows, blankRow) }

func lastUnindented(rows screen.Screen) int {
	for i, row := range slices.Backward(rows) {
		if row.Text != "" && row.Text[0] != ' ' {
			return i
		}
	}
	return -1
}
