package sim

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/workflow/remote"
)

// Broker stands in for Mosquitto together with mam's client for it. Like them, it keeps nothing across an outage.
// A test holds the two to the same behaviour.
type Broker struct {
	// A payload over DropOver is acknowledged and dropped, as with message_size_limit.
	// One over HangUpOver ends its sender's connection, as with max_packet_size. Zero is no limit.
	DropOver, HangUpOver int

	mu     sync.Mutex
	down   bool
	conns  []*conn
	passed []string
}

// Stop breaks every connection, and refuses new ones.
func (b *Broker) Stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.down = true
	for _, c := range b.conns {
		c.hangUp()
	}
}

// Start takes connections again.
func (b *Broker) Start() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.down = false
}

// Passed returns the payloads that the broker has passed on, and that hold some words.
func (b *Broker) Passed(words string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.passed), func(p string) bool { return !strings.Contains(p, words) })
}

// Link is one machine's way to a broker.
type Link struct {
	Broker *Broker
	// Speed is in bytes a second, in each direction. At zero a message takes no time.
	Speed int
	// Connections counts those that were made, and Carried the bytes of both directions.
	Connections, Carried atomic.Int64
}

// Dial is a [remote.Dial].
func (l *Link) Dial(_ context.Context, _ config.Broker, h mqtt.Handlers) (remote.Conn, error) {
	c := &conn{link: l, handlers: h, topics: map[string]bool{}, inbox: make(chan func(), 1<<14)}
	c.life, c.end = context.WithCancel(context.Background())
	if !c.connect() {
		c.end()
		return nil, mqtt.ErrUnavailable
	}
	l.Broker.mu.Lock()
	defer l.Broker.mu.Unlock()
	l.Broker.conns = append(l.Broker.conns, c)
	go c.deliver()
	go c.stayConnected(c.connected)
	return c, nil
}

// carry takes as long as some bytes would, and reports whether the connection has lasted.
func (l *Link) carry(connected context.Context, bytes int) bool {
	if l.Speed > 0 && !pause(connected, time.Duration(bytes)*time.Second/time.Duration(l.Speed)) {
		return false
	}
	if connected.Err() != nil {
		return false
	}
	l.Carried.Add(int64(bytes))
	return true
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// conn is one client. The broker's lock guards its topics and its present connection.
type conn struct {
	link     *Link
	handlers mqtt.Handlers
	life     context.Context
	end      context.CancelFunc
	// inbox holds what is on its way to the client, in order.
	inbox    chan func()
	arriving atomic.Int64

	topics    map[string]bool
	connected context.Context
	hangUp    context.CancelFunc
}

func (c *conn) connect() bool {
	b := c.link.Broker
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.down {
		return false
	}
	c.connected, c.hangUp = context.WithCancel(c.life)
	c.link.Connections.Add(1)
	return true
}

func (c *conn) present() context.Context {
	c.link.Broker.mu.Lock()
	defer c.link.Broker.mu.Unlock()
	return c.connected
}

func (c *conn) stayConnected(connected context.Context) {
	for ; ; connected = c.present() {
		<-connected.Done()
		c.inbox <- func() { c.handlers.Link(false, mqtt.ErrUnavailable) }
		for up := false; !up; up = c.connect() {
			if !pause(c.life, 500*time.Millisecond) {
				return
			}
		}
		c.inbox <- func() { c.handlers.Link(true, nil) }
	}
}

func (c *conn) deliver() {
	for {
		select {
		case <-c.life.Done():
			return
		case next := <-c.inbox:
			if c.life.Err() == nil {
				next()
			}
		}
	}
}

func (c *conn) Subscribe(ctx context.Context, topic string) error {
	c.link.Broker.mu.Lock()
	c.topics[topic] = true
	c.link.Broker.mu.Unlock()
	return c.acknowledged(ctx, c.present())
}

func (c *conn) Unsubscribe(topic string) {
	c.link.Broker.mu.Lock()
	defer c.link.Broker.mu.Unlock()
	delete(c.topics, topic)
}

func (c *conn) Publish(ctx context.Context, topic string, payload []byte) error {
	connected := c.present()
	if c.link.carry(connected, len(payload)) {
		c.link.Broker.pass(c, topic, payload)
	}
	return c.acknowledged(ctx, connected)
}

// acknowledged waits for the broker's answer, which comes behind all that is already on its way.
func (c *conn) acknowledged(ctx, connected context.Context) error {
	if connected.Err() != nil {
		return mqtt.ErrUnavailable
	}
	answer := make(chan struct{})
	c.inbox <- func() { close(answer) }
	select {
	case <-answer:
		return nil
	case <-connected.Done():
		return mqtt.ErrUnavailable
	case <-ctx.Done():
		return mqtt.ErrUnavailable
	}
}

func (c *conn) Arriving() int64 { return c.arriving.Load() }

func (c *conn) Close() { c.end() }

func (b *Broker) pass(from *conn, topic string, payload []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.HangUpOver > 0 && len(payload) > b.HangUpOver:
		from.hangUp()
		return
	case b.DropOver > 0 && len(payload) > b.DropOver:
		return
	}
	b.passed = append(b.passed, string(payload))
	for _, c := range b.conns {
		connected := c.connected
		if !c.topics[topic] || connected.Err() != nil {
			continue
		}
		c.inbox <- func() {
			c.arriving.Store(int64(len(payload)))
			arrived := c.link.carry(connected, len(payload))
			c.arriving.Store(0)
			if arrived {
				c.handlers.Message(topic, payload)
			}
		}
	}
}
