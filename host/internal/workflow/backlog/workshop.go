package backlog

import (
	"context"
	"fmt"
	"os"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/fleet"
	needs "mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/task"
)

// Workshop does the steps that a worker is sent. Its agents, their permissions, its gate and its set-up are all its
// owner's, as they were at its start: a lease brings commits and a prompt, and no command.
type Workshop struct {
	*shop
	req Request
	// answer gives one to a need of this machine's.
	answer func(context.Context, needs.ID, string) error
}

// Workshop returns a worker's. Of the request it uses Say and Usher. The orders' Parallel is the number of slots.
func (b Backlog) Workshop(
	worker string, run task.Run, req Request, answer func(context.Context, needs.ID, string) error,
) *Workshop {
	w := &Workshop{b.open(run), req, answer}
	w.worker = worker
	return w
}

// Open tries the agents as a run would, while a person may be there to answer them.
func (w *Workshop) Open(ctx context.Context) error {
	open, err := w.Registry.OpenSteps(ctx, w.worker)
	if err != nil {
		return err
	}
	for _, m := range open {
		if _, err := os.Stat(m.Step.Clone); err == nil && m.Step.Clone != w.Workspace {
			return fmt.Errorf("%s has open steps, whose work is in checkouts of %s: "+
				"start it there, until they are over", w.worker, m.Step.Clone)
		}
	}
	gate := "No gate is allowed here, so the origin runs its own: --validate names one."
	if w.orders.Gate != "" {
		gate = "The only gate that runs here is: " + w.orders.Gate
	}
	w.req.Say("Steps are done in checkouts of %s, and their work is pushed to %s, below refs/mam/.\n%s",
		w.plan.Home, w.courier.depot(), gate)
	if len(open) > 0 { // their leases are running, and their agents have the checkouts
		return nil
	}
	if err := w.courier.knock(ctx); err != nil { // it may be on an origin that sleeps
		w.req.Say("mam: warning: no step can be done until the git remote answers: %v", err)
	}
	commit, err := w.repo.Resolve(ctx, "HEAD")
	if err != nil {
		commit, err = w.repo.Blank(ctx, "A trial of the agents")
	}
	if err != nil {
		return err
	}
	run := w.asRun()
	return preflight{shop: w.shop, req: w.req, board: new(task.Board)}.checkAgents(ctx, &run, commit)
}

// Close undoes the set-ups, unless agents are still at work.
func (w *Workshop) Close(ctx context.Context) {
	switch open, err := w.Registry.OpenSteps(ctx, w.worker); {
	case len(open) > 0:
		w.req.Say("Agents go on with what is open (%s). To hand that in, start the worker again while the leases last.",
			text.Count(len(open), "step"))
	case err == nil:
		w.tearDown(ctx)
	}
}

// Offer returns what the worker can do now.
func (w *Workshop) Offer(ctx context.Context) (fleet.Offer, error) {
	offer := fleet.Offer{Slots: w.orders.Parallel, Permissions: w.orders.Permissions, Gate: w.orders.Gate}
	if offer.Gate != "" {
		offer.Checks = w.asRun().Checks()
	}
	a, err := w.readAccounts(ctx)
	for _, agent := range w.orders.Agents {
		one := fleet.Agent{Name: agent, Make: w.makeOf(agent)}
		if !a.Up(agent) {
			one.Outage = a.Of[agent].Outage
		}
		offer.Agents = append(offer.Agents, one)
	}
	return offer, err
}
