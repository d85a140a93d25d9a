package backlog

import (
	"errors"
	"time"

	"mam.local/mam/host/internal/ground/text"
)

// backoff is a trouble that is tried again by itself, less and less often.
type backoff struct {
	trouble  error
	failures int
	until    time.Time
}

// The waits after a trouble. One that no person has to mend, such as a killed command, first gets quick tries.
const (
	firstWait   = 30 * time.Second
	longestWait = 15 * time.Minute
)

func (b *backoff) fail(trouble error) {
	b.trouble = trouble
	b.failures++
	if _, isNeed := errors.AsType[need](trouble); isNeed {
		b.failures = max(b.failures, tries)
	}
	if b.failures >= tries {
		b.until = time.Now().Add(min(firstWait<<min(b.failures-tries, 10), longestWait))
	}
}

// lift has the next try come at once.
func (b *backoff) lift() { b.until = time.Time{} }

func (b backoff) waiting() bool { return time.Now().Before(b.until) }

// reason words the trouble, once the quick tries are spent.
func (b backoff) reason() string {
	if b.failures < tries {
		return ""
	}
	return text.Clean(b.trouble.Error())
}
