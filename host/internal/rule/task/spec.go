package task

// Spec is what a task asks for. It is stored apart from the task's state, since it can be long.
type Spec struct {
	// Goal says more than the title does, and may be empty.
	Goal string `json:"goal,omitempty"`
	// Acceptance is how to tell that the task is done.
	Acceptance string `json:"acceptance,omitempty"`
}

// Priority orders the tasks that are ready. The lowest goes first.
type Priority int

// DefaultPriority leaves room for more urgent tasks, down to zero, as beads does.
const DefaultPriority Priority = 2
