package mailbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
)

// Report is what an agent has to say.
type Report struct {
	Kind   job.Kind
	Detail string
	// Result is the answer that goes with an ending. If it is nil, the mailbox's result file is taken.
	Result []byte
	// Show, if set, is given the person's notes that the agent has yet to see, unless a [WithheldError] has them.
	Show func(Notes)
}

// EndedError refuses a report to a job that has ended. The report is still kept for the log.
type EndedError struct {
	Job   job.ID
	First job.Ending
}

func (e *EndedError) Error() string {
	how := e.First.Status.With(e.First.Label)
	if e.First.Detail != "" {
		how += ": " + text.Line(e.First.Detail, 200)
	}
	return fmt.Sprintf("job %s has already ended (%s). This report is kept in its log and changes nothing; "+
		"stop work on this job", e.Job, how)
}

// OpenPath opens a mailbox as a reporter names it.
// It gives the supervisor a moment to make one again that the agent has just cleaned away.
func OpenPath(path string) (*Box, error) {
	box, err := openPath(path)
	_, notID := job.ParseID(filepath.Base(path))
	if !errors.Is(err, fs.ErrNotExist) || notID != nil ||
		!strings.HasSuffix(filepath.Dir(filepath.Clean(path)), job.Mailboxes) {
		return box, err
	}
	proc.Poll(context.Background(), answerWait, func() bool {
		box, err = openPath(path)
		return !errors.Is(err, fs.ErrNotExist)
	})
	if err != nil {
		return nil, fmt.Errorf(
			"%w. If you have deleted that folder, mam makes it again: report again in ten seconds", err)
	}
	return box, nil
}

func openPath(path string) (*Box, error) {
	dir, err := nofollow.Open(path)
	if err == nil {
		var card Card
		card, err = readCard(dir)
		if err == nil {
			return &Box{card.JobID, dir}, nil
		}
		dir.Close()
	}
	return nil, fmt.Errorf("%s is not a job's mailbox (%w): use the command exactly as the brief gives it", path, err)
}

func readCard(dir *nofollow.Dir) (Card, error) {
	data, err := dir.ReadFile(cardFile, 64<<10)
	if err != nil {
		return Card{}, err
	}
	var card Card
	if err := json.Unmarshal(data, &card); err != nil {
		return Card{}, err
	}
	card.JobID, err = job.ParseID(string(card.JobID))
	if err != nil {
		return Card{}, fmt.Errorf("its %s names no job", cardFile)
	}
	return card, nil
}

// answerWait is how long a reporter waits for the host, which may not be running.
const answerWait = 3 * time.Second

// AwaitAnswer returns the host's decision on a request for time, if that comes soon.
func (b *Box) AwaitAnswer(ctx context.Context, request job.Event) (card Card, answered bool) {
	answered = proc.Poll(ctx, answerWait, func() bool {
		card, _ = readCard(b.dir)
		return card.Answered == request.Seq
	})
	return card, answered
}

// Report adds one event. Once it returns, the event is on disk.
func (b *Box) Report(r Report) (job.Event, error) {
	e, err := b.compose(r)
	if err != nil {
		return job.Event{}, err
	}
	notes, given := b.unseen()
	if len(notes) > 0 && e.Kind == job.Done && !b.ended() {
		if err := b.withhold(notes, given); err != nil {
			return job.Event{}, err
		}
	}
	e.Data.Notes = given
	if e.Kind.Ends() || r.Show == nil {
		e.Data.Notes -= len(notes)
	}
	var first *job.Event
	if e.Kind.Ends() {
		e.Seq = b.free(1)
		first, err = b.end(e)
		if first == nil {
			return e, err
		}
		if e.Data.Result != "" {
			e.Data.File = fmt.Sprintf("refused-result-%08X.md", rand.Uint32())
			if err := b.dir.Create(e.Data.File, []byte(e.Data.Result)); err != nil {
				return job.Event{}, err
			}
		}
		e.Data.Result, e.Data.Refused = "", true
	} else {
		first, _, err = b.ending()
		if err != nil {
			return job.Event{}, err
		}
	}
	err = b.add(&e)
	if first != nil {
		return e, errors.Join(&EndedError{b.id, first.AsEnding()}, err)
	}
	if err == nil && r.Show != nil {
		r.Show(notes)
	}
	return e, err
}

func (b *Box) ended() bool {
	first, _, _ := b.ending() // what cannot be read fails the report a moment later
	return first != nil
}

func (b *Box) compose(r Report) (job.Event, error) {
	e := b.stamp(job.Event{Kind: r.Kind, Detail: strings.ToValidUTF8(r.Detail, "\uFFFD")})
	if len(e.Detail) > job.MaxDetail {
		return job.Event{}, fmt.Errorf("the detail is over %d KiB: keep it short, and give a long answer with --file",
			job.MaxDetail>>10)
	}
	if !r.Kind.Ends() {
		return e, nil
	}
	if r.Result == nil {
		var err error
		r.Result, err = b.dir.ReadFile(job.ResultFile, job.MaxResult)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return job.Event{}, fmt.Errorf("%w: name the result with --file", err)
		}
	}
	e.Data.Result = string(bytes.ToValidUTF8(r.Result, []byte("\uFFFD")))
	if len(e.Data.Result) > job.MaxResult {
		return job.Event{}, fmt.Errorf("the result is over %d MiB: leave the bulk in a file of its own, "+
			"and name that file in the result", job.MaxResult>>20)
	}
	return e, nil
}

func (b *Box) add(e *job.Event) error {
	for e.Seq = b.free(1); e.Seq <= MaxEvents; e.Seq = b.free(e.Seq + 1) {
		if err := b.create(eventFile(e.Seq), *e); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return fmt.Errorf("job %s has reached its limit of %d events: only completed or error can still be reported",
		b.id, MaxEvents)
}

// free returns the first event number, from this one on, that has no file.
func (b *Box) free(number int) int {
	for ; number <= MaxEvents; number++ {
		if _, err := b.dir.Stat(eventFile(number)); err != nil {
			break
		}
	}
	return number
}
