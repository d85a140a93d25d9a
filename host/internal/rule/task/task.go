// Package task owns the rules of a backlog: what a task is, which may start or merge, and how a run ends.
// It does no I/O: package backlog carries them out.
package task

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

// ID counts up in a workspace, and is never reused. It is written t1, t2.
type ID int

func (id ID) String() string { return "t" + strconv.Itoa(int(id)) }

// ParseID reads an id as a person types it: in either case, with or without its letter.
func ParseID(s string) (ID, error) {
	n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s)), "t"), 10, 31)
	if err != nil || n == 0 {
		return 0, fmt.Errorf("%q is not a task's id, such as t1: see `mam task list`", s)
	}
	return ID(n), nil
}

// MarshalText writes the id as people see it.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText is [ParseID].
func (id *ID) UnmarshalText(data []byte) (err error) {
	*id, err = ParseID(string(data))
	return err
}

// TheRun owns the events of a workspace's runs, which belong to no one task.
var TheRun = job.Owner{Kind: job.OfTask, ID: "run"}

// Owner returns the task as the owner of its events.
func (id ID) Owner() job.Owner { return job.Owner{Kind: job.OfTask, ID: id.String()} }

// Join writes ids for a message.
func Join(ids []ID, separator string) string {
	words := make([]string, len(ids))
	for i, id := range ids {
		words[i] = id.String()
	}
	return strings.Join(words, separator)
}

// Status is where a task stands.
type Status string

// The statuses. A task that is due to be done is stored as Waiting, and a [Board] says when it is Ready.
const (
	Held      Status = "held"
	Waiting   Status = "waiting"
	Ready     Status = "ready"
	Working   Status = "working"
	Reviewing Status = "reviewing"
	Merging   Status = "merging"
	Merged    Status = "merged"
	Paused    Status = "paused"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	Reverted  Status = "reverted"
)

// Pending reports whether a task starts by itself when its turn comes.
func (s Status) Pending() bool { return s == Waiting || s == Ready }

// InRounds reports whether agents have the task.
func (s Status) InRounds() bool { return s == Working || s == Reviewing }

// UnderWay reports whether agents or the merge queue have the task.
func (s Status) UnderWay() bool { return s.InRounds() || s == Merging }

// Lost reports whether the task has ended with nothing merged, so that what comes after it cannot start.
func (s Status) Lost() bool { return s == Failed || s == Cancelled || s == Reverted }

// Key names a task in the file that it was imported from.
type Key string

// Task is one piece of a backlog, without its long texts.
type Task struct {
	ID        ID       `json:"id"`
	Workspace string   `json:"workspace"`
	Key       Key      `json:"key,omitempty"`
	Title     string   `json:"title"`
	After     []ID     `json:"after,omitempty"`
	Priority  Priority `json:"priority"`
	// Agent, if set, creates the work whatever the run prefers.
	Agent string `json:"agent,omitempty"`
	// Takes is set on a task of mam's own, which merges this commit of the base.
	Takes string `json:"takes,omitempty"`
	// Shared, if set, holds what both sides of that merge have already, which is more than their history shows.
	Shared string `json:"shared,omitempty"`

	Status Status `json:"status"`
	// Detail says what the task is doing, or why it is not and what to type.
	Detail string `json:"detail,omitempty"`

	Attempt
	// Earlier is what the attempts before that one have taken.
	Earlier Effort `json:"earlier,omitzero"`
	// Afresh is set when the next start begins a new attempt, and says why the last was given up.
	Afresh string `json:"afresh,omitempty"`
	// GoesOn is set if that attempt starts from the last one's work.
	GoesOn bool `json:"goes_on,omitempty"`
	// Reworks counts how often a person has sent the task back, and Reworked how many of those are settled.
	Reworks  int  `json:"reworks,omitempty"`
	Reworked int  `json:"reworked,omitempty"`
	Seat     Seat `json:"seat,omitzero"`

	// Commits are all that it has on an integration branch, oldest first, and Commit is the last of its
	// [Task.Standing] ones. A task that needed no change has none.
	Commits []Commit  `json:"commits,omitempty"`
	Commit  string    `json:"commit,omitempty"`
	Created time.Time `json:"created"`
	Changed time.Time `json:"changed"`
}

