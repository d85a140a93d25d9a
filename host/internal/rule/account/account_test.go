package account_test

import (
	"slices"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/account"
)

var night = time.Date(2030, 1, 1, 3, 0, 0, 0, time.UTC)

func TestAnOutageIsTriedLessAndLessOftenHoweverManyJobsMeetIt(t *testing.T) {
	var o account.Outage
	var waits []time.Duration
	for now := night; len(waits) < 7; now = o.Until {
		o = o.Trying(now, time.Minute)
		if len(waits) > 0 && !o.Holds(now) {
			t.Fatalf("a second job may try it at %s", now)
		}
		for job := range 3 {
			met := now.Add(time.Duration(job+1) * time.Second)
			o = o.Met(account.Outage{Cause: account.Down, Since: met}, now, time.Minute)
		}
		waits = append(waits, o.Until.Sub(o.Since)/time.Minute)
	}
	if !slices.Equal(waits, []time.Duration{1, 2, 4, 8, 15, 15, 15}) {
		t.Errorf("the waits were %d minutes", waits)
	}
	if o.Hasten(o.Since).Holds(o.Since) {
		t.Error("a person cannot hasten the next try")
	}
}

func TestAResetThatTheAgentNamedIsKeptTo(t *testing.T) {
	limit := account.Outage{Cause: account.Limit, Since: night, Until: night.Add(4 * time.Hour), Stated: true}
	o := account.Outage{Cause: account.Down, Tries: 3}.Met(limit, night, time.Minute)
	o = o.Met(account.Outage{Cause: account.Down, Since: night.Add(time.Second)}, night.Add(-time.Hour), time.Minute)
	if o.Hasten(night) != limit || o.Trying(limit.Until, time.Minute).Holds(limit.Until) {
		t.Errorf("it is %+v", o)
	}
}
