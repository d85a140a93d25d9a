package mqtt

import (
	"fmt"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	// patience bounds an attempt to connect, and the wait for an answer that has no large message ahead of it.
	patience = 5 * time.Second
	// slowest is the least speed, in bytes a second, at which a link counts as up: 256 kbit/s.
	slowest   = 32_000
	pingEvery = 5 * time.Second
	lookEvery = 250 * time.Millisecond
)

var errSilent = fmt.Errorf("no answer within %s", patience)

// Transit is the longest that so many bytes may take to cross a link.
func Transit(bytes int) time.Duration { return time.Duration(bytes) * time.Second / slowest }

// ping takes the place of paho's keep-alive, which would drop a link whose answer is behind a large message.
func (l *link) ping() {
	for l.rest(pingEvery) {
		if err := packets.NewControlPacket(packets.Pingreq).Write(l.stream); err != nil {
			l.drop(fmt.Errorf("the connection was lost: %w", err))
		}
	}
}

// watch drops a link on which not even the answer to a ping arrives.
func (l *link) watch() {
	arrived, since := l.stream.arrived.Load(), time.Now()
	for l.rest(time.Second) {
		if now := l.stream.arrived.Load(); now != arrived {
			arrived, since = now, time.Now()
		}
		if time.Since(since) > pingEvery+patience+Transit(int(l.leaving.Load())) {
			l.drop(errSilent)
		}
	}
}

// overdue returns a test of whether the answer to a request that is made now is late.
// It may have to wait for all that is leaving, and then for all that arrives before it.
func (l *link) overdue() func() bool {
	start, arrived, ahead := time.Now(), l.stream.arrived.Load(), l.leaving.Load()
	return func() bool {
		return time.Since(start) > patience+Transit(int(ahead+l.stream.arrived.Load()-arrived))
	}
}

// rest reports whether the link has outlasted a pause.
func (l *link) rest(d time.Duration) bool {
	select {
	case <-l.alive.Done():
		return false
	case <-time.After(d):
		return true
	}
}
