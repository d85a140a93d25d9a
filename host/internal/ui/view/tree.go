package view

import "mam.local/mam/host/internal/rule/job"

// Row is a job in a listing for a person.
type Row struct {
	job.Job
	// Branch draws the job's place in a tree.
	Branch string
}

// IsHeading reports whether the row stands for an owner, such as a loop, and holds only that.
func (r Row) IsHeading() bool { return r.Status == "" }

// Flat keeps jobs in their order.
func Flat(jobs []job.Job) []Row {
	return All(jobs, func(j job.Job) Row { return Row{Job: j} })
}

// Tree orders jobs depth first. One whose parent is not listed is a root.
func Tree(jobs []job.Job) []Row {
	listed := map[job.ID]bool{}
	children := map[job.ID][]job.Job{}
	for _, j := range jobs {
		parent := j.Parent
		listed[j.ID] = true
		if !listed[parent] {
			parent = ""
		}
		if heading := job.ID(j.Owner.ID); heading != "" {
			// An owner stands in the tree as a heading over its steps.
			if len(children[heading]) == 0 {
				children[parent] = append(children[parent], job.Job{ID: heading, Owner: j.Owner})
			}
			parent = heading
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
			walk(j.ID, indent+below)
		}
	}
	walk("", "")
	return rows
}
