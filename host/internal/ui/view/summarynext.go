package view

import (
	"cmp"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// NextStep is something to do next, and the whole commands of which any one does it.
type NextStep struct {
	What     string   `json:"what"`
	Commands []string `json:"commands"`
}

// nextSteps takes as its example the task that matters most, for each thing that there is to decide.
func (s Summary) nextSteps(mam string) []NextStep {
	steps := []NextStep{}
	add := func(what string, commands ...string) {
		steps = append(steps, NextStep{what, All(commands, func(c string) string { return mam + " " + c })})
	}
	if len(s.Counts) == 0 && s.Earlier == 0 {
		add("Add a task", `task add "TITLE"`)
		add("Run a plan", "task run plan.md")
	}
	if len(s.Failed) > 0 {
		id := slices.MinFunc(s.Failed, s.compare).TaskID.String()
		add("Try again", "task retry "+id, "task rework "+id+` "..."`)
	}
	changes := slices.DeleteFunc(slices.Clone(s.Merged), func(t SummaryTask) bool { return t.Commit == "" })
	if len(changes) > 0 && s.Unlanded {
		id := slices.MinFunc(changes, s.compare).TaskID.String()
		add("Read the work", "task diff "+id, "web")
		add("Send it back", "task rework "+id+` "..."`, "task revert "+id)
	}
	if i := slices.IndexFunc(s.Open, func(t SummaryTask) bool { return t.Status == task.Held }); i >= 0 {
		add("Let one start", "task release "+s.Open[i].TaskID.String())
	}
	due := slices.ContainsFunc(s.Open, func(t SummaryTask) bool {
		return t.Status == task.Ready || t.Status.UnderWay()
	})
	switch {
	case s.Run.Stranded():
		add("Take the run up", "task wait", "recover")
	case s.Run.Open:
		add("Follow or end it", "task wait", "task stop")
	case due:
		add("Start the work", strings.TrimPrefix(s.Run.Again, "mam "))
	}
	for _, into := range s.toLand {
		if into == s.Run.Branch {
			add("Land on "+cmp.Or(s.Run.Base, "the base"), "task land", "task land --pr")
		} else {
			add("Land "+into, "task land --into "+text.Quote(into))
		}
	}
	if len(s.Counts) == 0 && s.Earlier > 0 {
		add("See all tasks", "task list --all")
	}
	return steps
}
