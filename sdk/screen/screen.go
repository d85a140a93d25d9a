// Package screen turns a pane's screen, as tmux or herdr renders it with SGR
// styles, into rows of styled text, and finds what agents' screens have in
// common: rules, and an input box between two of them.
package screen

import (
	"slices"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Span is a run of text in one style.
type Span struct {
	Text  string
	Style Style
}

// Row is one row of the screen.
type Row struct {
	// Text is the row without its styles and trailing spaces.
	Text string
	// Spans keep the trailing spaces, since one of them may be the cursor.
	Spans []Span
}

// Screen is the rows from the top down to the last that shows any text.
type Screen []Row

// Parse reads a rendered screen. A style carries over from row to row, as tmux
// expects, and every escape sequence but SGR is dropped.
func Parse(rendered string) Screen {
	rows := make(Screen, 0, strings.Count(rendered, "\n")+1)
	spans := make([]Span, 0, strings.Count(rendered, "\x1b")+cap(rows))
	var style Style
	for line := range strings.Lines(rendered) {
		line = strings.TrimRight(line, "\r\n")
		first := len(spans)
		for line != "" {
			end := strings.IndexByte(line, ansi.ESC)
			switch {
			case end == 0:
				line = line[style.apply(line):]
				continue
			case end < 0:
				end = len(line)
			}
			spans = append(spans, Span{Text: line[:end], Style: style})
			line = line[end:]
		}
		rows = append(rows, newRow(slices.Clip(spans[first:])))
	}
	for len(rows) > 0 && rows[len(rows)-1].Text == "" {
		rows = rows[:len(rows)-1]
	}
	return rows
}

func newRow(spans []Span) Row {
	var text string
	for _, span := range spans {
		text += span.Text
	}
	return Row{Text: strings.TrimRight(text, " "), Spans: spans}
}

// Words returns the rows' words with one space between them, so that a phrase
// is found wherever it wraps.
func (s Screen) Words() string {
	var words []string
	for _, row := range s {
		words = append(words, strings.Fields(row.Text)...)
	}
	return strings.Join(words, " ")
}

// Prose is like [Screen.Words], without the box-drawing and block characters of
// which borders, logos and scroll bars are made.
func (s Screen) Prose() string {
	isGap := func(r rune) bool { return unicode.IsSpace(r) || r >= '\u2500' && r <= '\u259F' }
	return strings.Join(strings.FieldsFunc(s.Words(), isGap), " ")
}

// Last returns the lowest n rows, or all if there are fewer.
func (s Screen) Last(n int) Screen { return s[len(s)-min(max(n, 0), len(s)):] }

// IsRule reports whether the row is a horizontal line that starts in the first
// column, with or without a label in it. Agents indent what they quote, so a
// quoted line is no rule.
func (r Row) IsRule() bool {
	return strings.HasPrefix(r.Text, "──") && strings.HasSuffix(r.Text, "─") ||
		strings.HasPrefix(r.Text, "▔▔")
}

// LastRule returns the index of the lowest rule, or -1.
func (s Screen) LastRule() int {
	for i, row := range slices.Backward(s) {
		if row.IsRule() {
			return i
		}
	}
	return -1
}

// after returns the row without its first n bytes of text.
func (r Row) after(n int) Row {
	var spans []Span
	for _, span := range r.Spans {
		if n < len(span.Text) {
			spans = append(spans, Span{Text: span.Text[n:], Style: span.Style})
		}
		n = max(0, n-len(span.Text))
	}
	return newRow(spans)
}
