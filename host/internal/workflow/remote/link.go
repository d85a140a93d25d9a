package remote

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/rule/job"
)

// Messages past either bound are dropped, and asked for again. To wait for room would hold up the acknowledgements.
const (
	queuedCount = 1024
	queuedBytes = mqtt.MaxPayload
)

// Conn is what this package needs of [mqtt.Client].
type Conn interface {
	Subscribe(ctx context.Context, topic string) error
	Unsubscribe(topic string)
	Publish(ctx context.Context, topic string, payload []byte) error
	Arriving() int64
	Close()
}

// Dial connects to a broker.
type Dial func(context.Context, config.Broker, mqtt.Handlers) (Conn, error)

// DialMQTT is the [Dial] of a real broker.
func DialMQTT(ctx context.Context, b config.Broker, h mqtt.Handlers) (Conn, error) {
	return mqtt.Dial(ctx, b, h)
}

// link is a connection that signs what it sends, and hands the genuine among what it receives to one goroutine.
type link struct {
	Conn
	// key returns that of a topic. It is called from any goroutine.
	key func(topic string) config.Secret
	log hclog.Logger
	// Whoever receives a delivery passes it to taken.
	received chan delivery
	queued   atomic.Int64
	// changes holds why the link went down, or nil when it came up.
	changes chan error
	stamp   int64
	// logged counts the refusals in the spell that began at since, and unlogged those that were left out.
	logged, unlogged int
	since            time.Time
}

type delivery struct {
	message
	topic string
	size  int64
	at    time.Time
}

// connect signs all with the broker's key.
func connect(ctx context.Context, dial Dial, b config.Broker, log hclog.Logger) (*link, error) {
	return connectWith(ctx, dial, b, log, always(b.Key))
}

func always(key config.Secret) func(string) config.Secret {
	return func(string) config.Secret { return key }
}

func connectWith(
	ctx context.Context, dial Dial, b config.Broker, log hclog.Logger, key func(string) config.Secret,
) (l *link, err error) {
	l = &link{key: key, log: log, received: make(chan delivery, queuedCount), changes: make(chan error, 16)}
	l.Conn, err = dial(ctx, b, mqtt.Handlers{
		Message: l.admit,
		Link: func(up bool, cause error) {
			if up {
				cause = nil
			} else if cause == nil {
				cause = mqtt.ErrUnavailable
			}
			select {
			case l.changes <- cause:
			case <-ctx.Done():
			}
		},
	})
	return l, err
}

// admit checks a payload before it is queued, so that forgeries neither fill memory nor crowd others out.
func (l *link) admit(topic string, payload []byte) {
	m, err := open(l.key(topic), topic, payload)
	if err != nil {
		l.refuse(topic, err)
		return
	}
	size := int64(len(payload))
	if l.queued.Load()+size > queuedBytes {
		return
	}
	select {
	case l.received <- delivery{m, topic, size, time.Now()}:
		l.queued.Add(size)
	default:
	}
}

func (l *link) taken(d delivery) { l.queued.Add(-d.size) }

// refuse logs only so many in each spell, or whoever can reach the broker could fill a disk.
func (l *link) refuse(topic string, reason error) {
	const most, spell = 20, 10 * time.Second
	if time.Since(l.since) > spell {
		l.logged, l.since = 0, time.Now()
	}
	if l.logged == most {
		l.unlogged++
		return
	}
	log := l.log
	if l.unlogged > 0 {
		log = log.With("unlogged_before", l.unlogged)
	}
	log.Warn("dropped a message", "topic", topic, "reason", reason)
	l.logged, l.unlogged = l.logged+1, 0
}

func (l *link) send(ctx context.Context, topic string, m message) error {
	l.stamp = max(l.stamp+1, time.Now().UnixMicro())
	m.SchemaVersion, m.Data.Signature, m.Data.Stamp = job.SchemaVersion, mqtt.Unsigned, l.stamp
	if m.Timestamp.IsZero() {
		m.Timestamp = time.Now().UTC()
	}
	payload, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return l.Publish(ctx, topic, mqtt.Sign(l.key(topic), topic, payload))
}
