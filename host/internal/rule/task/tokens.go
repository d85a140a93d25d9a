package task

import (
	"fmt"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Spending is the tokens that a task or a run has used.
type Spending struct {
	Used int64 `json:"used,omitempty"`
	// Allowed is how many of them a person has accepted. The cap counts from there.
	Allowed int64 `json:"allowed,omitempty"`
}

// Reached reports whether a cap, if there is one, is used up.
func (s Spending) Reached(most int64) bool { return most > 0 && s.Used-s.Allowed >= most }

// CapsTokens reports whether there is a cap, and so a reason to count while the agents work.
func (o Orders) CapsTokens() bool { return o.TaskTokens > 0 || o.RunTokens > 0 }

// Count takes in all that one of the seat's sessions has used, and returns what is new of that.
func (t *Task) Count(name session.Name, used int64) int64 {
	if t.Seat.Counted == nil {
		t.Seat.Counted = map[session.Name]int64{}
	}
	more := max(0, used-t.Seat.Counted[name])
	t.Seat.Counted[name] += more
	t.Tokens.Used += more
	return more
}

// Receive takes in what a worker's job has used, and the make of its agent if that has written. It closes the lease.
func (t *Task) Receive(id job.ID, used int64, wrote string) {
	t.Seat.Received, t.Seat.Lease = id, ""
	t.Tokens.Used += used
	t.Makes = union(t.Makes, wrote)
}

// Cap pauses a task that has used up its tokens. Its release allows it as many again.
func (t *Task) Cap(most int64) {
	const ask = "it has used %d tokens, and its cap is %d: `mam task release %s` allows it as many again"
	t.Status, t.Detail = Paused, fmt.Sprintf(ask, t.Tokens.Used, most, t.ID)
	t.Capped = true
}

// Spent reports whether the run has used up its tokens.
func (r Run) Spent() bool { return r.Tokens.Reached(r.Orders.RunTokens) }

// AllowTokens gives a run that has used up its tokens as many again.
func (r *Run) AllowTokens() { r.Tokens.Allowed = r.Tokens.Used }
