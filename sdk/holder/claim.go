// Package holder ties live processes to conversations, by the same rules for
// every agent: which process of a pane is the agent, whether a record's pid has
// been reused, and who holds a conversation.
package holder

import (
	"path/filepath"
	"strconv"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// slack covers the error in a process's start time, which is known to about a second.
const slack = 2 * time.Second

// Claim is what an agent's record says of the process that wrote it.
type Claim struct {
	Conversation sdk.ConversationID
	// Started is zero when the record gives no time that can be judged.
	Started time.Time
}

// Stale reports whether the pid provably belongs to a later process by now.
func (c Claim) Stale(p sdk.Process) bool {
	return !c.Started.IsZero() && p.Started.Sub(c.Started) > slack
}

// Record is an agent's record of one of its processes.
type Record interface {
	Claim() Claim
}

// RecordName is the name of a process's record.
func RecordName(pid int) string { return strconv.Itoa(pid) + ".json" }

// Millis is a JSON time in milliseconds since the epoch. Anything that is not a
// plausible time decodes as zero, so that it cannot make a record look stale.
type Millis int64

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (m *Millis) UnmarshalJSON(data []byte) error {
	const year2001, year5138 = 1e12, 1e14
	*m = 0
	if n, err := strconv.ParseFloat(string(data), 64); err == nil && n >= year2001 && n < year5138 {
		*m = Millis(n)
	}
	return nil
}

// Time returns the zero time for zero.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m))
}

// Agent finds the agent among a pane's processes, where a wrapper may stand above
// it and other instances below: it is the topmost with a record in folder. The
// search ends at a record that cannot be read, lest a child's be taken for it.
func Agent[R Record](processes []sdk.Process, folder string) (rec R, agent sdk.Process, found bool) {
	var none R
	for _, p := range processes {
		rec, err := record.Read[R](filepath.Join(folder, RecordName(p.PID)))
		switch {
		case record.Absent(err):
		case err != nil:
			return none, sdk.Process{}, false
		case !rec.Claim().Stale(p):
			return rec, p, true
		}
	}
	return none, sdk.Process{}, false
}
