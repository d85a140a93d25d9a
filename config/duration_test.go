package config_test

import (
	"testing"

	"mam.local/mam/config"
)

func TestADurationIsAtMostAYear(t *testing.T) {
	for word, fits := range map[string]bool{"365d": true, "8760h": true, "365d1s": false, "366d": false, "31536001": false} {
		if _, err := config.ParseDuration(word); (err == nil) != fits {
			t.Errorf("%s: %v", word, err)
		}
	}
}
