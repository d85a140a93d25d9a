package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// Summary is what has become of a backlog, in the order in which a person deals with it.
type Summary struct {
	// Since leaves out the tasks that were merged, reverted or cancelled before it. Earlier counts those.
	Since   time.Time `json:"since,omitzero"`
	Earlier int       `json:"earlier"`
	Run     Run       `json:"run"`
	// Unlanded is set while an integration branch has work that its base lacks.
	Unlanded bool   `json:"unlanded"`
	Counts   Counts `json:"counts"`
	Total    Total  `json:"total"`
	// Needs are without the failures, and hold the paused tasks. Open has the others that are still to be done.
	Needs   []SummaryNeed `json:"needs"`
	Failed  []SummaryTask `json:"failed"`
	Merged  []SummaryTask `json:"merged"`
	Dropped []SummaryTask `json:"dropped"`
	Open    []SummaryTask `json:"open"`
	Next    []NextStep    `json:"next"`
	// SameMake is set if that flag is on all that has merged, and so sets none of it apart.
	SameMake bool `json:"all_same_make"`
	// LeftOut is what [Summary.Most] has taken out.
	LeftOut LeftOut `json:"left_out,omitzero"`
	// overdue is set if the run has ended at its --until with work left.
	overdue bool
	// toLand are the branches with unlanded work.
	toLand []string
}

// SummaryNeed is a need, with the task that it is about, if any.
type SummaryNeed struct {
	Need
	About SummaryTask `json:"task,omitzero"`
}

// Cost is the time for which tasks have had agents, and the tokens that those have used.
type Cost struct {
	TookSec float64 `json:"took_sec"`
	Tokens  int64   `json:"tokens"`
}

