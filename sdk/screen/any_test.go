package screen_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"mam.local/mam/sdk/screen"
)

func TestTheHelpersTakeAnyScreen(t *testing.T) {
	pieces := []string{
		"\n", "\n", "\n", "\r\n", "────\n", "────\n", "──", "─", "▔▔", " name ─\n", ">", "❯", " ", "\u00a0", "x", "한",
		"\x1b", "\x1b[", "\x1b[2m", "\x1b[7m", "\x1b[m", "\x1b[38;2;", "\x1b]8;;", "\x1b\\", "\x1bP",
		";", "m", "\xff", "\xe2\x94", "\x00",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var rendered string
		for range random.IntN(14) {
			rendered += pieces[random.IntN(len(pieces))]
		}
		rows := screen.Parse(rendered)
		if words := rows.Words(); strings.Contains(words, "\x1b") || rows.LastRule() >= len(rows) {
			t.Fatalf("%q: the words are %q, and the last rule is row %d", rendered, words, rows.LastRule())
		}
		for _, prompt := range []string{"", ">", "❯", "─", "\xe2"} {
			box, ok := rows.RuledBox(prompt)
			const rules = 2
			if ok && (len(box.Rows) == 0 || len(box.Above)+len(box.Rows)+len(box.Below)+rules != len(rows)) {
				t.Fatalf("%q with the prompt %q: %+v does not add up to the screen", rendered, prompt, box)
			}
			if strings.Contains(box.Typed(), "\x1b") {
				t.Fatalf("%q: typed %q", rendered, box.Typed())
			}
			first, end := random.IntN(12)-3, random.IntN(12)-3
			if box, ok := rows.BoxAt(first, end, prompt); ok && len(box.Rows) != end-first {
				t.Fatalf("%q: rows %d to %d gave %+v", rendered, first, end, box)
			}
		}
		if prose := rows.Last(random.IntN(12) - 3).Prose(); strings.ContainsAny(prose, "─▔\x1b") {
			t.Fatalf("%q: the prose is %q", rendered, prose)
		}
	}
}
