package mailbox

import (
	"fmt"
	"strings"

	"mam.local/mam/host/internal/rule/job"
)

// Notes are what a person has said to a job's agent, and it has yet to be shown.
type Notes []string

// String words them for the agent.
func (n Notes) String() string {
	var words strings.Builder
	for _, note := range n {
		words.WriteString("\n\nThe person who sent this job adds this, and it is part of your task:\n\n" + note)
	}
	return words.String()
}

// WithheldError refuses to complete a job before its agent has seen some notes.
type WithheldError struct{ Notes Notes }

func (e *WithheldError) Error() string {
	return fmt.Sprintf("the job is not completed yet, as there is something that you have not seen.%s\n\n"+
		"Act on that, bring your answer up to date, and then report completed again", e.Notes)
}

// LeaveNotes puts those of a job's notes in the mailbox that are not there.
func (b *Box) LeaveNotes(notes []string) error {
	for i, note := range notes {
		if _, err := b.dir.Stat(job.NoteFile(i + 1)); err == nil {
			continue
		}
		if err := b.Leave(job.NoteFile(i+1), []byte(note)); err != nil {
			return err
		}
	}
	return nil
}

// unseen returns the notes to show with the next report, and how many the agent has then been given in all.
// Each event carries that count, so that none is shown twice while no supervisor runs.
func (b *Box) unseen() (notes Notes, given int) {
	card, _ := readCard(b.dir) // it was read as the mailbox was opened, and the host tells of notes that are missed
	if card.Given >= card.Notes {
		return nil, card.Given
	}
	last, _ := b.read(eventFile(b.free(1)-1), maxEventFile) // there may be none
	for given = max(card.Given, last.Data.Notes); given < card.Notes; given++ {
		note, err := b.dir.ReadFile(job.NoteFile(given+1), job.MaxNote)
		if err != nil {
			break
		}
		notes = append(notes, string(note))
	}
	return notes, given
}

// withhold logs that an ending has to wait for some notes, and returns the error that shows them.
func (b *Box) withhold(notes Notes, given int) error {
	e := b.stamp(job.Event{
		Kind: job.Progress, Detail: "about to complete, and shown the person's notes first",
		Data: job.Data{Notes: given, Withheld: true},
	})
	if err := b.add(&e); err != nil {
		// A full mailbox must not keep the job from ending.
		return nil //nolint:nilerr // the host then tells the person that the notes came too late
	}
	return &WithheldError{notes}
}
