// Package remote carries jobs between machines over MQTT: the origin, which the
// supervisor runs, and the worker. It relies on the broker to keep nothing. Each
// side has its registry, and the origin asks again until it has heard everything.
// A step of a backlog is such a job with a lease. docs/reference/remote.md describes the messages.
package remote

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
)

// freshFor is how far a message's stamp may be from the receiver's clock.
const freshFor = 5 * time.Minute

const workersTopics = "mam/workers/"

func eventsTopic(id job.ID) string       { return "python/mqtt/jobs/" + string(id) + "/events" }
func ordersTopic(worker string) string   { return workersTopics + worker + "/orders" }
func presenceTopic(worker string) string { return workersTopics + worker + "/presence" }

// stepsTopic carries all that one worker tells one origin of its offer and its steps.
func stepsTopic(worker, origin string) string { return workersTopics + worker + "/to/" + origin }

// workerOfTopic returns the worker that a topic belongs to, if it is one of a worker's.
func workerOfTopic(topic string) (worker string, own bool) {
	rest, own := strings.CutPrefix(topic, workersTopics)
	worker, _, _ = strings.Cut(rest, "/")
	return worker, own
}

// topicOf returns the one that carries a job's events.
func topicOf(id job.ID, lease job.Lease, worker, origin string) string {
	if lease.Held() {
		return stepsTopic(worker, origin)
	}
	return eventsTopic(id)
}

// fitsTopic reports whether an origin's identity can be part of one.
func fitsTopic(origin string) bool {
	return regexp.MustCompile(`^[0-9A-Za-z]{1,64}$`).MatchString(origin)
}

// kind is what a message says, besides the kinds of a job's events.
type kind = job.Kind

const (
	// dispatchOrder hands a job over, syncOrder asks what is new, and cancelOrder ends it.
	dispatchOrder kind = "dispatch"
	syncOrder     kind = "sync"
	cancelOrder   kind = "cancel"
	heartbeat     kind = "heartbeat"
	hello         kind = "hello"
	here          kind = "here"
	// callOrder asks a worker for its offer, which then comes with each of its beats.
	callOrder kind = "call"
	offer     kind = "offer"
)

// message has the shape of a job's event. In an order or a heartbeat, Seq is the last event that the sender knows of.
type message struct {
	SchemaVersion int       `json:"schema_version"`
	Seq           int       `json:"seq"`
	JobID         job.ID    `json:"job_id"`
	Kind          kind      `json:"event"`
	Timestamp     time.Time `json:"timestamp"`
	Detail        string    `json:"detail"`
	Data          data      `json:"data"`
}

// large is the size of a text from which it is worth not sending twice.
const large = 64 << 10

// bulk is the size of a message's long texts as JSON spells them, which can be six times their own.
func (m message) bulk() int {
	encoded, _ := json.Marshal(m.Data.Prompt + m.Data.Reply + m.Data.Result) // any string can be encoded
	return len(encoded)
}

// crossing is the longest that so many bytes may take to reach the broker, and then its other client.
func crossing(bytes int) time.Duration { return 2 * mqtt.Transit(min(max(bytes, 0), mqtt.MaxPayload)) }

