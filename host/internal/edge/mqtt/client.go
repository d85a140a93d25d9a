// Package mqtt owns the link to an MQTT broker and the signatures on what crosses it.
// It keeps nothing across an outage: whoever needs a message to arrive sends it again.
package mqtt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"mam.local/mam/config"
)

// ErrUnavailable says that the broker cannot be reached, or will not have us.
var ErrUnavailable = errors.New("the MQTT broker is unavailable")

const (
	redialAfter = 500 * time.Millisecond
	// Messages past either bound, while a handler lags, are dropped as in an outage.
	backlogCount = 1 << 14
	backlogBytes = 64 << 20
)

// Handlers are called one at a time, in order, and may call the client. Either may be nil.
type Handlers struct {
	Message func(topic string, payload []byte)
	// Link reports each change after Dial, which itself returns with the link up.
	Link func(up bool, cause error)
}

// Client stays connected to one broker until it is closed.
type Client struct {
	broker   config.Broker
	handlers Handlers
	life     context.Context
	end      context.CancelCauseFunc
	// calls keeps handlers off paho's reader, which must go on to see the acknowledgement of what they publish.
	calls   chan func()
	backlog atomic.Int64

	mu     sync.Mutex
	link   *link
	topics map[string]bool
}

// Dial makes one bounded attempt to connect. The client that it returns outlives ctx.
func Dial(ctx context.Context, b config.Broker, h Handlers) (*Client, error) {
	c := &Client{broker: b, handlers: h, calls: make(chan func(), backlogCount), topics: map[string]bool{}}
	c.life, c.end = context.WithCancelCause(context.WithoutCancel(ctx))
	first, err := connect(ctx, c.life, b, c.receive)
	if err != nil {
		c.Close()
		return nil, c.unavailable(err)
	}
	c.link = first
	go c.deliver()
	go c.stayConnected(first)
	return c, nil
}

// Subscribe adds a topic filter. After ErrUnavailable it still takes effect when the link returns.
func (c *Client) Subscribe(ctx context.Context, topic string) error {
	c.mu.Lock()
	c.topics[topic] = true
	l := c.link
	c.mu.Unlock()
	err := l.subscribe(ctx, topic)
	if errors.Is(err, errRefused) {
		c.Unsubscribe(topic)
		return err
	}
	if err != nil && ctx.Err() == nil {
		l.drop(err) // the next link subscribes
	}
	return c.unavailable(err)
}

// Unsubscribe removes a topic filter, without waiting for the broker's answer.
func (c *Client) Unsubscribe(topic string) {
	c.mu.Lock()
	delete(c.topics, topic)
	l := c.link
	c.mu.Unlock()
	// Paho queues the request before it returns, so a later Subscribe cannot overtake it.
	_, _ = l.await(c.life, func() paho.Token { l.client.Unsubscribe(topic); return &paho.DummyToken{} })
}

// Publish returns once the broker has the message, at QoS 1 and not retained.
func (c *Client) Publish(ctx context.Context, topic string, payload []byte) error {
	c.mu.Lock()
	l := c.link
	c.mu.Unlock()
	return c.unavailable(l.publish(ctx, topic, payload))
}

// Arriving is the size of the packet that is on its way in, or zero.
func (c *Client) Arriving() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.link.stream.arriving.Load()
}

// Close ends the link. It does not wait for a handler that is running, so a handler may call it.
func (c *Client) Close() { c.end(errors.New("the client is closed")) }

func (c *Client) unavailable(cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w at %s: %w", ErrUnavailable, c.broker.Address(), cause)
}

func (c *Client) receive(_ paho.Client, m paho.Message) {
	size := int64(len(m.Payload()))
	if c.handlers.Message == nil || c.backlog.Load()+size > backlogBytes {
		return
	}
	select {
	case c.calls <- func() { c.backlog.Add(-size); c.handlers.Message(m.Topic(), m.Payload()) }:
		c.backlog.Add(size)
	default:
	}
}

func (c *Client) report(cause error) {
	if c.handlers.Link == nil {
		return
	}
	select {
	case c.calls <- func() { c.handlers.Link(cause == nil, c.unavailable(cause)) }:
	case <-c.life.Done():
	}
}

func (c *Client) deliver() {
	for {
		select {
		case call := <-c.calls:
			if c.life.Err() == nil {
				call()
			}
		case <-c.life.Done():
			return
		}
	}
}

func (c *Client) stayConnected(l *link) {
	for {
		<-l.alive.Done()
		c.report(context.Cause(l.alive))
		for l = nil; l == nil; l = c.redial() {
			select {
			case <-time.After(redialAfter):
			case <-c.life.Done():
				return
			}
		}
		c.report(nil)
	}
}

// redial returns a new link with every subscription in place, or nil. Until then
// nothing is published on it, since the answer could come before its subscription.
func (c *Client) redial() *link {
	l, err := connect(c.life, c.life, c.broker, c.receive)
	if err != nil {
		return nil
	}
	done := map[string]bool{}
	for {
		c.mu.Lock()
		missing := slices.DeleteFunc(slices.Collect(maps.Keys(c.topics)), func(topic string) bool {
			return done[topic]
		})
		if len(missing) == 0 {
			c.link = l
			c.mu.Unlock()
			return l
		}
		c.mu.Unlock()
		for _, topic := range missing {
			if err := l.subscribe(c.life, topic); err != nil && !errors.Is(err, errRefused) {
				l.drop(err)
				return nil
			}
			done[topic] = true
		}
	}
}
