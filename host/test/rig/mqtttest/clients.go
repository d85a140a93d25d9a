package mqtttest

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"mam.local/mam/host/internal/ground/proc"
)

// Message is what an outside client received.
type Message struct {
	Topic   string
	QoS     int
	Payload []byte
}

// Subscription is a running mosquitto_sub.
type Subscription struct {
	b *Broker
	p *process
}

func (b *Broker) clientArgs(more ...string) []string {
	c := b.Config
	return append([]string{
		"-h", c.Host, "-p", strconv.Itoa(c.Port), "-u", c.Username, "-P", string(c.Password),
		"--cafile", c.CACerts, "--cert", c.CertFile, "--key", c.KeyFile, "-q", "1",
	}, more...)
}

func (b *Broker) run(name, input string, args ...string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, b.program(name), args...)
	cmd.Env, cmd.Stdin = []string{"HOME=" + b.dir}, strings.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("%s: %v: %s", name, err, out)
	}
}

// Pub publishes through mosquitto_pub, which takes any further flags.
func (b *Broker) Pub(topic string, payload []byte, flags ...string) {
	b.t.Helper()
	b.run("mosquitto_pub", string(payload), append(b.clientArgs("-t", topic, "-s"), flags...)...)
}

// Sub starts mosquitto_sub, and returns once the broker has its subscription.
func (b *Broker) Sub(filter string) *Subscription {
	b.t.Helper()
	id := "sub" + rand.Text()[:16]
	s := &Subscription{b, b.spawn("mosquitto_sub", b.clientArgs("-i", id, "-t", filter, "-F", "message %q %x %t")...)}
	if !proc.Poll(b.t.Context(), patience, func() bool { return strings.Contains(b.Log(), id+" 1 "+filter) }) {
		b.t.Fatalf("mosquitto_sub did not subscribe: %s\n%s", s.p.output(), b.Log())
	}
	return s
}

// Messages returns what has come so far.
func (s *Subscription) Messages() []Message {
	var messages []Message
	for line := range strings.Lines(s.p.output()) {
		line, whole := strings.CutSuffix(line, "\n")
		if fields := strings.SplitN(line, " ", 4); whole && len(fields) == 4 && fields[0] == "message" {
			level, err := strconv.Atoi(fields[1])
			s.b.must(err)
			payload, err := hex.DecodeString(fields[2])
			s.b.must(err)
			messages = append(messages, Message{Topic: fields[3], QoS: level, Payload: payload})
		}
	}
	return messages
}

// Await returns the first message that holds these words, once it has come.
func (s *Subscription) Await(words string) Message {
	s.b.t.Helper()
	var messages []Message
	at := -1
	if !proc.Poll(s.b.t.Context(), patience, func() bool {
		messages = s.Messages()
		at = slices.IndexFunc(messages, func(m Message) bool { return strings.Contains(string(m.Payload), words) })
		return at >= 0
	}) {
		s.b.t.Fatalf("no message holds %q: %s", words, messages)
	}
	return messages[at]
}

func (m Message) String() string { return fmt.Sprintf("%s %.500s", m.Topic, m.Payload) }
