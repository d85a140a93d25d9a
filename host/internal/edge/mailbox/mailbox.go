// Package mailbox owns the files through which a job and its agent talk: the
// brief, numbered events, and the one ending that host and agent compete to create.
// A mailbox lies in a workspace, so all that is read here is bounded and goes through no link.
package mailbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/rule/job"
)

const (
	cardFile   = "job.json"
	endingFile = "ending.json"
	// MaxEvents is how many events, besides its ending, a job may report.
	MaxEvents = 1000
	// JSON spells a byte in six at most.
	maxEventFile  = 6*job.MaxDetail + 4<<10
	maxEndingFile = 6*job.MaxResult + maxEventFile
)

func eventFile(number int) string { return fmt.Sprintf("event-%04d.json", number) }

// Box is an open mailbox.
type Box struct {
	id  job.ID
	dir *nofollow.Dir
}

// Card is what the host publishes about a job.
type Card struct {
	SchemaVersion int       `json:"schema_version"`
	JobID         job.ID    `json:"job_id"`
	Deadline      time.Time `json:"deadline,omitzero"`
	// Answer is the host's decision on the request for time in event number Answered.
	Answered int    `json:"answered,omitempty"`
	Answer   string `json:"answer,omitempty"`
	// Notes is how many notes the person has left, and Given how many of them the agent is known to have had.
	Notes int `json:"notes,omitempty"`
	Given int `json:"given,omitempty"`
}

// CardOf returns what there is to publish about a job.
func CardOf(j job.Job) Card {
	return Card{
		SchemaVersion: job.SchemaVersion, JobID: j.ID, Deadline: j.Clocks.Deadline,
		Answered: j.Extension.Answered, Answer: j.Extension.Answer, Notes: j.Said.Count, Given: j.Said.Given,
	}
}

// Prepare makes a folder ready to hold mailboxes, and keeps them out of git.
func Prepare(folder string) error {
	root, err := nofollow.Open(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	own, err := root.Make(path.Dir(job.Mailboxes))
	if err != nil {
		return err
	}
	defer own.Close()
	if err := HideFromGit(own); err != nil {
		return err
	}
	jobs, err := own.Make(path.Base(job.Mailboxes))
	if err != nil {
		return err
	}
	return jobs.Close()
}

// HideFromGit has git ignore all of a folder of mam's, unless the folder already has rules.
func HideFromGit(dir *nofollow.Dir) error {
	if _, err := dir.Stat(".gitignore"); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return dir.Replace(".gitignore", []byte("*\n"))
}

// Create makes a job's mailbox, with its brief and its card.
func Create(j job.Job, brief []byte) error {
	if err := Prepare(j.Folder); err != nil {
		return err
	}
	box, err := reach(j.Folder, j.ID, (*nofollow.Dir).Make)
	if err != nil {
		return err
	}
	defer box.Close()
	if err := box.dir.Replace(job.BriefFile, brief); err != nil {
		return err
	}
	return box.Publish(j)
}

// Open opens a job's mailbox.
func Open(j job.Job) (*Box, error) { return reach(j.Folder, j.ID, (*nofollow.Dir).Sub) }

func reach(folder string, id job.ID, step func(*nofollow.Dir, string) (*nofollow.Dir, error)) (*Box, error) {
	root, err := nofollow.Open(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	dir, err := step(root, path.Join(job.Mailboxes, string(id)))
	if err != nil {
		return nil, err
	}
	return &Box{id, dir}, nil
}

// Close releases the mailbox.
func (b *Box) Close() error { return b.dir.Close() }

// Publish tells the agent the job's present deadline.
func (b *Box) Publish(j job.Job) error {
	card, err := json.Marshal(CardOf(j))
	if err != nil {
		return err
	}
	return b.dir.Replace(cardFile, append(card, '\n'))
}

// Leave puts a file for the agent in the mailbox.
func (b *Box) Leave(name string, content []byte) error { return b.dir.Replace(name, content) }

// Remove deletes an ended job's mailbox. One that is gone, or whose folder is, is no error.
func Remove(j job.Job) error {
	if j.Imported {
		return nil
	}
	root, err := nofollow.Open(j.Folder)
	if err == nil {
		defer root.Close()
		var all *nofollow.Dir
		all, err = root.Sub(job.Mailboxes)
		if err == nil {
			defer all.Close()
			err = all.RemoveTree(string(j.ID), "")
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (b *Box) stamp(e job.Event) job.Event {
	e.SchemaVersion, e.JobID, e.Timestamp = job.SchemaVersion, b.id, time.Now().UTC()
	return e
}

func (b *Box) create(name string, e job.Event) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return b.dir.Create(name, append(data, '\n'))
}
