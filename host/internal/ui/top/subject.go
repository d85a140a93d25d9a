package top

import (
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
)

// Subject is what a row is about, and so what the keys act on.
type Subject struct {
	need.Subject
	// Need is set on a need's row.
	Need need.ID
}

func rowAbout(s need.Subject) Subject { return Subject{Subject: s} }

func subjectOf(j job.Job) Subject { return rowAbout(need.Subject{Session: j.To, Job: j.ID}) }

// isTask reports whether the subject is a task itself, and not one of its jobs.
func (s Subject) isTask() bool { return s.Task != 0 && s.Job == "" }
