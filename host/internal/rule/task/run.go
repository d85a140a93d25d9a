package task

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/sdk"
)

// DefaultBranch is the integration branch, unless a run names another.
const DefaultBranch = "mam/next"

// Backlog is what a workspace keeps besides its tasks.
type Backlog struct {
	// Run is the present run, or else the last.
	Run Run `json:"run,omitzero"`
	// Before is the last run that had begun when that one went to its checks.
	Before Run `json:"before,omitzero"`
	// Lines has one for each integration branch, by its name.
	Lines map[string]Line `json:"lines,omitempty"`
}

// LastBegun returns the last run that passed its checks. A landing goes by that one's gate.
func (b Backlog) LastBegun() Run {
	if b.Run.Stage == Checking {
		return b.Before
	}
	return b.Run
}

// Unlanded reports whether a run has merged work that, for all that mam has seen, its base lacks.
func (b Backlog) Unlanded(r Run) bool {
	return r.Tip.Commit != "" && r.Tip.Commit != b.Lines[r.Orders.Into].Taken
}

// Advance records that a branch has moved to a task's intended commit.
func (b *Backlog) Advance(into string, t Task) {
	line := b.Lines[into]
	line.Taken = cmp.Or(t.Takes, line.Taken)
	b.Run.Tip, b.Lines[into] = t.Intent.Tip, line
}

// Line is how an integration branch stands to the user's.
type Line struct {
	// Base is the branch that was checked out at the first run. Begun is set once such a run has passed its checks.
	Base  string `json:"base"`
	Begun bool   `json:"begun,omitempty"`
	// Start is the commit of the base from which the branch last started, and Taken the last that it has taken in.
	Start string `json:"start,omitempty"`
	Taken string `json:"taken"`
	// Taking is the task that was made to take in a later one.
	Taking ID `json:"taking,omitempty"`
}

// Tip is a commit and its tree.
type Tip struct {
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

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
	return slices.DeleteFunc([]string{r.QueueNeed, r.StartNeed}, func(need string) bool { return need == "" })
}

// Orders are what a person asks of a run. Zero fields are left to mam.
type Orders struct {
	// Agents and Reviewers are in order of preference.
	Agents    []string `json:"agents,omitempty"`
	Reviewers []string `json:"reviewers,omitempty"`
	Parallel  int      `json:"parallel,omitempty"`
	Gate      string   `json:"gate,omitempty"`
	// GateIsSetting is set if that came from the settings, and not from a flag.
	GateIsSetting bool            `json:"gate_is_setting,omitempty"`
	NoGate        bool            `json:"no_gate,omitempty"`
	Into          string          `json:"into,omitempty"`
	Permissions   sdk.Permissions `json:"permissions,omitempty"`
	MaxRounds     int             `json:"max_rounds,omitempty"`
	Until         time.Time       `json:"until,omitzero"`
}

// Check refuses orders that lack what mam will not choose for anyone.
func (o Orders) Check() error {
	var lacking []error
	if o.Permissions == "" {
		lacking = append(lacking, errors.New("a run needs a permission level: --permissions auto lets the agents edit "+
			"files and run commands without asking. Or set permissions in your config.yaml"))
	}
	if o.Gate == "" && !o.NoGate {
		lacking = append(lacking, errors.New(`a run needs a gate: name your tests with --validate "COMMAND", `+
			"or merge on reviews alone with --no-gate"))
	}
	return errors.Join(lacking...)
}

// Drop takes an agent out, and reports whether another is left. That also reviews, if no reviewer is.
func (o *Orders) Drop(agent string) bool {
	without := func(agents []string) []string {
		return slices.DeleteFunc(slices.Clone(agents), func(a string) bool { return a == agent })
	}
	agents, reviewers := without(o.Agents), without(o.Reviewers)
	if len(agents) == 0 {
		return false
	}
	if len(reviewers) == 0 {
		reviewers = agents
	}
	o.Agents, o.Reviewers = agents, reviewers
	return true
}

// Differs names the first flag with which a second command asks for something else than a run does, if there is one.
func (o Orders) Differs(second Orders) string {
	for _, flag := range []struct {
		name    string
		differs bool
	}{
		{"--agent", second.Agents != nil && !slices.Equal(o.Agents, second.Agents)},
		{"--reviewer", second.Reviewers != nil && !slices.Equal(o.Reviewers, second.Reviewers)},
		{"--parallel", changes(o.Parallel, second.Parallel)},
		{"--validate", changes(o.Gate, second.Gate)},
		{"--no-gate", changes(o.NoGate, second.NoGate)},
		{"--into", changes(o.Into, second.Into)},
		{"--permissions", changes(o.Permissions, second.Permissions)},
		{"--max-loop", changes(o.MaxRounds, second.MaxRounds)},
		{"--until", !second.Until.IsZero() && !o.Until.Equal(second.Until)},
	} {
		if flag.differs {
			return flag.name
		}
	}
	return ""
}

func changes[T comparable](now, asked T) bool {
	var none T
	return asked != none && asked != now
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
}

// Cast returns the agents for a task: the preferred creator, and the preferred reviewer of
// another make if there is one.
func (r Run) Cast(t Task) (creator, reviewer string) {
	creator = cmp.Or(t.Agent, r.Orders.Agents[0])
	makeOf := func(agent string) string { return cmp.Or(r.Plan.Makes[agent], agent) }
	other := slices.IndexFunc(r.Orders.Reviewers, func(agent string) bool { return makeOf(agent) != makeOf(creator) })
	return creator, r.Orders.Reviewers[max(other, 0)]
}

// ParseUntil reads the next moment at which the clock shows a time such as 07:00, or a date and time.
func ParseUntil(s string, now time.Time) (time.Time, error) {
	word := strings.ToUpper(strings.TrimSpace(s))
	for _, layout := range []string{"15:04", "15:04:05", "3:04PM", "3PM"} {
		at, err := time.Parse(layout, strings.ReplaceAll(word, " ", ""))
		if err != nil {
			continue
		}
		next := time.Date(now.Year(), now.Month(), now.Day(), at.Hour(), at.Minute(), at.Second(), 0, now.Location())
		if !next.After(now) {
			next = next.AddDate(0, 0, 1)
		}
		return next, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04", "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, word, now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("give a time such as 07:00, or a date and time such as 2030-01-31T07:00")
}
