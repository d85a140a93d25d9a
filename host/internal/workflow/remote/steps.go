package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
)

// Steps is what a worker needs of a backlog.Workshop.
type Steps interface {
	// Open checks that steps can be done, before any is taken. Close follows the last.
	Open(ctx context.Context) error
	Close(ctx context.Context)
	Offer(ctx context.Context) (fleet.Offer, error)
	// Do takes a step on from where its mirror has it, until it is done or ctx ends. wanted ends when it is recalled.
	Do(ctx, wanted context.Context, m registry.Mirror) error
}

type stepKey struct {
	origin string
	id     job.ID
}

func keyOf(m registry.Mirror) stepKey { return stepKey{m.Origin, m.ID} }

// hand is a step that is not done, or whose ending has yet to be sent.
type hand struct {
	// sent is its last event that has been published.
	sent int
	// recall is set once a goroutine has been given the step, and busy until that has returned.
	recall context.CancelFunc
	busy   atomic.Bool
}

// openSteps readies what does them. Without that, it refuses to strand the agents that an earlier run has started.
func (w *Worker) openSteps(ctx context.Context) error {
	if w.Steps != nil {
		return w.Steps.Open(ctx)
	}
	open, err := w.Registry.OpenSteps(ctx, w.Name)
	if len(open) > 0 {
		return fmt.Errorf("%s has open steps: start it with --agent, as before, until they are over", w.Name)
	}
	return err
}

// acceptStep returns a dispatch as the worker keeps it. One that is refused is done at once.
func (w *Worker) acceptStep(m message) fleet.Step {
	req, now := w.request("", m), time.Now().UTC()
	step := fleet.Step{Lease: m.Data.Lease, Taken: now, Prompt: m.Data.Prompt, Terms: req.Terms}
	refusal := cmp.Or(step.Lease.Check(), job.CheckPrompt(req.Prompt))
	if w.Steps == nil {
		refusal = errors.New(fleet.TextOnly)
	}
	if refusal != nil {
		step.Outcome.Mishap = fleet.Unable(refusal.Error(), now)
		step.Finish()
		w.Say("Step %s from %s is refused: %v", m.JobID, m.Data.Origin, refusal)
	}
	return step
}

// catchUpOnStep answers an order about a step.
func (w *Worker) catchUpOnStep(ctx context.Context, m registry.Mirror, asked delivery) error {
	if j, err := w.Registry.Job(ctx, m.Job); err == nil {
		w.Jobs.Republish(ctx, j)
	}
	if h := w.hands[keyOf(m)]; h == nil && !m.Step.Done && !m.Step.Taken.IsZero() {
		w.hands[keyOf(m)] = &hand{}
	}
	return w.answer(ctx, m, asked)
}

// eventsOfStep returns those after a seq. own are its job's, if it has one. The first is the worker's word that it has
// the step, which is also the first of any job. The ending is held back until the step is done.
func eventsOfStep(m registry.Mirror, own []job.Event, after int) (events []job.Event) {
	step, host := m.Step, job.Data{Source: job.ByHost}
	if step.Taken.IsZero() {
		return nil
	}
	if m.Job == "" {
		own = []job.Event{{Seq: 1, Kind: job.Registered, Data: host}}
		if !step.Lease.Errand.NeedsAgent() && step.Slot > 0 {
			own = append(own, job.Event{Seq: 2, Kind: job.Typed, Data: host})
		}
		own = append(own, job.Event{Seq: len(own) + 1, Kind: job.Done, Detail: "done"})
		if last := &own[len(own)-1]; step.Recalled {
			last.Kind, last.Detail = job.CalledOff, "called off"
		} else if why := cmp.Or(step.Outcome.Mishap.What, step.Outcome.Verdict.Failure); why != "" {
			last.Kind, last.Detail = job.Failed, why
		}
	}
	for _, e := range own {
		ends := e.Kind.Ends() && !e.Data.Refused
		if e.Seq > after && (step.Done || !ends) {
			events = append(events, e)
		}
		if ends {
			break
		}
	}
	return events
}

