package cli

import (
	"errors"
	"fmt"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

// Code is an exit code. As an error, it stands for an outcome that has been printed already.
type Code int

// The exit codes. Programs depend on them.
const (
	Done        Code = 0
	Failed      Code = 1
	OutOfTime   Code = 2
	Unavailable Code = 3
	InUse       Code = 4
	Residue     Code = 5
	NoPass      Code = 6
	StillOpen   Code = 7
)

func (c Code) Error() string { return fmt.Sprintf("exit %d", int(c)) }

// finish prints an error, and turns it into the exit code.
func finish(out *printer, err error) Code {
	//nolint:errorlint // a wrapped code still has words to print
	if code, printed := err.(Code); printed || err == nil {
		return code
	}
	code := codeOf(err)
	out.say("mam: %s", err)
	if out.json && !out.printed {
		_ = out.print(struct { // there is nowhere left to report a failure
			Error    string `json:"error"`
			ExitCode Code   `json:"exit_code"`
		}{text.Clean(err.Error()), code}, nil)
	}
	return code
}

func codeOf(err error) Code {
	_, held := errors.AsType[*pane.HeldError](err)
	_, behind := errors.AsType[*backlog.BehindError](err)
	switch {
	case held:
		return InUse
	case behind:
		return StillOpen
	case errors.Is(err, mux.ErrUnreachable), errors.Is(err, mux.ErrNoAnswer), errors.Is(err, mqtt.ErrUnavailable):
		return Unavailable
	}
	return Failed
}

func codeOfJob(j job.Job) Code {
	switch {
	case j.Open():
		return StillOpen
	case j.Status == job.Completed:
		return Done
	case j.OutOfTime():
		return OutOfTime
	}
	return Failed
}

func codeOfLoop(l loop.Loop) Code {
	switch l.Status {
	case loop.NotPassed, loop.Cancelled:
		return NoPass
	case loop.Paused, loop.Running:
		return StillOpen
	default:
		return Done
	}
}

func codeOfBacklog(outcome task.Outcome) Code {
	switch outcome {
	case task.Open:
		return StillOpen
	case task.Short:
		return NoPass
	default:
		return Done
	}
}
