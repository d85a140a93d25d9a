package need

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/sdk"
)

// See takes in a look at a session's pane. It returns what the session then waits for, and whether that is news.
// trying is set while mam tries whether a login is back.
func See(s session.Session, look session.Look, trying bool, now time.Time) (_ session.Wait, changed bool) {
	was := s.Wait
	next := session.Wait{Serial: was.Serial + 1}
	switch {
	case look.Err != nil, trying && look.State == sdk.StateWorking && was.State == sdk.StateNeedsLogin:
		return was, false
	case look.State != sdk.StateBlocked && look.State != sdk.StateNeedsLogin:
		return next, was.State != ""
	}
	next.Agent, next.State = s.Run.Agent, look.State
	next.Dialog.Text = cmp.Or(look.Dialog.Text, look.Detail)
	if look.Dialog.ID != "" {
		next.Dialog.ID, next.Dialog.Choices = look.Dialog.ID, look.Dialog.Choices
		next.Dialog.TakesText = look.Dialog.TakesText
	}
	// A dialog that outlasts its answer has not taken it, or else is the next one and cannot be told from it.
	unmoved := !was.Answered.IsZero() && now.After(was.Answered)
	if !s.Waiting() || unmoved || !sameWait(was, next) {
		return next, true
	}
	next.Serial, next.Answered = was.Serial, was.Answered
	a, b := was.Dialog, next.Dialog
	// Mere words on a screen may count down, or wrap anew.
	return next, b.ID != "" && (a.Text != b.Text || a.TakesText != b.TakesText || !slices.Equal(a.Choices, b.Choices))
}

func sameWait(a, b session.Wait) bool {
	if a.State != b.State || a.Dialog.ID != b.Dialog.ID {
		return false
	}
	return a.State == sdk.StateNeedsLogin || a.Dialog.ID != "" || stall.SameTopic(a.Dialog.Text, b.Dialog.Text)
}

// OfSession is the dialog or the login that a session waits for. A run speaks for the logins of its own.
func OfSession(s session.Session) Set {
	set := Set{Workspace: s.Workspace, Source: Source(fmt.Sprint("session ", s.ID))}
	w := s.Wait
	r := Record{Key: strconv.Itoa(w.Serial), Remedy: "attach " + string(s.Name), Answering: !w.Answered.IsZero()}
	r.Session, r.Choices, r.TakesText = s.Name, w.Dialog.Choices, w.Dialog.TakesText
	switch {
	case !s.Waiting():
	case w.State == sdk.StateBlocked:
		r.Kind, r.Detail = Dialog, cmp.Or(w.Dialog.Text, "a dialog is open")
		set.add(r)
	case !s.OfBacklog():
		r.Kind, r.Detail = Login, cmp.Or(w.Dialog.Text, "it is not logged in")
		// An agent's screen, hooks and records tell of a refusal one after another, so a look may fall between them.
		r.Key, r.Relapses = fmt.Sprint(w.Agent), true
		set.add(r)
	}
	return set
}

// Survey is what only a look at a whole workspace shows, since no change in the registry goes with it.
type Survey struct{ Set }

// NewSurvey returns one that has found nothing.
func NewSurvey(workspace string) *Survey { return &Survey{Set{Workspace: workspace, Source: "survey"}} }

// Lost notes a session whose agent has gone.
func (v *Survey) Lost(s session.Session) {
	v.add(Record{
		Need: Need{Kind: Lost, Subject: Subject{Session: s.Name}, Detail: "its agent has gone"},
		Key:  fmt.Sprint(s.ID, s.Run.Agent), Remedy: "resume " + string(s.Name),
	})
}

// Unseen notes a session whose pane cannot be read. One frozen server hides all of its panes, and is one need.
func (v *Survey) Unseen(s session.Session, why string) {
	if !slices.ContainsFunc(v.Records, func(r Record) bool { return r.Kind == Unseen && r.Key == why }) {
		n := Need{Kind: Unseen, Subject: Subject{Session: s.Name}, Detail: why}
		v.add(Record{Need: n, Key: why, Remedy: "doctor"})
	}
}

// Stranded notes a run that has lost its process.
func (v *Survey) Stranded(branch string) {
	detail := fmt.Sprintf("The run into %s has lost its process.", branch)
	v.add(Record{Need: Need{Kind: Stranded, Detail: detail}, Remedy: "task wait"})
}
