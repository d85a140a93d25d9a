package task

import "fmt"

// Batch is all that one file or folder says of tasks.
type Batch struct {
	Format string
	// Source names the file or folder, however its path was spelled. A pipe has none.
	Source string
	// Drafts has one for each key that any of them comes after.
	Drafts []Draft
	// Notes say what was passed over or assumed.
	Notes []string
	// Proposal, if set, is the reason for which each new task is held. No later import releases those.
	Proposal string
}

// Standing says whether a draft is to be done.
type Standing int

// The standings. Only a wanted draft becomes a task.
const (
	Wanted Standing = iota
	// Finished satisfies what comes after it.
	Finished
	// LeftOut is still to be done, but not through this import. What comes after it is held, unless it is a task.
	LeftOut
	// Unlisted is missing from a list that omits what is finished. It counts as finished, unless it is a task.
	Unlisted
)

// Draft is a task as a file has it.
type Draft struct {
	// Key is the same in every import.
	Key      Key
	Standing Standing
	Title    string
	Spec     Spec
	After    []Key
	Priority Priority
	Agent    string
	// Hold says why the task is not to start, if it is not.
	Hold string
	// Unvetted is set if anyone could have written the text.
	Unvetted bool
	Place    Place
}

// Place is where a draft stands.
type Place struct {
	File string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Errorf returns an error that begins with the place.
func (p Place) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}
