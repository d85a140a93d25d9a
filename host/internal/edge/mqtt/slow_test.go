package mqtt_test

import (
	"errors"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/rig/mqtttest"
)

// The message takes longer to leave, and again to arrive, than the broker has to answer a small one.
func TestALargeMessageCrossesASlowLinkWithoutBreakingIt(t *testing.T) {
	t.Parallel()
	const size, megabit = 750_000, 125_000
	b := mqtttest.New(t)
	slow, sizes := b.Slow(megabit), make(chan int, 2)
	c, err := mqtt.Dial(t.Context(), slow, mqtt.Handlers{
		Message: func(_ string, payload []byte) { sizes <- len(payload) },
		Link:    func(_ bool, cause error) { t.Errorf("the link broke: %v", cause) },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if err := c.Subscribe(t.Context(), "t"); err != nil {
		t.Fatal(err)
	}
	sent := make(chan error, 1)
	go func() { sent <- c.Publish(t.Context(), "t", make([]byte, size)) }()
	if !proc.Poll(t.Context(), time.Minute, func() bool { return c.Arriving() >= size }) {
		t.Fatal("the message is not seen to arrive")
	}
	// The answer to this one waits behind it.
	if err := errors.Join(c.Publish(t.Context(), "t", make([]byte, 1)), <-sent); err != nil {
		t.Fatal(err)
	}
	if first, second := <-sizes, <-sizes; first != size || second != 1 {
		t.Errorf("%d and %d bytes arrived", first, second)
	}
}
