package recovery

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
)

// recoverLoops sees to it that no loop stops for an agent that was lost.
func (w Workspace) recoverLoops(ctx context.Context, reopened []session.Name, tell func(Item)) error {
	open, err := w.Registry.OpenLoops(ctx, w.Path)
	if err != nil {
		return err
	}
	for _, l := range open {
		l, err = w.excuse(ctx, l.ID)
		if err != nil {
			return err
		}
		item := Item{
			Kind: OfLoop, Name: string(l.ID), Outcome: Recovered, Detail: fmt.Sprintf("goes on in round %d", l.Round()),
		}
		hit := slices.ContainsFunc(l.Team.Members(), func(n session.Name) bool { return slices.Contains(reopened, n) })
		switch {
		case pausedByLoss(ctx, w.Registry.View, l):
			if _, err := w.Loops.Resume(ctx, l.ID, loop.Resumption{}, false); err != nil {
				item.Outcome, item.Detail = NeedsYou, "stays paused: "+err.Error()
			}
		case !hit:
			continue
		case l.Status == loop.Paused:
			item.Outcome, item.Detail = NeedsYou, "was paused before, and stays so: "+l.Reason
		}
		tell(item)
	}
	return nil
}

// excuse gives one more try to each step that has died with its agent, and that the loop has yet to hear of.
func (w Workspace) excuse(ctx context.Context, id loop.ID) (l loop.Loop, err error) {
	err = w.Registry.Update(ctx, func(tx *registry.Tx) error {
		l, err = tx.Loop(ctx, id)
		excused := false
		for i, step := range l.Steps {
			if !step.Done && step.Retry && bereft(ctx, tx.View, step) {
				l.Steps[i].Retry, excused = false, true
			}
		}
		if !excused {
			return err
		}
		return tx.SaveLoop(ctx, &l)
	})
	return l, err
}

// pausedByLoss reports whether a loop has paused over a step whose agent had gone. Such a reason names the job.
func pausedByLoss(ctx context.Context, v registry.View, l loop.Loop) bool {
	return l.Status == loop.Paused && slices.ContainsFunc(l.Steps, func(step loop.Step) bool {
		return step.Failure != "" && strings.Contains(l.Reason, string(step.Job)) && bereft(ctx, v, step)
	})
}

func bereft(ctx context.Context, v registry.View, step loop.Step) bool {
	j, _ := v.Job(ctx, step.Job) // it may have none yet, or one that has been pruned
	return j.Bereft()
}