// Attempt is one try at a task, from the first brief to the merge.
type Attempt struct {
	// Loop holds the rounds.
	Loop loop.ID `json:"loop,omitempty"`
	// Creator and Reviewer are agents.
	Creator  string `json:"creator,omitempty"`
	Reviewer string `json:"reviewer,omitempty"`
	// Authors are all the agents that have been its creator. SameMake is set if one of their makes passed the work.
	Authors  []string `json:"authors,omitempty"`
	SameMake bool     `json:"same_make,omitempty"`
	// Makes are those of the workers' agents among them.
	Makes []string `json:"makes,omitempty"`
	// Awaits is the role for which no agent was free, until the task is taken up again.
	Awaits session.Role `json:"awaits,omitempty"`
	// Tokens is what it has used, and Capped is set while it is paused for that.
	Tokens Spending  `json:"tokens,omitzero"`
	Capped bool      `json:"capped,omitempty"`
	Began  time.Time `json:"began,omitzero"`
	Tally  Tally     `json:"tally,omitzero"`
	Work   Work      `json:"work,omitzero"`
	// From is an earlier attempt's work, with which this one began.
	From Work `json:"from,omitzero"`
	// Dropped is set on a rework that was given up, and has left the task merged or reverted.
	Dropped bool `json:"dropped,omitempty"`
	// Files are the first of those that the work changes, while it is in the merge queue.
	Files []string `json:"files,omitempty"`
	// Returns counts how often the queue has sent the work back, and Returned is set until it is taken up again.
	Returns  int  `json:"returns,omitempty"`
	Returned bool `json:"returned,omitempty"`
	// Contested are the files in which it has had conflicts.
	Contested []string `json:"contested,omitempty"`
	// Setbacks counts the troubles with its checkouts that were not the work's fault.
	Setbacks int `json:"setbacks,omitempty"`
	// Protected identifies a change to protected paths on which the task has paused, and
	// Accepted the last one released.
	Protected string `json:"protected,omitempty"`
	Accepted  string `json:"accepted,omitempty"`
	Intent    Intent `json:"intent,omitzero"`
	// Flaky is set if a gate passed only on its second try, and Disputed if the creator has rebutted a verdict.
	Flaky    bool `json:"flaky,omitempty"`
	Disputed bool `json:"disputed,omitempty"`
	// Remarks are what the reviewer who passed the work would still like changed.
	Remarks []string `json:"remarks,omitempty"`
}

// Work is the latest that an attempt has written: a commit on Base, which Ref keeps.
type Work struct {
	Base   string `json:"base"`
	Commit string `json:"commit"`
	Ref    string `json:"ref"`
}

// Intent is a commit that has passed the gate. It is recorded before the branch moves to it from Onto.
type Intent struct {
	Tip
	Onto string `json:"onto"`
	Size Size   `json:"size,omitzero"`
	// Reverts is set if it takes the task out.
	Reverts bool `json:"reverts,omitempty"`
}

// Seat is what a task has borrowed from a run: a pair of checkouts, and the sessions in them.
type Seat struct {
	// Number counts from one.
	Number int `json:"number"`
	// Filled is set while the creator's checkout may hold work that no ref has.
	Filled   bool         `json:"filled,omitempty"`
	Creator  session.Name `json:"creator,omitempty"`
	Reviewer session.Name `json:"reviewer,omitempty"`
	// Away is set while its agent waits for a person. Another task may then start besides.
	Away bool `json:"away,omitempty"`
	// Reckoned is the moment up to which its time is in the task's tally. It is zero while that time does not count.
	Reckoned time.Time `json:"reckoned,omitzero"`
	// Counted has the tokens of each session that are in the task's count.
	Counted map[session.Name]int64 `json:"counted,omitempty"`

	// Worker is the agent's name of the last one that was given a step, and Slot the task's place there.
	Worker string `json:"worker,omitempty"`
	Slot   int    `json:"slot,omitempty"`
	// Lease is the ref that the task needs on the git remote now, if any. It is recorded before it is pushed.
	Lease string `json:"lease,omitempty"`
	// Gate is the last job that has had the gate run on a worker.
	Gate job.ID `json:"gate,omitempty"`
	// Received is the last job of a worker's whose outcome has been taken in.
	Received job.ID `json:"received,omitempty"`
}

// Taken reports whether there is a seat.
func (s Seat) Taken() bool { return s.Number > 0 }

// Notes are what the agents said of work that has passed.
type Notes struct {
	// Summary is the beginning of the creator's report. The tasks that come after this one are told it.
	Summary string `json:"summary,omitempty"`
	Review  string `json:"review,omitempty"`
}

// Shortened returns as much of the notes as is stored.
func (n Notes) Shortened() Notes {
	return Notes{Summary: text.Beginning(n.Summary, 1500), Review: text.Beginning(n.Review, 8000)}
}
