package mqtt_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/test/rig/mqtttest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listener is a client that tells all that its handlers hear.
type listener struct {
	*mqtt.Client
	t     *testing.T
	heard chan string
}

func listen(t *testing.T, b *mqtttest.Broker) listener {
	t.Helper()
	heard := make(chan string, 1000)
	c, err := mqtt.Dial(t.Context(), b.Config, mqtt.Handlers{
		Message: func(topic string, payload []byte) { heard <- topic + " " + string(payload) },
		Link:    func(up bool, cause error) { heard <- fmt.Sprint(up, errors.Is(cause, mqtt.ErrUnavailable)) },
	})
	must(t, err)
	t.Cleanup(c.Close)
	return listener{c, t, heard}
}

const down, up = "false true", "true false"

func (l listener) hears(want string) {
	l.t.Helper()
	select {
	case got := <-l.heard:
		if got != want {
			l.t.Fatalf("heard %q, want %q", got, want)
		}
	case <-time.After(45 * time.Second):
		l.t.Fatalf("never heard %q", want)
	}
}

func TestOutsideClientsExchangeMessagesAtQoS1AndNoneIsRetained(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	l := listen(t, b)
	must(t, l.Publish(t.Context(), "out/early", []byte("before")))
	outside := b.Sub("out/#")
	must(t, l.Publish(t.Context(), "out/late", []byte("작업\nafter")))
	if m := outside.Await("작업\nafter"); m.Topic != "out/late" || m.QoS != 1 || len(outside.Messages()) != 1 {
		t.Errorf("got %v", outside.Messages())
	}
	must(t, l.Subscribe(t.Context(), "in/+"))
	b.Pub("in/a", []byte("hello"))
	l.hears("in/a hello")

	l.Unsubscribe("in/+")
	must(t, l.Subscribe(t.Context(), "other"))
	b.Pub("in/a", []byte("unwanted"))
	b.Pub("other", []byte("wanted"))
	l.hears("other wanted")
}

func TestAHandlerMayPublishAndOrderIsKept(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	l := listen(t, b)
	must(t, l.Subscribe(t.Context(), "answers"))
	clients := make(chan *mqtt.Client, 1)
	echo, err := mqtt.Dial(t.Context(), b.Config, mqtt.Handlers{Message: func(_ string, payload []byte) {
		c := <-clients
		clients <- c
		_ = c.Publish(t.Context(), "answers", payload) // the listener would miss it
	}})
	must(t, err)
	defer echo.Close()
	clients <- echo
	must(t, echo.Subscribe(t.Context(), "questions"))
	for i := range 100 {
		must(t, l.Publish(t.Context(), "questions", fmt.Append(nil, i)))
	}
	for i := range 100 {
		l.hears(fmt.Sprint("answers ", i))
	}
}

func TestAnOutageKeepsSubscriptionsAndQueuesNothing(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	l := listen(t, b)
	must(t, l.Subscribe(t.Context(), "old"))
	must(t, l.Subscribe(t.Context(), "dropped"))
	b.Stop()
	l.hears(down)
	l.Unsubscribe("dropped")
	for _, err := range []error{l.Subscribe(t.Context(), "new"), l.Publish(t.Context(), "old", []byte("lost"))} {
		if !errors.Is(err, mqtt.ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	}
	b.Start()
	l.hears(up)
	for _, topic := range []string{"dropped", "old", "new"} {
		must(t, l.Publish(t.Context(), topic, []byte("back")))
	}
	l.hears("old back")
	l.hears("new back")

	l.Close()
	if err := l.Publish(t.Context(), "old", nil); !errors.Is(err, mqtt.ErrUnavailable) {
		t.Errorf("after Close: %v", err)
	}
}

func TestASilentBrokerIsNoticedAndHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	idle, busy := listen(t, b), listen(t, b)
	b.Freeze()
	published := make(chan error)
	go func() { published <- busy.Publish(t.Context(), "a", nil) }()
	_, dialed := mqtt.Dial(t.Context(), b.Config, mqtt.Handlers{})
	for _, err := range []error{dialed, <-published} {
		if !errors.Is(err, mqtt.ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	}
	// A cancelled call reports a link that is down, or else its own cancellation.
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := busy.Publish(cancelled, "a", nil); !strings.Contains(fmt.Sprint(err), "no answer") {
		t.Errorf("a message that got no answer left the link up: %v", err)
	}
	busy.hears(down)
	idle.hears(down)
	b.Thaw()
	busy.hears(up)
	idle.hears(up)
}

func TestAFailedDialNamesTheBrokerAndTheCauseButNoSecret(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	other := mqtttest.New(t)
	other.Stop()
	for cause, spoil := range map[string]func(*config.Broker){
		"not Authorized":     func(c *config.Broker) { c.Password += "x" },
		"unknown authority":  func(c *config.Broker) { c.CACerts = other.Config.CertFile },
		"no PEM certificate": func(c *config.Broker) { c.CACerts = c.KeyFile },
		"not a regular file": func(c *config.Broker) { c.CACerts = "/dev/null" },
		"MQTT_KEYFILE":       func(c *config.Broker) { c.KeyFile = other.Config.KeyFile },
		"MQTT_CERTFILE":      func(c *config.Broker) { c.CertFile, c.KeyFile = "", "" },
		"MQTT_TLS":           func(c *config.Broker) { c.TLS = false },
		"refused":            func(c *config.Broker) { c.Port = other.Config.Port },
	} {
		c := b.Config
		spoil(&c)
		_, err := mqtt.Dial(t.Context(), c, mqtt.Handlers{})
		if said := fmt.Sprint(err); !errors.Is(err, mqtt.ErrUnavailable) || !strings.Contains(said, c.Address()) ||
			!strings.Contains(said, cause) || strings.Contains(said, string(b.Config.Password)) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func TestAnOversizedMessageIsCutShortAndTheNextArrivesWhole(t *testing.T) {
	t.Parallel()
	b := mqtttest.New(t)
	sizes := make(chan int, 2)
	c, err := mqtt.Dial(t.Context(), b.Config, mqtt.Handlers{Message: func(_ string, p []byte) { sizes <- len(p) }})
	must(t, err)
	defer c.Close()
	must(t, c.Subscribe(t.Context(), "in"))
	const sent = mqtt.MaxPayload + 1<<20
	b.Pub("in", make([]byte, sent))
	b.Pub("in", []byte("next"))
	if first, next := <-sizes, <-sizes; first <= mqtt.MaxPayload || first >= sent || next != len("next") {
		t.Errorf("got %d bytes of %d, and then %d", first, sent, next)
	}
}
