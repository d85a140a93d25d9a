package job

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Said counts the notes with which a person has steered a job. Their texts are events in its log.
type Said struct {
	Count int `json:"count,omitempty"`
	// Given is how many of them the agent has been shown by a report, or been pointed at.
	Given int `json:"given,omitempty"`
}

// The limits on the notes of one job, loop or task. They keep a later brief, which quotes them all, within its own.
const (
	MaxNote  = 8 << 10
	MaxNotes = 50
)

// NoteFile is the mailbox's file for a note, counted from one.
func NoteFile(number int) string { return fmt.Sprintf("note-%d.md", number) }

// Unheard is how many notes the agent has yet to be given.
func (j Job) Unheard() int { return j.Said.Count - j.Said.Given }

// Say keeps a note for the agent.
func (c *Change) Say(note string) error {
	switch stage := c.Stage(); {
	case len(note) > MaxNote:
		return fmt.Errorf("the text is over the limit of %d KiB: put it in a file, and name that", MaxNote>>10)
	case strings.TrimSpace(note) == "" || !utf8.ValidString(note) || strings.ContainsRune(note, 0):
		return errors.New("the text is empty, or is not UTF-8")
	case stage == Finishing || stage == Over:
		return fmt.Errorf("it is too late to steer job %s, whose agent is done with it: see `mam job show %[1]s`", c.ID)
	case !c.Route.Traits().Keyboard && !c.Route.Traits().Relayed:
		return fmt.Errorf("job %s is for %s, and only an agent in a pane can be steered", c.ID, c.To)
	case c.Said.Count == MaxNotes:
		return fmt.Errorf("job %s has had its limit of %d notes: cancel it, and submit a new one", c.ID, MaxNotes)
	}
	c.Said.Count++
	c.log(Noted, note, Data{Source: ByHost})
	return nil
}

// Receipt takes in how many notes a report says that its agent has been shown.
func (c *Change) Receipt(e Event) {
	// An agent that takes a withheld ending for the last word is still pointed at the notes.
	if !e.Data.Withheld && c.Stage() == Working {
		c.Said.Given = max(c.Said.Given, min(e.Data.Notes, c.Said.Count))
	}
}

// NotesRelayed takes in how many notes a worker has taken, and how many of its job's its agent has yet to be given.
func (c *Change) NotesRelayed(taken, unheard int) {
	c.Remote.Noted = max(0, min(taken, c.Said.Count))
	c.Said.Given = max(0, c.Remote.Noted-max(0, unheard))
}

func (c *Change) tellUnheard() {
	if c.Unheard() == 0 || c.By == ByCancel {
		return
	}
	c.Notify(fmt.Sprintf("what you said came too late: the agent was not given the last %d of your %d notes",
		c.Unheard(), c.Said.Count))
	c.Urgent = c.Events[len(c.Events)-1]
}
