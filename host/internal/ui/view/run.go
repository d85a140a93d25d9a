package view

import (
	"fmt"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// Run is a backlog's present run, or else its last. Before the first, its stage is empty.
type Run struct {
	Stage task.Stage `json:"stage"`
	// Open is set while the run has the backlog, and Alive while its process is there too.
	Open  bool `json:"open"`
	Alive bool `json:"alive"`
	// Branch is the integration branch, and Base the user's.
	Branch      string          `json:"branch"`
	Base        string          `json:"base"`
	Gate        string          `json:"gate"`
	Parallel    int             `json:"parallel"`
	Agents      []string        `json:"agents"`
	Reviewers   []string        `json:"reviewers"`
	Permissions sdk.Permissions `json:"permissions,omitempty"`
	MaxLoop     int             `json:"max_loop,omitempty"`
	// Needs are what it waits for a person to mend. Idle is set while nothing can move without one.
	Needs     []string  `json:"needs"`
	Idle      bool      `json:"idle"`
	Stop      task.Stop `json:"stop,omitempty"`
	Until     time.Time `json:"until,omitzero"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// Outages are those of its agents' accounts. WaitingUntil is set while a task is ready and has no agent.
	Outages      []Outage  `json:"outages"`
	WaitingUntil time.Time `json:"waiting_until,omitzero"`
	// TaskTokens and RunTokens are its caps, and Tokens is what it has used.
	TaskTokens int64 `json:"task_tokens,omitempty"`
	RunTokens  int64 `json:"run_tokens,omitempty"`
	Tokens     int64 `json:"tokens,omitempty"`
	// Again is the command that starts a run like it.
	Again string `json:"-"`
}

// Outage is an agent that cannot work, and is tried again at Until.
type Outage struct {
	Agent  string        `json:"agent"`
	Cause  account.Cause `json:"cause"`
	Detail string        `json:"detail"`
	Until  time.Time     `json:"until"`
}

// OfRun returns the view of a backlog's run.
func OfRun(b task.Backlog) Run {
	r, life := b.Run, b.Run.Owner.Life()
	v := Run{
		Stage: r.Stage, Open: r.Open(life), Branch: r.Orders.Into, Base: b.Lines[r.Orders.Into].Base,
		Gate: r.Orders.Gate, Parallel: r.Orders.Parallel,
		Agents: append([]string{}, r.Orders.Agents...), Reviewers: append([]string{}, r.Orders.Reviewers...),
		Permissions: r.Orders.Permissions, MaxLoop: r.Orders.MaxRounds, Needs: []string{},
		Until: r.Orders.Until, StartedAt: r.Began, EndedAt: r.Ended, Outages: []Outage{},
		TaskTokens: r.Orders.TaskTokens, RunTokens: r.Orders.RunTokens, Tokens: r.Tokens.Used,
		Again: b.LastBegun().Orders.Again(),
	}
	if v.Open {
		v.Alive, v.Needs, v.Idle, v.Stop = life != proc.Gone, r.Needs(), r.Idle, r.Stop
		v.WaitingUntil = r.Resumes
		v.Outages = All(r.Outages, func(o task.Outage) Outage { return Outage{o.Agent, o.Cause, o.String(), o.Until} })
	}
	return v
}

// Stranded reports whether the run is open, and its process has gone.
func (r Run) Stranded() bool { return r.Open && !r.Alive }

// Standing says in a line how the run and its agents stand.
func (r Run) Standing() string {
	var agents string
	for _, o := range r.Outages {
		agents += " " + o.Detail + "."
	}
	return r.standing() + agents
}

func (r Run) standing() string {
	pace := "one task at a time"
	if r.Parallel > 1 {
		pace = fmt.Sprintf("with up to %d at once", r.Parallel)
	}
	switch {
	case !r.Open:
		return "No run is open."
	case r.Stranded():
		return fmt.Sprintf("The run into %s has lost its process.", r.Branch)
	case r.Stage == task.Checking:
		return "A run is checking that it can work."
	case r.Stop != "":
		return fmt.Sprintf("The run into %s is stopping.", r.Branch)
	case r.Idle:
		return fmt.Sprintf("The run into %s waits for you.", r.Branch)
	case !r.WaitingUntil.IsZero():
		return fmt.Sprintf("The run into %s waits for an agent until %s.", r.Branch, account.Clock(r.WaitingUntil))
	case r.Until.IsZero():
		return fmt.Sprintf("A run is merging into %s, %s.", r.Branch, pace)
	}
	return fmt.Sprintf("A run is merging into %s, %s, and starts nothing after %s.",
		r.Branch, pace, r.Until.Local().Format("Monday 15:04"))
}

// TakeUpRun is the advice for a run that is stranded.
const TakeUpRun = "Take it up again with: mam recover, or in this workspace alone with: mam task wait"
