package task

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// Stage is how far a run has got.
type Stage string

// The stages. A workspace that has had no run has none.
const (
	// Checking is the time in which the command that starts a run checks that it can work.
	Checking Stage = "checking"
	Running  Stage = "running"
	Ended    Stage = "ended"
)

// Stop is a person's wish that a run end.
type Stop string

// The ways to stop.
const (
	// StopSoon finishes the tasks that are under way, and StopNow sets them aside.
	StopSoon Stop = "soon"
	StopNow  Stop = "now"
)

// Run is one spell of work on a backlog.
type Run struct {
	Orders Orders `json:"orders"`
	Plan   Plan   `json:"plan"`
	Stage  Stage  `json:"stage"`
	// Owner is the process that checks the run, and then the one that carries it out.
	Owner proc.ID `json:"owner,omitzero"`
	Stop  Stop    `json:"stop,omitempty"`
	// QueueNeed says why nothing is merged, and StartNeed why no task starts. Each names its fix.
	QueueNeed string `json:"queue_need,omitempty"`
	StartNeed string `json:"start_need,omitempty"`
	Outlook
	Tokens Spending `json:"tokens,omitzero"`
	// Idle is set while nothing can move without a person.
	Idle bool `json:"idle,omitempty"`
	// Nudges counts the commands that have asked the run to try again at once.
	Nudges int `json:"nudges,omitempty"`
	// Tip is the integration branch's, as it last passed the gate. Tasks start from it.
	Tip   Tip       `json:"tip,omitzero"`
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended,omitzero"`
}

// Open reports whether the run has the backlog. One whose checks were cut short has not.
func (r Run) Open(owner proc.Life) bool {
	return r.Stage == Running || r.Stage == Checking && owner != proc.Gone
}

// Orphaned reports whether the run's process has died.
func (r Run) Orphaned(owner proc.Life) bool { return r.Stage == Running && owner == proc.Gone }

// Nudge has a run that is under way try again whatever it was waiting for.
func (r *Run) Nudge() {
	if r.Stage == Running {
		r.Nudges, r.Idle = r.Nudges+1, false
	}
}

// Admit decides on a second `task run`: it joins this run, or is refused, or else may start a run in its place.
func (r Run) Admit(asked Orders, owner proc.Life, now time.Time) (join bool, err error) {
	flag := r.Orders.Differs(asked)
	switch {
	case !r.Open(owner):
		return false, nil
	case r.Stage == Checking:
		return false, fmt.Errorf("a suspended `mam task run` (pid %d) is checking this backlog: "+
			"let it go on, or end it",
			r.Owner.PID)
	case flag == "" && !r.Closing(now):
		return true, nil
	case owner == proc.Gone || r.Idle:
		return false, nil
	case flag == "":
		return false, errors.New("this workspace's run is ending, and starts nothing new: " +
			"`mam task wait` waits for that, and `mam task stop --now` hastens it")
	}
	return false, fmt.Errorf("this workspace already has a run, with another %s: leave that out to join it, "+
		"or end it with `mam task stop`", flag)
}

// Closing reports whether the run starts nothing new.
func (r Run) Closing(now time.Time) bool {
	return r.Stop != "" || !r.Orders.Until.IsZero() && !now.Before(r.Orders.Until)
}

// Needs lists what the run waits for a person to mend.
func (r Run) Needs() []string {
	needs := []string{r.QueueNeed, r.StartNeed, r.TokenNeed}
	for _, o := range r.Outages {
		needs = append(needs, o.Need())
	}
	return slices.DeleteFunc(needs, func(need string) bool { return need == "" })
}

// Plan is the rest of what a run goes by. It is fixed at the start, so that no later edit of a file changes it.
type Plan struct {
	// Home is the user's checkout, which lends submodules and ignored files. Shelf holds mam's.
	Home  string `json:"home"`
	Shelf string `json:"shelf"`
	// Makes has the maker of each agent that has been checked.
	Makes map[string]string `json:"makes"`
	// Terms are every step's. GateTimeout bounds one run of the gate.
	Terms       job.Terms     `json:"terms"`
	GateTimeout time.Duration `json:"gate_timeout"`
	Setup       loop.Setup    `json:"setup"`
	Teardown    string        `json:"teardown,omitempty"`
	Inputs      []string      `json:"inputs,omitempty"`
	Protected   []string      `json:"protected,omitempty"`
	FirstPort   int           `json:"first_port"`
	// Broker is the key of its settings, in a run with workers. GitRemote carries their commits.
	Broker    string `json:"broker,omitempty"`
	GitRemote string `json:"git_remote,omitempty"`
	// Workers are the names of those that the run has asked for so far.
	Workers []string `json:"workers,omitempty"`
}

// Checks identifies a gate with all that prepares a checkout for it. A pass holds only for the same.
func (r Run) Checks() string {
	s := r.Plan.Setup
	sorted := func(globs []string) []string { return slices.Sorted(slices.Values(globs)) }
	all := fmt.Appendf(nil, "%q%q%q%q%q", r.Orders.Gate, s.Command, sorted(s.Copy), s.Include, sorted(r.Plan.Inputs))
	return fmt.Sprintf("%x", sha256.Sum256(all))
}
