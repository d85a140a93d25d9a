package remote_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/workflow/remote"
	"mam.local/mam/host/test/rig/mqtttest"
	"mam.local/mam/host/test/rig/sim"
)

// client is a connection, with all that it has been told.
type client struct {
	remote.Conn
	told chan string
}

// restartable is a broker, real or simulated.
type restartable interface {
	Stop()
	Start()
}

// story puts a broker through all that the simulated one is used for, and returns what its clients saw.
func story(t *testing.T, b restartable, dial remote.Dial, settings config.Broker) (seen []string) {
	ctx := t.Context()
	connect := func() (client, error) {
		c := client{told: make(chan string, 16)}
		var err error
		c.Conn, err = dial(ctx, settings, mqtt.Handlers{
			Message: func(_ string, payload []byte) { c.told <- fmt.Sprint(len(payload), " bytes") },
			Link:    func(up bool, _ error) { c.told <- fmt.Sprint("up: ", up) },
		})
		return c, err
	}
	note := func(what string, err error) {
		seen = append(seen, fmt.Sprint(what, " fails: ", errors.Is(err, mqtt.ErrUnavailable)))
	}
	c, err := connect()
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	// until notes what the client is told, up to some words.
	until := func(words string) {
		for last := ""; last != words; seen = append(seen, last) {
			select {
			case last = <-c.told:
			case <-time.After(time.Minute):
				t.Fatalf("no %q after %q", words, seen)
			}
		}
	}
	note("subscribing", c.Subscribe(ctx, "topic"))
	oversized := c.Publish(ctx, "topic", make([]byte, 8000))
	note("an oversized message", oversized)
	if oversized != nil {
		until("up: true")
	}
	note("a small one", c.Publish(ctx, "topic", make([]byte, 10)))
	until("10 bytes")
	b.Stop()
	until("up: false")
	note("a message in an outage", c.Publish(ctx, "topic", make([]byte, 20)))
	_, err = connect()
	note("connecting in an outage", err)
	b.Start()
	until("up: true")
	note("a message afterwards", c.Publish(ctx, "topic", make([]byte, 30)))
	until("30 bytes")
	return seen
}

func TestTheSimulatedBrokerBehavesAsMosquittoDoes(t *testing.T) {
	t.Parallel()
	for setting, simulated := range map[string]*sim.Broker{
		"message_size_limit 4000": {DropOver: 4000},
		"max_packet_size 4000":    {HangUpOver: 4000},
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			mosquitto := mqtttest.New(t, setting)
			want := story(t, mosquitto, remote.DialMQTT, mosquitto.Config)
			got := story(t, simulated, (&sim.Link{Broker: simulated}).Dial, config.Broker{})
			if !slices.Equal(got, want) {
				t.Errorf("simulated: %q\nreal:      %q", got, want)
			}
		})
	}
}
