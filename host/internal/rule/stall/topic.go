package stall

import (
	"regexp"
	"strings"
	"sync"
)

// ornament is what changes in a dialog that asks the same thing: countdowns and ages, and all
// that is no letter or digit, such as scroll bars, cursors and the spaces where it wraps.
var ornament = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d+[smh]\b|[^\pL\pN]`) })

// SameTopic allows for a text that is cut at another place, by a narrower pane or by a limit on its length.
func SameTopic(a, b string) bool {
	if a == b {
		return true
	}
	cut := strings.HasSuffix(a, "…") || strings.HasSuffix(b, "…")
	a, b = ornament().ReplaceAllString(a, ""), ornament().ReplaceAllString(b, "")
	return a == b || cut && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
