package proc

import (
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPartnerThatCannotStartIsTriedAtAPaceAndThenGivenUpOn(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		tries, last := 0, time.Now().Add(-time.Second)
		_, err := Partner{
			Argv: []string{filepath.Join(dir, "removed"), SupervisorCommand}, State: dir,
			Warn: func(format string, _ ...any) {
				if !strings.HasPrefix(format, "start ") {
					return
				}
				if gap := time.Since(last); gap < time.Second || gap > 4*time.Second {
					t.Errorf("try %d came %s after the last", tries, gap)
				}
				tries, last = tries+1, time.Now()
			},
		}.Keep(t.Context())
		if err == nil || !strings.Contains(err.Error(), "given up") || tries != 1+mostShortLives {
			t.Errorf("after %d tries: %v", tries, err)
		}
	})
}
