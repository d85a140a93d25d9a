package backlog

import (
	"context"
	"errors"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
)

// watchEvery is how often the branches are read while nothing is merged.
const watchEvery = 2 * time.Second

// turnQueue has the queue take a turn if there is a task to merge, or it is time to look at the branches.
func (r *runner) turnQueue(ctx context.Context) {
	if r.stopTurn != nil {
		t, err := r.board.Get(r.turning)
		if r.run.Stop == task.StopNow || err == nil && !t.Status.UnderWay() && t.Intent.Commit == "" {
			r.stopTurn()
		}
		return
	}
	if !r.turnIsDue() && time.Since(r.lastTurn) < watchEvery || r.run.Stop == task.StopNow {
		return
	}
	if r.nudged {
		r.stall.lift()
		r.nudged = false
	}
	next, _ := r.board.NextToMerge()
	wanted, stop := context.WithCancel(ctx)
	r.stopTurn, r.turning = stop, next.ID
	stall := r.stall
	r.running.Go(func() {
		defer stop()
		t := r.queue.turnUnless(wanted, next.ID, stall)
		if wanted.Err() != nil {
			t.trouble = nil
		}
		send(ctx, r.turned, t)
	})
}

func (r *runner) turnIsDue() bool {
	_, merging := r.board.NextToMerge()
	_, green := r.passed(git.Hash(r.run.Tip.Tree))
	return r.run.Stop != task.StopNow && (r.nudged || (merging || !green) && r.stall.trouble == nil)
}

func (r *runner) endTurn(t turn) {
	r.stopTurn, r.lastTurn = nil, time.Now()
	switch {
	case t.waited:
	case t.trouble == nil:
		r.stall = backoff{}
	default:
		r.stall.fail(t.trouble)
	}
}

// turn is how one went.
type turn struct {
	trouble error
	// waited is set if the turn only found that no branch has moved since the last trouble.
	waited bool
}

// turnUnless takes a turn, unless the last one's trouble is still to be waited out and no branch has moved.
func (q *queue) turnUnless(ctx context.Context, id task.ID, stall backoff) turn {
	// Whether the branch is checked out costs nothing to ask again.
	_, cheap := errors.AsType[*git.CheckedOutError](stall.trouble)
	if stall.waiting() && !cheap {
		if b, err := q.readBranches(ctx); err != nil || b.tips == q.lastRead {
			return turn{waited: true}
		}
	}
	err := q.turn(ctx, id)
	if errors.Is(err, git.ErrMoved) {
		err = nil
	}
	return turn{trouble: err}
}
