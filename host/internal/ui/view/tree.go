package view

import (
	"strings"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// Row is a job in a listing for a person.
type Row struct {
	job.Job
	// Branch draws the job's place in a tree.
	Branch string
}

// IsHeading reports whether the row stands for an owner, such as a loop, and holds only that.
func (r Row) IsHeading() bool { return r.Status == "" }

// Heading names what a heading stands for: a loop by its id, and a task with its title.
func (r Row) Heading() string {
	return r.Branch + strings.TrimSuffix(string(r.ID)+": "+text.Line(r.Title, 60), ": ")
}

// Flat keeps jobs in their order.
func Flat(jobs []job.Job) []Row {
	return All(jobs, func(j job.Job) Row { return Row{Job: j} })
}

// Tree orders jobs depth first. One whose parent is not listed is a root. The jobs of the loops in ofTasks stand below
// their tasks.
func Tree(jobs []job.Job, ofTasks map[loop.ID]loop.Loop) []Row {
	listed := map[job.ID]bool{}
	children := map[job.ID][]job.Job{}
	for _, j := range jobs {
		parent := j.Parent
		listed[j.ID] = true
		if !listed[parent] {
			parent = ""
		}
		owner, title := j.Owner, ""
		if l, ok := ofTasks[loop.Of(owner)]; ok {
			owner, title = TaskOf(l).Owner(), l.Title
		}
		if heading := job.ID(owner.ID); heading != "" {
			// An owner stands in the tree as a heading over its steps.
			above := job.Job{ID: heading, Workspace: j.Workspace, Owner: owner, Title: title}
			if len(children[place(above)]) == 0 {
				children[parent] = append(children[parent], above)
			}
			parent = place(above)
		}
		children[parent] = append(children[parent], j)
	}
	var rows []Row
	var walk func(parent job.ID, indent string)
	walk = func(parent job.ID, indent string) {
		for i, j := range children[parent] {
			branch, below := "├─", "│ "
			if parent == "" {
				branch, below = "", ""
			} else if i == len(children[parent])-1 {
				branch, below = "└─", "  "
			}
			rows = append(rows, Row{j, indent + branch})
			walk(place(j), indent+below)
		}
	}
	walk("", "")
	return rows
}

// place is what a row is known by in a tree. A task's id is its own only within a workspace.
func place(j job.Job) job.ID {
	if j.Owner.Kind == job.OfTask {
		return j.ID + " " + job.ID(j.Workspace)
	}
	return j.ID
}
