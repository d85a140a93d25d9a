package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// Instant is a moment on two clocks. Every process on a machine reads the same ones.
type Instant struct {
	Wall time.Time `json:"wall"`
	// Awake is the time since Boot, less the time that the machine slept.
	Awake time.Duration `json:"awake"`
	Boot  string        `json:"boot"`
}

// Now reads both clocks.
func Now() Instant {
	var awake unix.Timespec
	_ = unix.ClockGettime(awakeClock, &awake) // fails only for a clock that does not exist
	return Instant{Wall: time.Now().UTC(), Awake: time.Duration(awake.Nano()), Boot: boot()}
}

// Skipped is how far the wall clock has moved since an earlier instant with no
// time passing for any process: a sleep, or a clock that was set. Across a
// reboot there is no telling, and it is zero.
func (now Instant) Skipped(since Instant) time.Duration {
	if now.Boot != since.Boot || since.Wall.IsZero() {
		return 0
	}
	return now.Wall.Sub(since.Wall) - (now.Awake - since.Awake)
}

// UntilNext returns the time to the next multiple of a period. It ends at the same moment for every caller, so that
// their work can share a batch.
func UntilNext(period time.Duration) time.Duration {
	return period - time.Duration(time.Now().UnixNano())%period
}
