package screen_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mam.local/mam/sdk/screen"
)

func TestStylesAreReadInEitherSpelling(t *testing.T) {
	for rendered, want := range map[string]screen.Style{
		"\x1b[2mx":                       {Dim: true},
		"\x1b[0m\x1b[1;3;7mx\x1b[0m\r\n": {Bold: true, Italic: true, Inverse: true},
		"\x1b[38;2;7;2;1mx":              {Foreground: "38;2;7;2;1"},
		"\x1b[38:2::7:2:1mx":             {Foreground: "38:2::7:2:1"},
		"\x1b[48;5;2;7mx":                {Inverse: true},
		"\x1b[1;2;31m\x1b[22;39mx":       {},
		"\x1b[2m\x1b[mx":                 {},
		"\x1b[2mcarried\nx":              {Dim: true},
		"\x1b]8;;file:///m\x1b\\x":       {},
	} {
		rows := screen.Parse(rendered)
		if got := rows[len(rows)-1].Spans; !slices.Equal(got, []screen.Span{{Text: "x", Style: want}}) {
			t.Errorf("%q: got %+v, want x in %+v", rendered, got, want)
		}
	}
}

func TestBoxTellsADraftFromAPlaceholder(t *testing.T) {
	for contents, want := range map[string]string{
		"\x1b[7m \x1b[0m":                              "",
		"\x1b[2mTry this\x1b[0m":                       "",
		"\x1b[7mT\x1b[0;2mry something\n  long\x1b[0m": "",
		"\x1b[7mT\x1b[0m":                              "T",
		"\x1b[7mT\x1b[0mry this":                       "Try this",
		"/mo\x1b[2mdel\x1b[0m":                         "/model",
		"한 줄\r\n  and\x1b[7m \x1b[0m":                  "한 줄\nand",
	} {
		box, ok := screen.Parse("> old\n────\n>\u00a0" + contents + "\n── label ─\n foot\n er\n\n").RuledBox(">")
		if !ok || box.Typed() != want || box.Above.Words() != "> old" || box.Below.Words() != "foot er" {
			t.Errorf("%q: typed %q in %+v, want %q", contents, box.Typed(), box, want)
		}
	}
}

func TestAQuotedOrPartialBoxIsNoBox(t *testing.T) {
	for _, rendered := range []string{
		"", "  ────\n  > x\n  ────", "────\n> x", "────\n────", "────\n> x\n────\n────\n Allow?",
	} {
		if box, ok := screen.Parse(rendered).RuledBox(">"); ok {
			t.Errorf("%q: found %+v", rendered, box)
		}
	}
}

func TestNoEscapeSurvivesParsing(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\x1b", "[", "]", "38", "2", ";", ":", "m", "\n", "──", ">", "\xff", "\a"})
	rapid.Check(t, func(t *rapid.T) {
		rows := screen.Parse(strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""))
		box, _ := rows.RuledBox(">")
		if text := rows.Words() + box.Typed(); strings.Contains(text, "\x1b") {
			t.Fatalf("an escape is left in %q", text)
		}
	})
}
