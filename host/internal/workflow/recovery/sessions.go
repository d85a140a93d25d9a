package recovery

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// atOnce bounds the agents that start together, on a machine that has just booted.
const atOnce = 4

// recoverSessions reopens the lost sessions, whose queues then move by themselves. It returns those that are back.
func (w Workspace) recoverSessions(ctx context.Context, tell func(Item)) (reopened []session.Name, err error) {
	lost, err := lostSessions(ctx, w.Registry, w.Path)
	items := make([][]Item, len(lost))
	var all sync.WaitGroup
	places := make(chan struct{}, atOnce)
	for i, s := range lost {
		all.Go(func() {
			places <- struct{}{}
			defer func() { <-places }()
			// A person may have stopped or resumed it while it waited for its turn.
			if now, err := w.Registry.Session(ctx, s.ID); err == nil && launch.Lost(now) && ctx.Err() == nil {
				items[i] = w.recoverSession(ctx, now)
			}
		})
	}
	all.Wait()
	for i, s := range lost {
		for _, item := range items[i] {
			tell(item)
			if item.Kind == OfSession && item.Outcome != Failed {
				reopened = append(reopened, s.Name)
			}
		}
	}
	return reopened, err
}

func (w Workspace) recoverSession(ctx context.Context, s session.Session) []Item {
	item := Item{Kind: OfSession, Name: string(s.Name), Outcome: Recovered, Detail: "is back, on its own conversation"}
	queued, err := w.settle(ctx, s)
	how := launch.Reopened
	if err == nil {
		_, how, err = w.Sessions.Resume(ctx, s)
	}
	switch waiting, started := errors.AsType[*launch.NotReadyError](err); {
	case started:
		item.Outcome, item.Detail = NeedsYou, waiting.Error()
	case err != nil:
		item.Outcome, item.Detail = Failed, fmt.Sprintf("%v\nTo give it up: mam stop %s", err, s.Name)
	case how == launch.NeverUsed:
		item.Detail = "is back, and had no messages to reopen"
	}
	if queued > 0 && err == nil {
		item.Detail += fmt.Sprintf("; its queue goes on (%d)", queued)
	}
	return append([]Item{item}, w.interrupted(ctx, s)...)
}

// settle does what a supervisor would on finding the agent gone: it takes in a last report or else ends the running
// job, and stops the clock of the next. It returns how many wait.
func (w Workspace) settle(ctx context.Context, s session.Session) (queued int, err error) {
	queue, err := w.Registry.Queue(ctx, s.ID)
	if err == nil && len(queue) > 0 {
		queue[0], err = w.Jobs.Settle(ctx, queue[0].ID, 0)
	}
	for _, j := range queue {
		if j.Status == job.Pending {
			queued++
		}
	}
	return queued, err
}

// interrupted names the job that a lost agent was doing. Only its submitter knows whether it may be done twice.
func (w Workspace) interrupted(ctx context.Context, s session.Session) []Item {
	if len(s.Typed) == 0 {
		return nil
	}
	j, err := w.Registry.Job(ctx, job.ID(s.Typed[0].Job))
	if err != nil || !j.Bereft() || j.Process != s.Run.Agent || !j.Owner.IsZero() {
		return nil
	}
	const detail = "%q was cut off, and is not sent again, since part of it may be done. " +
		"To have it finished: mam job submit --to %s --prompt \"Finish what job %s asked for\""
	return []Item{{
		Kind: OfJob, Name: string(j.ID), Outcome: Interrupted, Detail: fmt.Sprintf(detail, j.Title, s.Name, j.ID),
	}}
}
