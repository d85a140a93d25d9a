// Package purge erases one conversation and nothing else. An adapter names the
// steps; this package holds the fence, makes sure that nobody uses the
// conversation, carries the steps out, and checks what is left.
package purge

import (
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
		const refusal = "the adapter of %s %w: delete conversation %s with the agent's own means"
		return fmt.Errorf(refusal, c.Agent, ErrCannotPurge, c.ID)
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
	if err := p.forgetSignals(ctx, append([]sdk.ConversationID{c.ID}, report.Subagents...)); err != nil {
		return Report{}, fmt.Errorf("erase what the hooks of %s have sent: %w; run the purge again", c.ID, err)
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
			doubt := fmt.Errorf("%s may still be stored, although the adapter names nothing more to remove", c.ID)
			return report, errors.Join(doubt, err)
		}
	}
	return report, nil
}