// Total is the cost of all of a summary's tasks, and the lines that they have merged.
type Total struct {
	Cost
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// SummaryTask is a task with what all its attempts have taken. Its creators and reviewers are those of all, too.
type SummaryTask struct {
	Task
	Cost
	Attempts int `json:"attempts"`
	Rounds   int `json:"rounds"`
	// GatedOn are the workers that have run its gate.
	GatedOn []string `json:"gated_on,omitempty"`
	// Reworking is set while changes that a person has asked for are not merged.
	Reworking bool `json:"reworking,omitempty"`
	// Gone is set if git finds its work neither on the integration branch nor on the base.
	Gone bool `json:"gone,omitempty"`
	// HoldsBack are the tasks that cannot start because of this one, however indirectly.
	HoldsBack []task.ID `json:"holds_back,omitempty"`
}

// ReadSummary sums a workspace's backlog up from a moment on, or by default the last run and all unlanded work.
// mam begins a command that acts on the workspace.
func ReadSummary(ctx context.Context, r *registry.Registry, workspace, mam string, since time.Time) (Summary, error) {
	stored, storedErr := r.Backlog(ctx, workspace)
	board, boardErr := r.Board(ctx, workspace)
	needs, needsErr := NeedsOf(ctx, r, workspace, func(string) string { return mam })
	if err := cmp.Or(storedErr, boardErr, needsErr); err != nil {
		return Summary{}, err
	}
	return Summarize(board, stored, needs, mam, since), nil
}

// Summarize is [ReadSummary] for what has been read.
func Summarize(board *task.Board, stored task.Backlog, needs []Need, mam string, since time.Time) Summary {
	if since.IsZero() {
		since = unseen(board, stored)
	}
	s := summarize(board, stored, func(t task.Task) bool { return !settled(t) || !t.Ended().Before(since) })
	s.Since, s.Earlier = since, board.Len()-s.Entries()
	for _, n := range needs {
		if n.Kind != need.Failed {
			s.Needs = append(s.Needs, SummaryNeed{n, s.takeOpen(n.Task)})
		}
	}
	s.Next = s.nextSteps(mam)
	return s
}

// takeOpen returns an open task, if there is one, and takes it off that list if it is paused.
func (s *Summary) takeOpen(id task.ID) (t SummaryTask) {
	i := slices.IndexFunc(s.Open, func(t SummaryTask) bool { return t.TaskID == id })
	if i >= 0 {
		t = s.Open[i]
	}
	if t.Status == task.Paused {
		s.Open = slices.Delete(s.Open, i, i+1)
	}
	return t
}

// SummaryOfTasks sums up some tasks alone, with no needs and no next commands.
func SummaryOfTasks(board *task.Board, stored task.Backlog, ids []task.ID) Summary {
	return summarize(board, stored, func(t task.Task) bool { return slices.Contains(ids, t.ID) })
}

func settled(t task.Task) bool {
	return t.Status == task.Merged || t.Status == task.Reverted || t.Status == task.Cancelled
}

// unseen is the beginning of the last run, or else of the oldest work that is not landed, so that a short run in the
// morning does not hide the night.
func unseen(board *task.Board, stored task.Backlog) time.Time {
	since := stored.LastBegun().Began
	for t := range board.All() {
		if settled(t) && t.Unlanded() && t.Began.Before(since) {
			since = t.Began
		}
	}
	return since
}

func summarize(board *task.Board, stored task.Backlog, wanted func(task.Task) bool) Summary {
	run, now, dependents := stored.Run, time.Now(), Dependents(board)
	// A reviewer names a file by its path in a checkout that the reader has never seen.
	relative := func(remark string) string { return withoutCheckouts(remark, stored.LastBegun().Plan.Shelf) }
	s := Summary{
		Run: OfRun(stored), Counts: Counts{}, Needs: []SummaryNeed{},
		Failed: []SummaryTask{}, Merged: []SummaryTask{}, Dropped: []SummaryTask{}, Open: []SummaryTask{},
		Next:    []NextStep{},
		overdue: run.Stage == task.Ended && run.Stop == "" && run.Closing(run.Ended) && board.Outcome() == task.Open,
	}
	s.toLand = board.ToLand(stored.LastBegun())
	s.Unlanded = len(s.toLand) > 0
	for t := range board.All() {
		if !wanted(t) {
			continue
		}
		t.Remarks = All(t.Remarks, relative)
		v := summaryTask(board, t, now)
		if t.Status.Lost() || t.Status == task.Paused || t.Status == task.Held {
			v.HoldsBack = heldBack(board, dependents, t.ID)
		}
		list := &s.Open
		switch {
		case t.Status == task.Failed:
			list = &s.Failed
		case t.Status == task.Merged:
			list = &s.Merged
		case t.Status.Lost():
			list = &s.Dropped
		}
		*list = append(*list, v)
		s.Counts[t.Status]++
		s.Total = Total{
			Cost{s.Total.TookSec + v.TookSec, s.Total.Tokens + v.Tokens},
			s.Total.Added + v.Size.Added, s.Total.Removed + v.Size.Removed,
		}
	}
	s.SameMake = len(s.Merged) > 1 && !slices.ContainsFunc(s.Merged, func(t SummaryTask) bool { return !t.SameMake })
	return s
}

func withoutCheckouts(words, shelf string) string {
	before, after, found := strings.Cut(words, shelf+"/")
	if shelf == "" || !found {
		return words
	}
	after = strings.TrimLeft(after, "abcdefghijklmnopqrstuvwxyz0123456789-")
	return before + withoutCheckouts(strings.TrimPrefix(after, "/"), shelf)
}

func summaryTask(board *task.Board, t task.Task, now time.Time) SummaryTask {
	e := t.Effort(now)
	v := SummaryTask{
		Task: OfTask(board, t), Cost: CostOf(e), Attempts: e.Attempts, Rounds: e.Rounds, Reworking: t.Reworking(),
		Gone: t.Gone() && t.Status == task.Merged, GatedOn: e.Gates,
	}
	v.Creators, v.Reviewers = e.Creators, append([]string{}, e.Reviewers...)
	if t.Status.Lost() { // what the board adds to the reason is among the next commands
		v.Detail = t.Detail
	}
	return v
}

func heldBack(board *task.Board, dependents map[task.ID][]task.ID, id task.ID) (held []task.ID) {
	seen := map[task.ID]bool{}
	for queue := slices.Clone(dependents[id]); len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		if t, _ := board.Get(queue[0]); t.Status == task.Waiting || t.Status == task.Held {
			held, queue = append(held, t.ID), append(queue, dependents[t.ID]...)
		}
	}
	slices.Sort(held)
	return held
}

// CostOf returns the view of an effort's time and tokens.
func CostOf(e task.Effort) Cost { return Cost{e.Took.Round(time.Millisecond).Seconds(), e.Tokens} }

// Took words the time to the second or, from ten minutes on, to the minute. It is empty for none.
func (c Cost) Took() string {
	took := time.Duration(c.TookSec * float64(time.Second))
	switch {
	case took == 0:
		return ""
	case took < 10*time.Minute:
		return max(time.Second, took.Round(time.Second)).String()
	}
	return strings.TrimSuffix(took.Round(time.Minute).String(), "0s")
}

// Used words the tokens. It is empty for none.
func (c Cost) Used() string { return session.Tokens{Input: c.Tokens}.String() }

