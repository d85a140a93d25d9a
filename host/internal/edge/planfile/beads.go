package planfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// bead is an issue of beads.
type bead struct {
	ID, Title, Description, Design, Notes, Status string

	Acceptance   string `json:"acceptance_criteria"`
	IssueType    string `json:"issue_type"`
	RecordType   string `json:"_type"`
	Priority     *task.Priority
	Labels       []string
	DeferUntil   time.Time `json:"defer_until"`
	Dependencies []dependency

	Pinned, Ephemeral bool
	IsTemplate        bool `json:"is_template"`

	place    task.Place
	listed   bool
	children []*bead
}

// dependency is an edge or, from `bd show`, the bead at its other end.
type dependency struct {
	Target string `json:"depends_on_id"`
	Type   string
	// Metadata is JSON, or a string of it.
	Metadata json.RawMessage

	ID, Status     string
	DependencyType string `json:"dependency_type"`
}

func (d dependency) target() string { return cmp.Or(d.Target, d.ID) }
func (d dependency) kind() string   { return strings.ToLower(cmp.Or(d.Type, d.DependencyType, "blocks")) }

func beadKey(id string) task.Key { return task.Key("beads:" + id) }

func isClosed(status string) bool {
	return strings.EqualFold(status, "closed") || strings.EqualFold(status, "tombstone")
}

// isGroup reports whether the bead's work is that of its children.
func (b *bead) isGroup() bool {
	return slices.Contains([]string{"epic", "milestone", "molecule"}, b.IssueType)
}

// isWork leaves out what is for people, or is beads' own plumbing. A type of the user's own is work.
func (b *bead) isWork() bool {
	others := []string{"decision", "gate", "message", "event", "agent", "role", "rig", "convoy", "merge-request"}
	return !b.isGroup() && !slices.Contains(others, b.IssueType) &&
		!b.Pinned && b.Status != "pinned" && !b.Ephemeral && !b.IsTemplate
}

func (b *bead) spec() task.Spec {
	goal := b.Description
	if !isBlank(b.Design) {
		goal = paragraphs(goal, "Design:", b.Design)
	}
	if !isBlank(b.Notes) {
		goal = paragraphs(goal, "Notes:", b.Notes)
	}
	return task.Spec{Goal: goal, Acceptance: b.Acceptance}
}

func (r Reader) beads(f file, records []record) (task.Batch, error) {
	batch := task.Batch{Format: Beads, Source: f.source}
	g, all, err := graphOf(records, r.Now)
	if err != nil {
		return batch, err
	}
	if len(all) == 0 {
		return batch, f.at(1).Errorf("there are no tasks: no record is an issue")
	}
	var notWork []string
	batch.Drafts = make([]task.Draft, 0, len(all))
	for _, b := range all {
		d := task.Draft{Key: beadKey(b.ID), Standing: r.choose(b.Labels), Title: b.Title, Place: b.place}
		switch {
		case isClosed(b.Status):
			d.Standing = task.Finished
		case !b.isWork():
			d.Standing, notWork = task.LeftOut, append(notWork, b.ID)
		case d.Standing == task.Wanted:
			d.Spec, d.Priority = b.spec(), *cmp.Or(b.Priority, new(task.DefaultPriority))
			if err := g.order(b, &d); err != nil {
				return batch, err
			}
		}
		batch.Drafts = append(batch.Drafts, d)
	}
	listed := len(batch.Drafts)
	batch.Drafts = withMissing(batch.Drafts, g.missing)
	var unlisted []string
	for _, d := range batch.Drafts[listed:] {
		if d.Standing == task.Unlisted {
			unlisted = append(unlisted, d.Title)
		}
	}
	if notWork != nil {
		batch.Notes = append(batch.Notes,
			"Epics, and other beads that are no coding work, are left out: "+text.Some(notWork)+".")
	}
	if unlisted != nil {
		batch.Notes = append(batch.Notes, fmt.Sprintf("Blockers that the list lacks count as closed, unless they are "+
			"tasks already: %s. `bd export` lacks none.", text.Some(unlisted)))
	}
	return batch, nil
}
