package web

import (
	"context"
	"fmt"
	"net/http"

	"mam.local/mam/host/internal/rule/task"
)

// buttons are what can be done to a task as it stands, for the template "buttons".
type buttons struct {
	ID                                   task.ID
	Hold, Release, Retry, Cancel, Revert bool
	// UnderWay is set if holding it would stop its agents, and Merged if cancelling would only call off a rework.
	UnderWay, Merged bool
}

// buttonsOf asks the rules, on copies. A paused task has no Release, since its need shows what that would accept.
func buttonsOf(t task.Task) buttons {
	b := buttons{ID: t.ID, UnderWay: t.Status.UnderWay(), Merged: t.Commit != "", Revert: t.Revertible() == nil}
	if t.Status == task.Merged {
		return b
	}
	held, retried, cancelled := t, t, t
	b.Release, b.Hold = t.Status == task.Held, t.Status != task.Held && held.Hold() == nil
	b.Retry = !t.Status.Pending() && retried.Retry() == nil
	b.Cancel = t.Status != task.Cancelled && cancelled.Cancel("") == nil
	return b
}

func (s *Server) steer(ctx context.Context, r *http.Request) (done, error) {
	t, _, err := s.taskOf(r)
	if err != nil {
		return done{}, err
	}
	ids, can := []task.ID{t.ID}, buttonsOf(t)
	var news string
	switch do := field(r, "do"); {
	case do == "hold" && can.Hold:
		news, err = "is held.", s.Backlog.Hold(ctx, ids)
	case do == "release" && can.Release:
		news, err = "is released."+s.howToGoOn(ctx), s.Backlog.Release(ctx, ids, "")
	case do == "retry" && can.Retry:
		news, err = "is to begin again."+s.howToGoOn(ctx), s.Backlog.Retry(ctx, ids)
	case do == "cancel" && can.Cancel && can.Merged:
		news, err = "stays as it was merged.", s.Backlog.Cancel(ctx, ids)
	case do == "cancel" && can.Cancel:
		news, err = "is cancelled.", s.Backlog.Cancel(ctx, ids)
	default:
		err = fmt.Errorf("%s is %s by now, and takes no %.20q", t.ID, t.Status, do)
	}
	return done{Said: t.ID.String() + " " + news}, err
}
