package loop

import (
	"strings"
	"testing"
)

func TestAnObjectionBeginsWithTheFirstFinding(t *testing.T) {
	for review, want := range map[string]string{
		"It is wrong.\n[VERDICT: NOT PASS]":                                         "It is wrong.",
		"I ran the tests.\r\n\r\n1. **a.go** leaks.\r\n**[VERDICT: NOT PASS]**\r\n": "a.go leaks.",
		"Read it all.\n- [REMARK] A typo.\n- It panics.\n- It hangs.":               "It panics.\n- It hangs.",
	} {
		if got := strings.TrimSpace(Objection(review)); got != want {
			t.Errorf("%q objects %q, want %q", review, got, want)
		}
	}
}