// Lines words the size of a merged task.
func (t SummaryTask) Lines() string {
	switch {
	case t.Commit == "":
		return "no change"
	case t.Size.Files == 0: // it was not measured
		return "-"
	case t.Size.Added+t.Size.Removed == 0:
		return text.Count(t.Size.Files, "file")
	}
	return fmt.Sprintf("+%d -%d", t.Size.Added, t.Size.Removed)
}

// Agents names who wrote the work, and after a slash who reviewed it.
func (t SummaryTask) Agents() string {
	return strings.TrimSuffix(strings.Join(t.Creators, "+")+"/"+strings.Join(t.Reviewers, "+"), "/")
}

// Gates says where its gate has run before a review.
func (t SummaryTask) Gates() string { return cmp.Or(strings.Join(t.GatedOn, "+"), "origin") }

// AnyGatedAfar reports whether a worker has run the gate of anything that has merged, so that it is worth saying where.
func (s Summary) AnyGatedAfar() bool {
	return slices.ContainsFunc(s.Merged, func(t SummaryTask) bool { return len(t.GatedOn) > 0 })
}

// Standing says how a task stands, where its heading does not say it all.
func (s Summary) Standing(t SummaryTask) string {
	var words []string
	add := func(holds bool, word string) {
		if holds {
			words = append(words, word)
		}
	}
	add(t.Landed && t.Status == task.Merged && s.Unlanded, "landed")
	add(t.Gone, "no longer on its branch, and not found on "+s.Run.Base)
	add(t.Reworking && t.Status != task.Failed, "sent back by you")
	add(t.Reworks == 1 && t.Status == task.Merged && t.Detail == "", "reworked")
	add(t.Reworks > 1 && t.Status == task.Merged, fmt.Sprintf("sent back %d times", t.Reworks))
	add(t.Detail != "" && (t.Status != task.Merged || t.Commit != ""), strings.TrimSuffix(t.Detail, "."))
	return strings.Join(words, "; ")
}

// Holds names the first of the tasks that this one holds back, if there are any.
func (t SummaryTask) Holds() string {
	const most = 5
	switch n := len(t.HoldsBack); {
	case n == 0:
		return ""
	case n > most:
		return fmt.Sprintf("holds back %s and %d more", task.Join(t.HoldsBack[:most-1], ", "), n-most+1)
	}
	return "holds back " + task.Join(t.HoldsBack, ", ")
}

// Flags returns those of a task's that set it apart from the others.
func (s Summary) Flags(t SummaryTask) []Flag {
	return slices.DeleteFunc(slices.Clone(t.Flags), s.shares)
}

func (s Summary) shares(f Flag) bool { return f.Kind == SameMake && s.SameMake }

// AllSameMake is what is said once, in place of that flag on every task.
const AllSameMake = "same-make review of each: no agent of another make has read this work"

// String words the total as a sentence, or is empty.
func (t Total) String() string {
	var words []string
	if t.Added+t.Removed > 0 {
		words = append(words, fmt.Sprintf("+%d -%d lines", t.Added, t.Removed))
	}
	if t.TookSec > 0 {
		words = append(words, t.Took()+" of work")
	}
	if t.Tokens > 0 {
		words = append(words, t.Used()+" tokens")
	}
	if len(words) == 0 {
		return ""
	}
	return "In all " + strings.Join(words, ", ") + "."
}

// MergedInto is the heading of what has merged.
func (s Summary) MergedInto() string {
	if s.Run.Branch == "" || slices.ContainsFunc(s.toLand, func(into string) bool { return into != s.Run.Branch }) {
		return "Merged"
	}
	return "Merged into " + s.Run.Branch
}

// Headline counts the tasks of the summary's period.
func (s Summary) Headline() string {
	since := s.Since.Local().Format("Mon 2 Jan 15:04")
	switch {
	case len(s.Counts) == 0 && s.Earlier == 0:
		return "No tasks here yet."
	case len(s.Counts) == 0:
		return fmt.Sprintf("Nothing since %s. Before that, %s ended.", since, text.Count(s.Earlier, "task"))
	case s.Since.IsZero():
		return s.Counts.String() + "."
	}
	return fmt.Sprintf("Since %s: %s.", since, s.Counts)
}

// State gives the total, and says how the run stands if that is news.
func (s Summary) State() string {
	var run string
	switch {
	case s.Run.Open:
		run = s.Run.Standing()
	case s.overdue:
		run = "The run reached its --until."
	case s.Run.Stage == "" && len(s.Counts) > 0:
		run = "There has been no run yet."
	case s.Run.Stage == task.Ended && !s.Unlanded && len(s.Merged) > 0:
		run = fmt.Sprintf("Nothing is left to land on %s.", s.Run.Base)
	}
	return strings.TrimSpace(s.Total.String() + " " + run)
}