// followSteps gives out the slots, keeps a goroutine on each step that has one, and publishes what is new.
func (w *Worker) followSteps(ctx context.Context) error {
	open, err := w.Registry.OpenSteps(ctx, w.Name)
	if err != nil {
		return err
	}
	offer, err := w.offer(ctx)
	if err != nil {
		return err
	}
	for i := range open {
		open[i], err = w.giveSlot(ctx, open[i], open, offer.Slots)
		if err != nil {
			return err
		}
		w.work(ctx, open[i])
	}
	return errors.Join(w.tellSteps(ctx, open), w.beat(ctx, offer, open))
}

// giveSlot gives a step the lowest slot that is free, or else says that it waits.
func (w *Worker) giveSlot(ctx context.Context, m registry.Mirror, open []registry.Mirror, slots int) (
	registry.Mirror, error,
) {
	if m.Step.Slot > 0 || !needsSlot(m.Step) {
		return m, nil
	}
	slot, trouble := 1, ""
	for slices.ContainsFunc(open, func(other registry.Mirror) bool { return other.Step.Slot == slot }) {
		slot++
	}
	if slot > slots {
		slot, trouble = 0, "it waits for a slot, since others have them all"
	}
	if slot == 0 && m.Step.Afar.Trouble == trouble {
		return m, nil
	}
	return w.Registry.ChangeMirror(ctx, m, func(_ *registry.Tx, m *registry.Mirror) error {
		m.Step.Slot, m.Step.Afar.Trouble = slot, trouble
		return nil
	})
}

func needsSlot(s fleet.Step) bool { return !s.Recalled && s.Lease.Errand != job.Probe }

func (w *Worker) work(ctx context.Context, m registry.Mirror) {
	h := w.hands[keyOf(m)]
	if h == nil {
		// An earlier run has left it, and the origin asks for what it has missed.
		j, _ := w.Registry.Job(ctx, m.Job) // with none, all is sent again
		h = &hand{sent: max(j.Logged-1, 0)}
		w.hands[keyOf(m)] = h
	}
	if !h.busy.Load() && (m.Step.Slot > 0 || !needsSlot(m.Step)) {
		if h.recall == nil && m.Step.Lease.Errand != job.Probe {
			w.Say("%s: taken", title(m))
		}
		wanted, recall := context.WithCancel(ctx)
		h.recall = recall
		h.busy.Store(true)
		w.working.Go(func() {
			defer h.busy.Store(false)
			defer recall()
			if err := w.Steps.Do(ctx, wanted, m); err != nil && ctx.Err() == nil {
				w.Log.Warn("a step is tried again", "step", m.ID, "error", err)
				<-time.After(time.Second)
			}
		})
	}
	if m.Step.Recalled && h.recall != nil {
		h.recall()
	}
}

func title(m registry.Mirror) string {
	lease := m.Step.Lease
	return fmt.Sprintf("Step %s from %s, %s %s", m.ID, m.Origin, lease.Errand, lease.Task)
}

// tellSteps publishes the steps' new events, and lets go of those that are done.
func (w *Worker) tellSteps(ctx context.Context, open []registry.Mirror) error {
	for key, h := range w.hands {
		var m registry.Mirror
		var err error
		if i := slices.IndexFunc(open, func(m registry.Mirror) bool { return keyOf(m) == key }); i >= 0 {
			m = open[i]
		} else {
			m, err = w.Registry.Mirror(ctx, key.origin, key.id)
			delete(w.hands, key) // should this not arrive, the origin asks
			w.sayEnd(m)
		}
		var own []job.Event
		if err == nil && m.Job != "" {
			own, err = w.Registry.Events(ctx, m.Job, 0)
		}
		if err == nil && len(eventsOfStep(m, own, h.sent)) > 0 {
			err = w.answer(ctx, m, delivery{message: message{Seq: h.sent}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Worker) sayEnd(m registry.Mirror) {
	o := m.Step.Outcome
	switch {
	case m.Step.Lease.Errand == job.Probe && o.Mishap.What == "":
	case m.Step.Recalled:
		w.Say("%s: called off by its origin", title(m))
	case o.Mishap.What != "":
		w.Say("%s: this worker %s", title(m), o.Mishap.What)
	default:
		w.Say("%s: %s", title(m), cmp.Or(o.Verdict.Failure, o.Unfit, "done"))
	}
}
