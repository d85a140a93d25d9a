package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// Period is from one moment to a later one.
type Period struct{ From, To time.Time }

// Length returns how long the period lasts.
func (p Period) Length() time.Duration { return p.To.Sub(p.From) }

// Meets reports whether two periods share a moment.
func (p Period) Meets(other Period) bool { return !p.To.Before(other.From) && !other.To.Before(p.From) }

// Night is what went on in each checkout during one run.
type Night struct {
	Period
	Lanes []Lane
}

// Lane is a checkout, a worker's slot, or the run as a whole.
type Lane struct {
	// Checkout is empty for the run.
	Checkout string
	Spells   []Spell
	Moments  []Moment
}

// Doing is what a checkout is used for during a spell.
type Doing string

// The uses.
const (
	Creating  Doing = "work"
	Reviewing Doing = "review"
	Gating    Doing = "gate"
	// Limited is a spell in which an agent is at its limit.
	Limited Doing = "limit"
)

// Spell is one step of a task, or one verdict of the gate.
type Spell struct {
	Period
	Task  task.ID
	Doing Doing
	// Label is a word or two, and What says more.
	Label, What string
	// Against is set if it ended against the work, and Open if it has not ended.
	Against, Open bool
}

// Moment is a limit, a crash, a merge or the like.
type Moment struct {
	At   time.Time
	Task task.ID
	Kind task.MarkKind
	What string
}

// Runs returns the period of each run that some marks tell of, oldest first. One that has not ended lasts until now.
func Runs(marks []task.Marked, now time.Time) (runs []Period) {
	ended := true
	for _, m := range marks {
		switch last := len(runs) - 1; {
		case m.Mark.Kind == task.MarkBegan:
			runs, ended = append(runs, Period{m.Mark.Since, m.Timestamp}), false
		case !ended:
			runs[last].To, ended = m.Timestamp, m.Mark.Kind == task.MarkEnded
		}
	}
	if !ended {
		runs[len(runs)-1].To = now
	}
	return runs
}

// NightOf reads the steps during one of the [Runs] or a part of one, and puts them in lanes with the marks.
func NightOf(
	ctx context.Context, r *registry.Registry, workspace string, marks []task.Marked, run Period,
) (Night, error) {
	jobs, err := r.JobsSince(ctx, workspace, run.From)
	if err != nil {
		return Night{}, err
	}
	jobs = slices.DeleteFunc(jobs, func(j job.Job) bool {
		return !j.OfTask || j.Owner.IsZero() || j.Created.After(run.To)
	})
	loops, err := r.TaskLoopsOf(ctx, jobs)
	night := Night{Period: run}
	for _, j := range jobs {
		night.add(task.PlaceOf(j), spellOf(j, loops[loop.Of(j.Owner)], time.Now()))
	}
	for _, m := range marks {
		night.place(m)
	}
	slices.SortStableFunc(night.Lanes, Lane.compare)
	return night, err
}

func spellOf(j job.Job, l loop.Loop, now time.Time) Spell {
	var step loop.Step
	if i := slices.IndexFunc(l.Steps, func(s loop.Step) bool { return s.Job == j.ID }); i >= 0 {
		step = l.Steps[i]
	}
	s := Spell{Period: Period{j.Created, cmp.Or(j.Ended, now)}, Task: TaskOf(l), Doing: Creating, Open: j.Open()}
	// A step that was called off is no longer in its loop, and the job's title begins with its kind.
	kind, _, _ := strings.Cut(j.Title, " ")
	if loop.Kind(kind).Judges() {
		s.Doing = Reviewing
	}
	s.Label = s.Task.String() + " " + j.Agent
	s.What, s.Against = kind+" by "+j.Agent, step.Reading.Verdict == loop.NotPass
	switch {
	case j.Remote.Lease.Errand == job.Gate:
		s.Doing, s.Label, s.What, s.Against = Gating, s.Task.String(), "the gate on "+j.Agent, j.Status == job.Error
	case s.Against:
		s.What += ", which did not pass it"
	case !j.Open() && j.Status != job.Completed:
		s.What += fmt.Sprintf(" (%s)", Ending(j))
	}
	return s
}

func (n *Night) place(m task.Marked) {
	id, _ := task.ParseID(m.Owner.ID) // the run has none
	switch kind := m.Mark.Kind; kind {
	case task.MarkBegan, task.MarkEnded:
	case task.MarkGreen, task.MarkRed:
		gate := Spell{Period: Period{m.Mark.Since, m.Timestamp}, Task: id, Doing: Gating, Label: "base", What: m.Detail}
		if id != 0 {
			gate.Label = id.String()
		}
		gate.Against = kind == task.MarkRed
		n.add(m.Mark.Checkout, gate)
	default:
		if n.Meets(Period{m.Timestamp, m.Timestamp}) {
			lane := n.lane(m.Mark.Checkout)
			lane.Moments = append(lane.Moments, Moment{At: m.Timestamp, Task: id, Kind: kind, What: m.Detail})
		}
	}
	if m.Mark.Until.After(m.Timestamp) {
		limit := Period{m.Timestamp, m.Mark.Until}
		n.add("", Spell{Period: limit, Doing: Limited, Label: m.Mark.Agent + " is at its limit", What: m.Detail})
	}
}

// add passes over a spell that is not of this night.
func (n *Night) add(checkout string, s Spell) {
	if !s.Meets(n.Period) {
		return
	}
	lane := n.lane(checkout)
	// Each task that runs into an account's limit tells of it.
	told := func(other Spell) bool { return other.Label == s.Label && other.Meets(s.Period) }
	if s.Doing != Limited || !slices.ContainsFunc(lane.Spells, told) {
		lane.Spells = append(lane.Spells, s)
	}
}

func (n *Night) lane(checkout string) *Lane {
	i := slices.IndexFunc(n.Lanes, func(l Lane) bool { return l.Checkout == checkout })
	if i < 0 {
		i, n.Lanes = len(n.Lanes), append(n.Lanes, Lane{Checkout: checkout})
	}
	return &n.Lanes[i]
}

// Use returns the word that begins the checkout's name.
func (l Lane) Use() Doing {
	if task.IsWorker(l.Checkout) {
		return ""
	}
	use, _, _ := strings.Cut(l.Checkout, "-")
	return Doing(use)
}

// compare puts the run first, then the merge queue and the workers' slots, and then each seat's checkouts in the order
// that work takes.
func (l Lane) compare(other Lane) int {
	seat := func(l Lane) int {
		number, _ := strconv.Atoi(strings.TrimPrefix(l.Checkout, string(l.Use())+"-")) // not all belong to a seat
		return number
	}
	order := []Doing{Creating, Gating, Reviewing}
	return cmp.Or(seat(l)-seat(other), slices.Index(order, l.Use())-slices.Index(order, other.Use()),
		strings.Compare(l.Checkout, other.Checkout))
}
