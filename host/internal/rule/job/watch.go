package job

import (
	"time"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/sdk"
)

// Judge takes in one look at the job's pane: delivery first, and then the stall judge.
// watched is how long a supervisor has been at work without a break.
func (c *Change) Judge(look session.Look, typed []session.TypedLine, watched time.Duration) Move {
	move := c.NextMove(look, typed)
	c.NoteDenials(look.Denials)
	c.noteTrouble(look)
	if stage := c.Stage(); stage != Queued && stage != Working || move == TypePointer {
		return move
	}
	set := c.Terms.Stall
	owed := c.Stage() == Working && c.Delivery.Taken && !c.Dialogue.Asking && !c.Dialogue.Untold && move == Wait
	// With the watch off, a turn that an API error ended is still retried.
	owed = owed && (!set.Off || look.State == sdk.StateAPIError && c.Watch.Retries < stall.MaxRetries)
	facts := stall.Facts{
		Look: look, Agent: c.Agent, Owed: owed, Due: !c.Asking(), Reports: c.Heard, Now: c.Now.Wall, Watched: watched,
	}
	if c.Stage() == Queued && !c.Paused() {
		facts.Hindrance = c.Delivery.Hindrance.Explain()
	}
	var v stall.Verdict
	logged, stalled := len(c.Events), c.Stalled()
	c.Watch, v = stall.Judge(c.Watch, set, facts)
	if v.Note != "" {
		c.Note(v.Note)
	}
	switch {
	case v.Notice == "":
	case !set.Off:
		c.Notify(v.Notice)
	case look.Err == nil && c.Watch.Episode == stall.Blocked:
		// Whoever waits still has to learn that an answer is needed.
		c.log(PermissionRequired, c.Watch.Topic, Data{Source: ByHost})
	}
	blocked := v.Notice != "" && look.Err == nil && c.Watch.Episode == stall.Blocked
	if len(c.Events) > logged && (blocked || c.Stalled() != "" && c.Stalled() != stalled) {
		c.appeal()
	}
	switch {
	case v.Prompt == stall.Nudge:
		return c.prompt(Nudge)
	case v.Prompt == stall.TryLogin && c.Stage() == Queued:
		return c.prompt(TryLogin)
	case v.Prompt == stall.Retry, v.Prompt == stall.TryLogin:
		return c.prompt(Retry)
	default:
		return move
	}
}

// Meet takes in which wait of its session's the pane shows, since one dialog may follow another that asks the same.
func (c *Change) Meet(w session.Wait) {
	if w.State != sdk.StateBlocked || w.Serial == c.Watch.Dialog {
		return
	}
	c.Watch.Dialog = w.Serial
	if c.Watch.Episode == stall.Blocked {
		c.Watch.Told = false
	}
}

// Stalled says what a person has to clear away in the pane, besides a dialog, once the job's log has told of it.
func (j Job) Stalled() string {
	if !j.Watched() || !j.Watch.Told {
		return ""
	}
	return j.Watch.Obstacle()
}

// LoginLine is what [TryLogin] types. It names no brief, so the job stays in its queue until the login is back.
func (j Job) LoginLine() session.TypedLine {
	text := j.ID.Pointer() + ": this line only tries your login, so do nothing and answer with the word OK"
	return session.TypedLine{Job: string(j.ID), Pointer: j.ID.Pointer(), Text: text}
}
