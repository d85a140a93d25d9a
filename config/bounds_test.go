package config_test

import (
	"fmt"
	"strings"
	"testing"

	"mam.local/mam/config"
)

func TestADurationIsAtMostAYear(t *testing.T) {
	words := map[string]bool{"365d": true, "8760h": true, "365d1s": false, "366d": false, "31536001": false}
	for word, fits := range words {
		if _, err := config.ParseDuration(word); (err == nil) != fits {
			t.Errorf("%s: %v", word, err)
		}
	}
}

// Any agent can write the workspace's file, and every command reads it, stop included.
func TestAFileWithTooManyValuesIsRefusedBeforeItIsDecoded(t *testing.T) {
	var wide, aliased strings.Builder
	aliased.WriteString("first: &a [" + strings.Repeat("x, ", 100) + "]\n")
	for i := range 3000 {
		fmt.Fprintf(&wide, "k%d: 1\n", i)
	}
	for i := range 60 {
		fmt.Fprintf(&aliased, "k%d: *a\n", i)
	}
	for _, yaml := range []string{wide.String(), aliased.String(), "a: &a [*a]"} {
		if _, err := load(t, "", yaml); !strings.Contains(fmt.Sprint(err), "over 5000 keys and values") {
			t.Errorf("%.20s: %v", yaml, err)
		}
	}
}
