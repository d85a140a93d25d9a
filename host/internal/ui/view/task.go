package view

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// Task is a task of the backlog, in a listing.
type Task struct {
	TaskID task.ID     `json:"task_id"`
	Title  string      `json:"title"`
	Status task.Status `json:"status"`
	// Detail says what the task is doing, or why it is not and what to type.
	Detail   string        `json:"detail"`
	After    []task.ID     `json:"after"`
	Priority task.Priority `json:"priority"`
	// Agent is the creator, or before an attempt the agent that was asked for.
	Agent     string   `json:"agent"`
	Reviewers []string `json:"reviewers"`
	// Creators are all the agents that have worked on it. SameMake is set if one of their makes passed the work.
	Creators []string `json:"creators,omitempty"`
	SameMake bool     `json:"same_make_review,omitempty"`
	// Commit is the task's on the integration branch, and Ref keeps work that is not there.
	Commit  string   `json:"commit,omitempty"`
	Ref     string   `json:"ref,omitempty"`
	LoopID  loop.ID  `json:"loop_id,omitempty"`
	Flaky   bool     `json:"flaky,omitempty"`
	Remarks []string `json:"remarks,omitempty"`
	// Size is that of its merged work, and Landed is set once the base has all of that.
	Size   task.Size `json:"size,omitzero"`
	Landed bool      `json:"landed,omitempty"`
	Flags  []Flag    `json:"flags,omitempty"`
	// Reworks counts how often a person has sent it back.
	Reworks   int       `json:"reworks,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	StartedAt time.Time `json:"started_at,omitzero"`
	UpdatedAt time.Time `json:"updated_at"`
}

// OfTask returns the view of a task as a board has yielded it.
func OfTask(board *task.Board, t task.Task) Task {
	v := Task{
		TaskID: t.ID, Title: t.Title, Status: t.Status, Detail: board.Explain(t),
		After: append([]task.ID{}, t.After...), Priority: t.Priority,
		Agent: cmp.Or(t.Creator, t.Agent), Reviewers: []string{}, Creators: t.Authors, SameMake: t.SameMake,
		Commit: t.Commit, LoopID: t.Loop, Flaky: t.Flaky, Remarks: t.Remarks,
		Ref: t.Unmerged().Ref, Size: t.Size(), Landed: t.Landed(), Flags: FlagsOf(t),
		Reworks:   t.Reworks,
		CreatedAt: t.Created, StartedAt: t.Began, UpdatedAt: t.Changed,
	}
	if t.Afresh != "" {
		v.Agent = cmp.Or(t.Agent, t.Creator)
	}
	if t.Reviewer != "" {
		v.Reviewers = []string{t.Reviewer}
	}
	return v
}

// OfTasks returns the view of each task. It is never nil.
func OfTasks(board *task.Board, tasks []task.Task) []Task {
	return All(tasks, func(t task.Task) Task { return OfTask(board, t) })
}

// Listed returns a board's tasks, without the merged and cancelled ones unless all is set, and counts the rest.
func Listed(board *task.Board, all bool) (listed []task.Task, leftOut Counts) {
	listed, leftOut = make([]task.Task, 0, board.Len()), Counts{}
	for t := range board.All() {
		if !all && (t.Status == task.Merged || t.Status == task.Cancelled) {
			leftOut[t.Status]++
		} else {
			listed = append(listed, t)
		}
	}
	return listed, leftOut
}

// Note is the task's detail as one line, or else its commit. It is never cut, since it may end in a command.
func (t Task) Note() string {
	note := cmp.Or(strings.Join(strings.Fields(t.Detail), " "), t.Commit[:min(len(t.Commit), 12)])
	if t.Flaky && t.Status == task.Merged {
		note += " (the gate was flaky)"
	}
	return note
}

// Counts is how many tasks have each status that any has.
type Counts map[task.Status]int

// CountsOf counts a board's tasks.
func CountsOf(board *task.Board) Counts {
	counts := Counts{}
	for t := range board.All() {
		counts[t.Status]++
	}
	return counts
}

// String words the counts, as in "3 merged, 1 failed, 2 held".
func (c Counts) String() string {
	var words []string
	for _, status := range []task.Status{
		task.Merged, task.Merging, task.Reviewing, task.Working, task.Paused, task.Failed,
		task.Ready, task.Waiting, task.Held, task.Cancelled, task.Reverted,
	} {
		if c[status] > 0 {
			words = append(words, fmt.Sprintf("%d %s", c[status], status))
		}
	}
	return cmp.Or(strings.Join(words, ", "), "no tasks")
}
