package job

import (
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/stall"
)

// Terms are a job's limits and settings. They are fixed when it is submitted,
// so that no other process's environment can change them.
type Terms struct {
	Budget time.Duration `json:"budget"`
	Idle   time.Duration `json:"idle"`
	Queue  time.Duration `json:"queue"`
	// Grace is how long past the deadline a waiter trusts the supervisor.
	Grace time.Duration `json:"grace"`
	// ChildWait is how long a job that has reported waits for its children.
	ChildWait time.Duration `json:"child_wait"`

	// The agent may be given more time ExtendMax times, and ExtendCap in all.
	ExtendMax int           `json:"extend_max"`
	ExtendCap time.Duration `json:"extend_cap"`

	// LimitWait is how long the job may wait at usage limits in all. LimitResume
	// is how long after a reset the agent gets to go on by itself.
	LimitWait   time.Duration `json:"limit_wait"`
	LimitResume time.Duration `json:"limit_resume"`
	// AnswerWait is how long the job may wait for a person in all. With none, such a wait spends its budget.
	AnswerWait time.Duration `json:"answer_wait,omitempty"`

	Stall    stall.Settings `json:"stall"`
	Validate Check          `json:"validate,omitzero"`
	// Notify is the user's shell command for needs, stalls and endings.
	Notify string `json:"notify,omitempty"`
	// KeepAwake has the machine kept from sleeping while the job, or its loop or run, is open.
	KeepAwake bool `json:"keep_awake,omitempty"`
	// Origin is the submitter, if there is a notify command or a loop's own work to run on its behalf.
	Origin proc.Origin `json:"origin,omitzero"`
}

// Check is a shell command that has to accept a completed job.
type Check struct {
	Command string `json:"command"`
	// Folder, Path and Origin are the submitter's.
	Folder  string        `json:"folder"`
	Path    string        `json:"path"`
	Origin  proc.Origin   `json:"origin,omitzero"`
	Timeout time.Duration `json:"timeout"`
}
