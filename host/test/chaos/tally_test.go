//go:build chaos

package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// tally counts things by name, from any goroutine.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[name]++
}

func (t *tally) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines strings.Builder
	total := 0
	for _, name := range slices.Sorted(maps.Keys(t.counts)) {
		total += t.counts[name]
		fmt.Fprintf(&lines, "\n%6d  %s", t.counts[name], name)
	}
	return fmt.Sprint(total, lines.String())
}
