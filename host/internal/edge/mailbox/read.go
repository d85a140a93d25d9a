package mailbox

import (
	"errors"
	"fmt"
	"io/fs"

	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/rule/job"
)

// Letter is one numbered file of a mailbox.
type Letter struct {
	Number int
	Event  job.Event
	// Fault says why the file is no event, if it is not.
	Fault string
}

// Mail is what a mailbox holds that the host has not read.
type Mail struct {
	Letters []Letter
	// Ending is nil until there is one.
	Ending *job.Event
	// Faults name what stood in the ending's place and was set aside.
	Faults []string
}

// errJunk marks a file that could be read and is no event, as opposed to one that could not be read.
var errJunk = errors.New("was ignored")

// Read returns the ending, if wanted, and the letters after the first heard. It
// opens files by name and never lists the folder, so a flood of others costs nothing.
func (b *Box) Read(heard int, wantEnding bool) (Mail, error) {
	var mail Mail
	// The ending is read first, so that no event written before it is missed.
	if wantEnding {
		var err error
		mail.Ending, mail.Faults, err = b.ending()
		if err != nil {
			return Mail{}, err
		}
	}
	for number := heard + 1; number <= MaxEvents; number++ {
		e, err := b.read(eventFile(number), maxEventFile)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return mail, nil
		case errors.Is(err, errJunk):
			mail.Letters = append(mail.Letters, Letter{Number: number, Fault: err.Error()})
		case err != nil:
			return Mail{}, err
		default:
			mail.Letters = append(mail.Letters, Letter{Number: number, Event: e})
		}
	}
	return mail, nil
}

// Claim competes with the agent for the job's ending. Whoever won, Read then returns the winner's.
func (b *Box) Claim(e job.Ending) error {
	_, err := b.end(b.stamp(job.Event{
		Seq: b.free(1), Kind: job.Kind(e.Status), Detail: e.Detail, Data: job.Data{Source: e.By, Label: e.Label},
	}))
	return err
}

// end creates the ending, or returns the one that came first.
func (b *Box) end(e job.Event) (first *job.Event, err error) {
	for range 3 {
		err = b.create(endingFile, e)
		if !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if first, _, err := b.ending(); first != nil || err != nil {
			return first, err
		}
	}
	return nil, err
}

// ending reads the ending. Junk in its place is set aside, or no job could end.
func (b *Box) ending() (e *job.Event, faults []string, err error) {
	e, err = b.readEnding()
	if !errors.Is(err, errJunk) {
		return e, nil, err
	}
	b.dir.Exclusively(func() {
		// Another may have set the junk aside and ended the job since, and that ending must stay.
		e, err = b.readEnding()
		if !errors.Is(err, errJunk) {
			return
		}
		junk := err
		var aside string
		aside, err = b.dir.SetAside(endingFile)
		if err == nil {
			faults = []string{fmt.Sprintf("%v (now %s)", junk, aside)}
		} else if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	})
	return e, faults, err
}

func (b *Box) readEnding() (*job.Event, error) {
	e, err := b.read(endingFile, maxEndingFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !e.Kind.Ends():
		return nil, fmt.Errorf("%s %w: %s is not an ending", endingFile, errJunk, e.Kind)
	}
	return &e, nil
}

func (b *Box) read(name string, limit int64) (job.Event, error) {
	data, err := b.dir.ReadFile(name, limit)
	for _, junk := range []error{nofollow.ErrNotFile, nofollow.ErrTooLarge} {
		if errors.Is(err, junk) {
			return job.Event{}, fmt.Errorf("%s %w: it %w", name, errJunk, junk)
		}
	}
	if err != nil {
		return job.Event{}, err
	}
	e, err := job.ParseEvent(data, b.id)
	if err != nil {
		return job.Event{}, fmt.Errorf("%s %w: %w", name, errJunk, err)
	}
	return e, nil
}
