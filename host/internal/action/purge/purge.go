// Package purge erases one conversation and nothing else. An adapter names the
// steps; this package holds the fence, makes sure that nobody uses the
// conversation, carries the steps out, and checks what is left.
package purge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// ErrCannotPurge is wrapped by the refusal of an adapter that has no such capability.
var ErrCannotPurge = errors.New("cannot purge")

// Purger acts on conversations for one caller.
type Purger struct {
	Registry *registry.Registry
	Console  *pane.Console
	Plugins  *adapter.Pool
	Config   config.Config
	Environ  []string
	Log      hclog.Logger
}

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

// Plan returns what a purge would do now, or the error that would refuse it. It changes nothing.
func (p *Purger) Plan(ctx context.Context, c Conversation) (Report, error) {
	report, _, err := p.plan(ctx, c, Outlook{})
	return report, err
}

// Outlook is what will have happened by the time that a planned purge begins.
type Outlook struct {
	Stopped []session.ID
	erased  []sdk.ConversationID
}

func (c Conversation) purgeable() error {
	if !c.Adapter.Description.Can(sdk.CanPurge) {
		return fmt.Errorf("the adapter of %s %w: delete conversation %s with the agent's own means", c.Agent,
			ErrCannotPurge, c.ID)
	}
	return nil
}

// plan holds every check that can refuse a purge, so that a dry run and the real one cannot disagree.
func (p *Purger) plan(ctx context.Context, c Conversation, ahead Outlook) (Report, sdk.ConversationRequest, error) {
	var req sdk.ConversationRequest
	if err := c.purgeable(); err != nil {
		return Report{}, req, err
	}
	census, err := p.Console.Census(ctx, c.Adapter, ahead.Stopped)
	if err != nil {
		return Report{}, req, err
	}
	if err := census.Free(ctx, c.ID); err != nil {
		return Report{}, req, err
	}
	req = census.Request(c.ID)
	if len(ahead.Stopped) > 0 {
		req = sdk.ConversationRequest{ID: c.ID, AssumeFree: true}
	}
	report, err := inventory(ctx, c, req)
	if err != nil {
		return Report{}, req, err
	}
	for _, id := range report.Subagents {
		if err := census.Free(ctx, id); err != nil {
			return Report{}, req, fmt.Errorf("%s goes with %s: %w", id, c.ID, err)
		}
	}
	if slices.ContainsFunc(report.Planned, func(item Item) bool { return item.Command != nil }) {
		if _, err := pane.Command(c.Adapter, c.command, p.Config.Agent(c.Agent).Over(p.Environ)); err != nil {
			return Report{}, req, fmt.Errorf("conversation %s takes the agent's own command to erase: %w", c.ID, err)
		}
	}
	report.leaveCopies(c.ID, ahead.erased)
	own, err := p.ownRecords(ctx, c.ID)
	report.Shared = append(report.Shared, own...)
	return report, req, err
}

// Erase purges a conversation. It may be killed at any point and run again.
// If a person has confirmed a plan, it takes nothing that the plan lacks.
func (p *Purger) Erase(ctx context.Context, c Conversation, confirmed *Report) (report Report, err error) {
	self, err := proc.Self()
	if err != nil {
		return Report{}, err
	}
	// The fence goes up before the check, so that no resume can slip in after it.
	key := registry.ConversationFence(c.Adapter.Plugin.Name, c.ID)
	err = p.Registry.Update(ctx, func(tx *registry.Tx) error {
		return tx.Raise(ctx, key, registry.Fence{Owner: self, Purpose: "mam is purging it"})
	})
	if fenced, ok := errors.AsType[*registry.FencedError](err); ok {
		return Report{}, &pane.HeldError{ID: c.ID, Use: sdk.Use{
			InUse: sdk.Yes, Holders: []sdk.Holder{{PID: fenced.Owner.PID, Reason: fenced.Purpose}},
		}}
	}
	if err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, p.Registry.Lower(ctx, key)) }()

	report, req, err := p.plan(ctx, c, Outlook{})
	if err != nil {
		return Report{}, err
	}
	for _, item := range report.Planned {
		if confirmed != nil && !slices.ContainsFunc(confirmed.Planned, item.same) {
			return Report{}, fmt.Errorf("the plan has grown by %s since you saw it, so nothing was erased: "+
				"run the purge again", item.Path)
		}
	}
	if report.blocked() {
		return report, nil
	}
	if err := p.noteErasure(ctx, c, report); err != nil {
		return Report{}, err
	}
	outcomes := p.carryOut(ctx, c, report.Planned)

	// Neither the deleter nor the agent's own command is taken at its word.
	after, err := inventory(context.WithoutCancel(ctx), c, req)
	if err != nil {
		return Report{}, fmt.Errorf("check what is left of %s: %w; run the purge again", c.ID, err)
	}
	report.settle(after, outcomes)
	if len(report.Residue) == 0 {
		if found, err := c.Adapter.Verify(ctx, sdk.VerifyRequest{ID: c.ID}); err != nil || found.Exists {
			return report, errors.Join(fmt.Errorf("%s may still be stored, "+
				"although the adapter names nothing more to remove", c.ID), err)
		}
	}
	return report, nil
}

// settle sorts what was planned into what is gone and what is left.
func (r *Report) settle(after Report, outcomes []error) {
	residue := after.Residue
	for i, item := range r.Planned {
		switch left := slices.ContainsFunc(after.Planned, item.same); {
		case item.Command != nil && left:
			why := cmp.Or(outcomes[i], errors.New("the agent's own delete command left the "+item.What))
			residue = append(residue, Residue{
				item.Path, why.Error() + "; the file holds other conversations too, so do not delete it",
			})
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
