//go:build chaos

package chaos

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"mam.local/mam/host/internal/ground/text"
)

// verdict is a test that ends by repeating its seed and its first failures, which the logs would otherwise bury.
type verdict struct {
	testing.TB
	mu       sync.Mutex
	failures []string
}

func newVerdict(t *testing.T, seed uint64) *verdict {
	v := &verdict{TB: t}
	t.Cleanup(func() {
		const shown = 6
		if t.Failed() {
			t.Logf("SEED=%d had %d failures, beginning with:\n%s", seed, len(v.failures),
				strings.Join(v.failures[:min(shown, len(v.failures))], "\n"))
		}
	})
	return v
}

func (v *verdict) Error(args ...any) { v.Helper(); v.TB.Error(v.note(fmt.Sprint(args...))) }
func (v *verdict) Fatal(args ...any) { v.Helper(); v.TB.Fatal(v.note(fmt.Sprint(args...))) }
func (v *verdict) Errorf(format string, args ...any) {
	v.Helper()
	v.Error(fmt.Sprintf(format, args...))
}
func (v *verdict) Fatalf(format string, args ...any) {
	v.Helper()
	v.Fatal(fmt.Sprintf(format, args...))
}

func (v *verdict) note(failure string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	// A failed command gives its reason last.
	const end = 300
	line := []rune(text.Line(failure, math.MaxInt))
	if len(line) > 2*end {
		line = slices.Replace(line, end, len(line)-end, '…')
	}
	v.failures = append(v.failures, string(line))
	return failure
}
