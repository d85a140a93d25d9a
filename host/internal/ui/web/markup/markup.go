// Package markup turns agents' text into HTML in which it is still only text: Markdown, a program's output, and the
// lines of a diff. What it makes has classes and no style, fetches nothing, and hides no character.
package markup

import (
	"fmt"
	"html"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// Pen writes the markup of one page. Once its time is up it writes plain text, so that no text can hang the page.
type Pen struct{ Until time.Time }

func (p Pen) late() bool { return time.Now().After(p.Until) }

// within returns what some work of a library's yields, or nothing if it panics or is late. A lexer panics when one of
// its patterns takes too long.
func within[T any](p Pen, work func() T) (result T) {
	if p.late() {
		return result
	}
	done := make(chan T, 1)
	go func() {
		defer close(done)
		defer func() { _ = recover() }()
		done <- work()
	}()
	select {
	case result = <-done:
	case <-time.After(time.Until(p.Until)):
	}
	return result
}

// Plain returns prose or a program's output, without what a terminal would obey.
func Plain(s string) template.HTML { return Literal(stripped(s)) }

// Literal returns code or a file's name, with nothing left out. A character that would not show is spelled.
func Literal(s string) template.HTML {
	return template.HTML(reveal(html.EscapeString(s), `<span class="spelled">%s</span>`))
}

// Name is [Literal] as text, and on one line.
func Name(s string) string {
	return strings.NewReplacer("\n", "‹U+000A›", "\t", "‹U+0009›").Replace(reveal(s, "%s"))
}

// stripped works by the line, so that a sequence with no end swallows no more than that.
func stripped(s string) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s), "\n")
	for i, line := range lines {
		lines[i] = ansi.Strip(line)
	}
	return strings.Join(lines, "\n")
}

// reveal spells each byte that is no UTF-8 and each character that would not show, and formats the spelling.
func reveal(s, format string) string {
	var out strings.Builder
	var last rune
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, format, fmt.Sprintf("‹0x%02X›", s[0]))
		case unseen(r) && !joins(last, r):
			fmt.Fprintf(&out, format, fmt.Sprintf("‹U+%04X›", r))
		default:
			out.WriteString(s[:size])
		}
		s, last = s[size:], r
	}
	return out.String()
}

func unseen(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

// joins reports whether a character shapes the emoji or the letter before it, as it is meant to.
func joins(last, r rune) bool {
	const nonJoiner, joiner, asText, asEmoji = '\u200C', '\u200D', '\uFE0E', '\uFE0F'
	shapes := r == nonJoiner || r == joiner || r == asText || r == asEmoji
	return shapes && last >= utf8.RuneSelf && (!unseen(last) || last == asEmoji && r == joiner)
}
