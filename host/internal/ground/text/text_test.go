package text_test

import (
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ground/text"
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
	for _, word := range []string{
		"", "/a/b", "a b", "it's", `"$HOME" \`, "`echo x` $(echo y)", "a\n", "*", "~", "#", "{a,b}", "한글;!",
	} {
		out, err := exec.Command("/bin/sh", "-c", "printf '[%s]' "+text.Quote(word)+" end").Output()
		if err != nil || string(out) != "["+word+"][end]" {
			t.Errorf("%q: %q, %v", word, out, err)
		}
	}
}

func TestEscapedJSONHoldsTheSameValueAndNothingThatATerminalObeys(t *testing.T) {
	const value = "한\u009b2J\u007f\u202e\x1b\\\u0085\n"
	encoded, err := json.MarshalIndent([]string{value}, "", "\t")
	escaped := text.EscapeJSON(string(encoded))
	var decoded []string
	if err := errors.Join(err, json.Unmarshal([]byte(escaped), &decoded)); err != nil {
		t.Fatal(err)
	}
	if decoded[0] != value || text.Clean(escaped) != escaped || !strings.Contains(escaped, "한") {
		t.Errorf("%q decodes to %q", escaped, decoded)
	}
}
