package text_test

import (
	"os/exec"
	"testing"

	"mam.local/mam/host/internal/text"
)

func TestCleanKeepsWordsAndDropsWhatATerminalObeys(t *testing.T) {
	for in, want := range map[string]string{
		"한글 훛 ✝ 👩‍💻\tשלום\n":         "한글 훛 ✝ 👩‍💻\tשלום\n",
		"\x1b[31mred\x1b[0m\r\n":     "red\n",
		"a\x1b]52;c;eA==\x07b":       "ab",
		"a\x00\x08\x7f\u009b\u202eb": "ab",
		"a\xffb":                     "a\uFFFDb",
	} {
		if got := text.Clean(in); got != want {
			t.Errorf("%q: %q", in, got)
		}
	}
}

func TestLineCountsCharacters(t *testing.T) {
	for in, want := range map[string]string{"가 \r\n 나다\n": "가 나다", "가나다라마": "가나다…", "": ""} {
		if got := text.Line(in, 4); got != want {
			t.Errorf("%q: %q", in, got)
		}
	}
}

func TestScreenDropsPadding(t *testing.T) {
	if got := text.Screen("\n \n  a  \r\n\n\n\x1b[2mb\x1b[0m\n\n"); got != "  a\n\nb" {
		t.Errorf("%q", got)
	}
}

func TestQuotedTextIsOneWordToAShell(t *testing.T) {
	for _, word := range []string{"", "/a/b", "a b", "it's", `"$HOME" \`, "`echo x` $(echo y)", "a\n", "*", "~", "#", "{a,b}", "한글;!"} {
		out, err := exec.Command("/bin/sh", "-c", "printf '[%s]' "+text.Quote(word)+" end").Output()
		if err != nil || string(out) != "["+word+"][end]" {
			t.Errorf("%q: %q, %v", word, out, err)
		}
	}
}
