package job

import (
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

func TestALeaseNamesOnlyARefOfItsOwnAndWholeHashes(t *testing.T) {
	hash := strings.Repeat("a", 40)
	sound := Lease{Errand: Gate, Task: "t1", Ref: LeaseRefs + "a-b/c", Commit: hash, Base: hash, Head: hash}
	if err := sound.Check(); err != nil {
		t.Fatal(err)
	}
	for _, spoil := range []func(*Lease){
		func(l *Lease) { l.Ref = "refs/heads/main" },
		func(l *Lease) { l.Ref += ":refs/heads/main" },
		func(l *Lease) { l.Ref = LeaseRefs + "../../heads" },
		func(l *Lease) { l.Ref += "\n" },
		func(l *Lease) { l.Head = "HEAD" },
		func(l *Lease) { l.From = "--output=" + hash[9:] },
		func(l *Lease) { l.Task = "t1; reboot" },
		func(l *Lease) { l.Errand = "shell" },
	} {
		spoilt := sound
		spoil(&spoilt)
		if spoilt.Check() == nil {
			t.Errorf("%+v is taken", spoilt)
		}
	}
}

func TestALeaseRunsOutOnlyByWhatTheOriginCouldHaveHeard(t *testing.T) {
	now, day := time.Date(2030, 1, 31, 3, 0, 0, 0, time.UTC), 24*time.Hour
	terms := Terms{Idle: time.Minute, Budget: time.Hour, Queue: time.Hour, LimitWait: 6 * time.Hour, AnswerWait: day}
	out := Remote{Outage: "down", OutageSince: now.Add(-day)}
	for name, c := range map[string]struct {
		remote           Remote
		silence, watched time.Duration
		lapses           bool
	}{
		"renewed, long past its budget":   {silence: time.Second, watched: 3 * time.Hour},
		"silent":                          {silence: time.Minute, watched: time.Hour, lapses: true},
		"silent behind a large result":    {Remote{Crossing: time.Minute}, time.Minute, time.Hour, false},
		"the broker is out":               {out, time.Hour, time.Hour, false},
		"the broker stays out":            {out, time.Hour, 6 * time.Hour, true},
		"renewed for ever, with no end":   {watched: 2 * day, lapses: true},
		"the origin has slept for a week": {watched: time.Second},
	} {
		change := Change{Now: proc.Instant{Wall: now}}
		change.Status, change.Terms, change.Remote, change.Created = Running, terms, c.remote, now.Add(-7*day)
		change.TickLease(c.silence, c.watched)
		if change.Open() == c.lapses {
			t.Errorf("%s: it is %+v", name, change.Ending)
		}
	}
}
