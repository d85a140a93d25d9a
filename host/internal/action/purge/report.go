package purge

import (
	"cmp"
	"errors"
	"slices"

	"mam.local/mam/sdk"
)

// Item is something of a conversation's that can be removed.
type Item struct {
	// Path is absolute, with any secret in it masked.
	Path  string `json:"path"`
	What  string `json:"what"`
	Bytes int64  `json:"bytes"`
	// Command is the agent's own delete command, where that does the removing.
	Command []string `json:"command,omitempty"`
	// Target is set for a link. What it points to stays.
	Target string `json:"link_target,omitempty"`
	step   sdk.Step
}

// Residue is something of a conversation's that stays.
type Residue struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Report is what a purge would do, or did.
type Report struct {
	Conversations []sdk.ConversationID
	Subagents     []sdk.ConversationID
	Planned       []Item
	Removed       []Item
	Residue       []Residue
	// Shared may hold traces, and serve other conversations too. They are no failure.
	Shared []string
	copies []sdk.Copy
}

// settle sorts what was planned into what is gone and what is left.
func (r *Report) settle(after Report, outcomes []error) {
	residue := after.Residue
	for i, item := range r.Planned {
		switch left := slices.ContainsFunc(after.Planned, item.same); {
		case item.Command != nil && left:
			why := cmp.Or(outcomes[i], errors.New("the agent's own delete command left the "+item.What))
			const shared = "; the file holds other conversations too, so do not delete it"
			residue = append(residue, Residue{item.Path, why.Error() + shared})
		case item.Command == nil && outcomes[i] != nil:
			residue = append(residue, Residue{item.Path, outcomes[i].Error()})
		case left:
			residue = append(residue, Residue{item.Path, "it was removed, and is there again"})
		default:
			r.Removed = append(r.Removed, item)
		}
	}
	for _, item := range after.Planned {
		if !slices.ContainsFunc(r.Planned, item.same) {
			residue = append(residue, Residue{item.Path, "it appeared during the purge"})
		}
	}
	for _, left := range residue {
		if !slices.ContainsFunc(r.Residue, func(known Residue) bool { return known == left }) {
			r.Residue = append(r.Residue, left)
		}
	}
	r.Shared = union(r.Shared, after.Shared)
}

func (a Item) same(b Item) bool {
	return a.step.Root == b.step.Root && a.step.Path == b.step.Path && slices.Equal(a.step.Command, b.step.Command)
}

func (r *Report) add(other Report) {
	r.Conversations = append(r.Conversations, other.Conversations...)
	r.Subagents = append(r.Subagents, other.Subagents...)
	r.Planned = append(r.Planned, other.Planned...)
	r.Removed = append(r.Removed, other.Removed...)
	r.Residue = append(r.Residue, other.Residue...)
	r.Shared = union(r.Shared, other.Shared)
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
