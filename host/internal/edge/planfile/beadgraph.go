package planfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/rule/task"
)

// beadGraph turns the edges of beads into the one kind that tasks have. What that cannot express is a hold.
type beadGraph struct {
	byID map[string]*bead
	now  time.Time
	// missing are the blockers that have no record.
	missing []task.Draft
	// steps counts the work done, which one edge between two large epics multiplies.
	steps int
}

// graphOf also returns the beads, in the order of the file.
func graphOf(records []record, now time.Time) (*beadGraph, []*bead, error) {
	g := &beadGraph{byID: make(map[string]*bead, len(records)), now: now}
	var all []*bead
	for _, rec := range records {
		b, err := into[*bead](rec)
		switch {
		case err != nil:
			return nil, nil, err
		case b.RecordType != "" && b.RecordType != "issue":
			continue
		case b.ID == "":
			return nil, nil, rec.place.Errorf("the bead has no `id`")
		case g.byID[b.ID] != nil:
			return nil, nil, rec.place.Errorf("%s is also at %s: write the file anew with `bd export`",
				b.ID, g.byID[b.ID].place)
		}
		b.place, b.listed = rec.place, rec.listed
		b.Status, b.IssueType = strings.ToLower(b.Status), strings.ToLower(b.IssueType)
		g.byID[b.ID], all = b, append(all, b)
	}
	for _, b := range all {
		for _, parent := range g.parents(b) {
			parent.children = append(parent.children, b)
		}
	}
	return g, all, nil
}

func (g *beadGraph) parents(b *bead) []*bead {
	var parents []*bead
	for _, edge := range b.Dependencies {
		if parent := g.byID[edge.target()]; parent != nil && edge.kind() == "parent-child" {
			parents = append(parents, parent)
		}
	}
	return parents
}

// order says what a bead's draft comes after, and whether it is held. A child waits for all that its open ancestors
// wait for, but not for them.
func (g *beadGraph) order(b *bead, d *task.Draft) error {
	if b.Status != "" && b.Status != "open" {
		d.Hold = "its status in beads is " + b.Status
	}
	seen := map[*bead]bool{}
	for line := []*bead{b}; len(line) > 0; line = line[1:] {
		at := line[0]
		if seen[at] || isClosed(at.Status) {
			continue
		}
		seen[at], line = true, append(line, g.parents(at)...)
		switch {
		case at.DeferUntil.After(g.now):
			d.Hold = cmp.Or(d.Hold, fmt.Sprintf("%s is deferred until %s", at.ID, at.DeferUntil.Format(time.DateOnly)))
		case at.Status == "deferred", at.Status == "blocked":
			d.Hold = cmp.Or(d.Hold, fmt.Sprintf("it is part of %s, which is %s", at.ID, at.Status))
		}
		for _, edge := range at.Dependencies {
			if err := g.follow(at, edge, d); err != nil {
				return err
			}
		}
		g.steps += len(at.Dependencies)
		if g.steps > maxEdges {
			return tooTangled(b.place)
		}
	}
	return nil
}

func (g *beadGraph) follow(from *bead, edge dependency, d *task.Draft) error {
	id, kind := edge.target(), edge.kind()
	target := g.byID[id]
	switch {
	case kind == "conditional-blocks":
		d.Hold = cmp.Or(d.Hold, fmt.Sprintf("it is to be done only if %s fails", id))
	case kind != "blocks" && kind != "waits-for": // the other kinds are remarks
	case strings.HasPrefix(id, "external:"):
		d.Hold = cmp.Or(d.Hold, fmt.Sprintf("it waits for %s, in another project", id))
	case target == nil && !from.listed:
		return from.place.Errorf("%s depends on %q, and no bead has that id: export them all, with `bd export`",
			from.ID, id)
	case target == nil:
		missing := task.Draft{Key: beadKey(id), Standing: task.Unlisted, Title: id, Place: from.place}
		if isClosed(edge.Status) {
			missing.Standing = task.Finished
		} else if edge.Status != "" {
			missing.Standing = task.LeftOut
		}
		d.After, g.missing = append(d.After, missing.Key), append(g.missing, missing)
	case kind == "blocks":
		g.await(target, d, map[*bead]bool{})
	case bytes.Contains(edge.Metadata, []byte("any-children")) &&
		slices.ContainsFunc(target.children, func(child *bead) bool { return isClosed(child.Status) }):
	default:
		g.awaitChildren(target, d, map[*bead]bool{})
	}
	return nil
}

// await has a draft come after a bead. An open group stands for its children.
func (g *beadGraph) await(b *bead, d *task.Draft, seen map[*bead]bool) {
	g.steps++
	switch {
	case seen[b]:
	case !b.isGroup() || isClosed(b.Status) || b.children == nil:
		d.After = append(d.After, beadKey(b.ID))
	default:
		seen[b] = true
		g.awaitChildren(b, d, seen)
	}
}

func (g *beadGraph) awaitChildren(parent *bead, d *task.Draft, seen map[*bead]bool) {
	for _, child := range parent.children {
		if beadKey(child.ID) != d.Key {
			g.await(child, d, seen)
		}
	}
}
