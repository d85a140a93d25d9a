package task

import (
	"crypto/sha256"
	"encoding/base64"
)

// Imported is what the last import made of a key. The next applies only what the source has changed since, and so
// keeps what a person has done to the task meanwhile.
type Imported struct {
	Task   ID     `json:"-"`
	Source string `json:"source,omitempty"`

	Text     Digests  `json:"text"`
	After    []ID     `json:"after,omitempty"`
	Priority Priority `json:"priority"`
	Agent    string   `json:"agent,omitempty"`

	// Detail is the one with which an import has held the task. A hold with any other is a person's.
	Detail string `json:"detail,omitempty"`
	// Holds is set while the source has a reason to hold the task, and Overruled once a person has released it even so.
	Holds     bool `json:"holds,omitempty"`
	Overruled bool `json:"overruled,omitempty"`
	// Unvetted is set until a person or a label has chosen the text.
	Unvetted bool `json:"unvetted,omitempty"`
	// Gone and Finished are set once an import has acted on that, so that the next does not.
	Gone     bool `json:"gone,omitempty"`
	Finished bool `json:"finished,omitempty"`
	// Ticked is set once mam has told the source that the task is done.
	Ticked bool `json:"ticked,omitempty"`
}

// Digests stand for a draft's texts.
type Digests struct {
	Title      string `json:"title"`
	Goal       string `json:"goal"`
	Acceptance string `json:"acceptance"`
}

func (d Draft) digests() Digests {
	digest := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return base64.RawStdEncoding.EncodeToString(sum[:18])
	}
	return Digests{digest(d.Title), digest(d.Spec.Goal), digest(d.Spec.Acceptance)}
}

// Effect is what an import does to a task.
type Effect string

// The effects.
const (
	Added     Effect = "added"
	Updated   Effect = "updated"
	Unchanged Effect = "unchanged"
	// Kept is for a task that has started or ended, which no import changes.
	Kept Effect = "kept"
	// Dropped is for a task that is cancelled, since its source says that it is done.
	Dropped Effect = "cancelled"
	// Gone is for a task that its source has no more.
	Gone Effect = "gone"
)

// Change is an import's effect on one task.
type Change struct {
	ID     ID
	Effect Effect
	// Note says what was done, or what was not.
	Note string
	// Draft is nil for a task that the source does not have.
	Draft *Draft
	// Save is set if the task is to be stored as the board has it now.
	Save bool
	// Goal and Acceptance, where they are not nil, replace the task's.
	Goal, Acceptance *string
	// Imported, unless it is nil, is to be stored under the task's key.
	Imported *Imported
}
