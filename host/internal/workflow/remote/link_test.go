package remote

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/rule/job"
)

func signed(t *testing.T, key config.Secret, age time.Duration, d data) []byte {
	t.Helper()
	d.Signature, d.Stamp = mqtt.Unsigned, time.Now().Add(-age).UnixMicro()
	payload, err := json.Marshal(message{SchemaVersion: job.SchemaVersion, Data: d})
	if err != nil {
		t.Fatal(err)
	}
	return mqtt.Sign(key, "orders", payload)
}

func TestOnlyGenuineMessagesAreQueuedAndOnlySoManyBytes(t *testing.T) {
	l := &link{key: always("right"), log: hclog.NewNullLogger(), received: make(chan delivery, queuedCount)}
	forged := signed(t, "wrong", 0, data{Prompt: "forged"})
	for range queuedCount {
		l.admit("orders", forged)
	}
	genuine := signed(t, "right", 0, data{Prompt: strings.Repeat("x", 1000)})
	l.admit("orders", genuine)
	if len(l.received) != 1 {
		t.Fatalf("%d messages are queued, of which one is genuine", len(l.received))
	}

	l.queued.Add(queuedBytes - 3*int64(len(genuine))/2)
	l.admit("orders", genuine)
	if len(l.received) != 1 {
		t.Fatal("a message was queued past the bound")
	}
	l.taken(<-l.received)
	l.admit("orders", genuine)
	if len(l.received) != 1 {
		t.Error("a message that was taken left no room for the next")
	}
}

func TestAFloodOfForgeriesIsLoggedOnlyInPart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		l := &link{key: always("right"), log: hclog.New(&hclog.LoggerOptions{Output: &log})}
		for range 1000 {
			l.admit("orders", []byte("junk"))
		}
		time.Sleep(time.Minute)
		l.admit("orders", []byte("junk"))
		lines := strings.Count(log.String(), "\n")
		if lines > 50 || !strings.Contains(log.String(), "unlogged_before=980") {
			t.Errorf("%d lines, which end %s", lines, log.String()[log.Len()-200:])
		}
	})
}

func TestAResultStaysFreshForAsLongAsItMayTakeToCross(t *testing.T) {
	for size, fresh := range map[int]bool{1000: false, 1 << 20: true} {
		payload := signed(t, "key", freshFor+30*time.Second, data{Data: job.Data{Result: strings.Repeat("x", size)}})
		if _, err := open("key", "orders", payload); (err == nil) != fresh {
			t.Errorf("a result of %d bytes: %v", size, err)
		}
	}
}
