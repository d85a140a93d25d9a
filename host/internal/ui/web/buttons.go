package web

import "mam.local/mam/host/internal/rule/task"

// buttons are what can be done to a task as it stands, for the template "buttons".
type buttons struct {
	ID                                   task.ID
	Hold, Release, Retry, Cancel, Revert bool
	// UnderWay is set if holding or cancelling it would stop its agents.
	UnderWay bool
}

// buttonsOf asks the rules, on copies. A paused task has no Release, since its need shows what that would accept.
func buttonsOf(t task.Task) buttons {
	held, retried, cancelled := t, t, t
	return buttons{
		ID: t.ID, UnderWay: t.Status.UnderWay(), Release: t.Status == task.Held, Revert: t.Commit != "",
		Hold:   t.Status != task.Held && held.Hold() == nil,
		Retry:  !t.Status.Pending() && retried.Retry() == nil,
		Cancel: t.Status != task.Cancelled && cancelled.Cancel("") == nil,
	}
}