type data struct {
	Signature string `json:"hmac_sig"`
	// Stamp is the sender's clock in microseconds since the epoch. It rises with each message.
	Stamp int64 `json:"stamp"`
	// HeardStamp, in an order, is the stamp of the worker's latest message about the job that the origin has taken in.
	HeardStamp int64 `json:"heard_stamp,omitempty"`
	// Origin and Worker identify the two registries.
	Origin string `json:"origin,omitempty"`
	Worker string `json:"worker,omitempty"`
	job.Data

	Prompt string  `json:"prompt,omitempty"`
	Terms  *limits `json:"terms,omitempty"`
	// ExtendedSec and Replies are totals: asked for in an order, and applied in an answer.
	ExtendedSec  float64 `json:"extended_sec,omitempty"`
	Replies      int     `json:"replies,omitempty"`
	Reply        string  `json:"reply,omitempty"`
	LeftSec      float64 `json:"left_sec,omitempty"`
	AllowanceSec float64 `json:"allowance_sec,omitempty"`
	// Note, in an order, is the person's note number Noted. In an answer, Noted is how many the worker has taken, and
	// Unheard how many its agent has yet to be given.
	Note    string `json:"note,omitempty"`
	Noted   int    `json:"noted,omitempty"`
	Unheard int    `json:"unheard,omitempty"`
	// Waiting is set while the worker's job waits for a person.
	Waiting bool `json:"waiting,omitempty"`
	// ResultBytes, in a heartbeat, is the size of a large result that the origin has yet to get.
	ResultBytes int `json:"result_bytes,omitempty"`

	Presence *presence `json:"presence,omitempty"`

	// Lease is in each order about a step, and Answer while the worker has yet to deal with that.
	Lease  job.Lease     `json:"lease,omitzero"`
	Answer job.FarAnswer `json:"answer,omitzero"`
	// Outcome comes with a step's ending.
	Outcome *fleet.Outcome `json:"outcome,omitempty"`
	// Offer comes with Steps, which are all that the worker has open for the origin. Leaving marks its last.
	Offer   fleet.Offer         `json:"offer,omitzero"`
	Steps   map[job.ID]openStep `json:"steps,omitempty"`
	Leaving bool                `json:"leaving,omitempty"`
}

// openStep renews a lease.
type openStep struct {
	// Seq is the step's last event.
	Seq int `json:"seq"`
	job.Afar
}

// limits are all of a job's terms that cross machines. None of them can make a worker run anything.
type limits struct {
	TimeoutSec      float64 `json:"timeout_sec"`
	IdleTimeoutSec  float64 `json:"idle_timeout_sec"`
	QueueTimeoutSec float64 `json:"queue_timeout_sec"`
	ExtendMax       int     `json:"extend_max"`
	ExtendCapSec    float64 `json:"extend_cap_sec"`
}

// seconds reads a number from the wire, within what a duration may be.
func seconds(s float64) time.Duration {
	const longest = 5 * 366 * 24 * 60 * 60
	return time.Duration(min(max(s, -longest), longest) * float64(time.Second))
}

// beatEvery is how often a worker shows that a job is alive.
func beatEvery(idle time.Duration) time.Duration {
	return min(max(idle/4, 100*time.Millisecond), 5*time.Second)
}

// open returns a message that is small enough, genuine, of this version and fresh.
func open(key config.Secret, topic string, payload []byte) (message, error) {
	if len(payload) > mqtt.MaxPayload {
		return message{}, fmt.Errorf("oversized: over %d MiB", mqtt.MaxPayload>>20)
	}
	if err := mqtt.Verify(key, topic, payload); err != nil {
		return message{}, fmt.Errorf("forged, or signed with another key: %w", err)
	}
	var m message
	err := json.Unmarshal(payload, &m)
	oldest := freshFor
	if m.Data.Result != "" {
		oldest += crossing(len(payload))
	}
	switch age := time.Since(time.UnixMicro(m.Data.Stamp)); {
	case m.SchemaVersion != job.SchemaVersion:
		return message{}, fmt.Errorf("other version: schema_version is %d, not %d", m.SchemaVersion, job.SchemaVersion)
	case err != nil:
		return message{}, fmt.Errorf("malformed: %s", text.Line(err.Error(), 120))
	case age > oldest || age < -freshFor:
		return message{}, fmt.Errorf("expired: its stamp is %s from this machine's clock", age.Abs().Round(time.Second))
	case len(m.Detail) > job.MaxDetail || len(m.Data.Result) > job.MaxResult:
		return message{}, errors.New("oversized: its detail or its result is over the limit")
	}
	m.Detail = text.Clean(m.Detail)
	return m, nil
}

var errReplayed = errors.New("replayed: it is no newer than the last message about its job")
