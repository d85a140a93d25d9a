package session

import (
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk"
)

// Drift is a way in which the world differs from a session's record.
type Drift string

// The kinds of drift.
const (
	PaneGone            Drift = "pane_gone"
	AnotherProcess      Drift = "another_process"
	AgentExited         Drift = "agent_exited"
	ConversationChanged Drift = "conversation_changed"
	ConversationMissing Drift = "conversation_missing"
	FolderMissing       Drift = "folder_missing"
)

// Look is one reading of a session: its pane, its processes, and what its adapter makes of them.
type Look struct {
	// Observation is unknown unless the agent is alive in its own pane.
	sdk.Observation
	// At is when the look was asked for. It is zero for one on which no key may rest.
	At time.Time
	// Screen is the pane as the multiplexer rendered it.
	Screen string
	// Drift is set when the agent is certainly no longer in the pane.
	Drift Drift
	// Reading is set when keys would reach the agent: it is in the foreground, and not stopped.
	Reading bool
	// Background is set when the agent has descendants other than its resident helpers.
	Background bool
	// Commands are those descendants, and the orphans that the agent has left, by the command that began them.
	Commands []Command
	// Err is why the multiplexer or the adapter gave no answer. It never means that nothing happened.
	Err error
}

// Command is something that an agent has run, and that still runs.
type Command struct {
	Started   time.Time
	Processes []proc.ID
}

// redraw is how long a failure may stay at the bottom of a screen after mam has typed the next line.
const redraw = 2 * time.Second

// Date gives a time to a failure that has ended a turn, if the adapter knows it from the screen alone. One that is
// still the last thing there, a while after mam's last line, is the answer to that line.
func (l *Look) Date(typed []TypedLine, now time.Time) {
	if l.State == sdk.StateIdle || !l.AtPrompt() || !l.Since.IsZero() || len(typed) == 0 || typed[0].At.IsZero() {
		return
	}
	if at := typed[0].At.Add(redraw); now.After(at) && !l.HoldsPartOf(typed[0].Text) {
		l.Since = at
	}
}

// StartedSince returns the processes of the commands that began at a time or later.
func (l Look) StartedSince(t time.Time) (processes []proc.ID) {
	for _, c := range l.Commands {
		if !c.Started.Before(t) {
			processes = append(processes, c.Processes...)
		}
	}
	return processes
}

// NeedsHalt reports whether the agent's interrupt is not enough to bring it to rest, as when it has sub-agents at work.
func (l Look) NeedsHalt() bool { return l.Halt != sdk.Stroke{} }

// CanHalt reports whether the stroke that it needs can be sent without harming a draft.
func (l Look) CanHalt() bool { return l.Reading && l.NeedsHalt() && !l.HasDraft() }

// Asks reports whether this very dialog is open.
func (l Look) Asks(dialog sdk.Dialog) bool {
	return l.State == sdk.StateBlocked && dialog.ID != "" && l.Dialog.ID == dialog.ID
}

// HasDraft reports whether something has been typed into the box.
func (l Look) HasDraft() bool { return l.Box.Readable && squeeze(l.Box.Text) != "" }

// AtPrompt reports whether the agent waits for a new message.
func (l Look) AtPrompt() bool {
	if !l.Reading {
		return false
	}
	switch l.State {
	case sdk.StateIdle:
		return true
	case sdk.StateLimited, sdk.StateAPIError, sdk.StateNeedsLogin:
		return l.TurnEnded
	default:
		return false
	}
}

// Busy reports whether the agent is in a turn, which may be one that it keeps retrying.
func (l Look) Busy() bool {
	retrying := (l.State == sdk.StateLimited || l.State == sdk.StateAPIError) && !l.TurnEnded
	return l.Reading && (l.State == sdk.StateWorking || retrying)
}

// Ready reports whether a line can be typed without harming a draft.
func (l Look) Ready() bool { return l.AtPrompt() && l.Box.Readable && squeeze(l.Box.Text) == "" }

// Holds reports whether the agent waits with exactly this line in its box.
func (l Look) Holds(line string) bool {
	return l.AtPrompt() && l.Box.Readable && squeeze(l.Box.Text) == squeeze(line)
}

// HoldsPartOf reports whether the agent waits with nothing in its box but the beginning of this line.
func (l Look) HoldsPartOf(line string) bool {
	box := squeeze(l.Box.Text)
	return l.AtPrompt() && l.Box.Readable && box != "" && strings.HasPrefix(squeeze(line), box)
}

// OwnLine returns the line of mam's that is in the box, whole or half cleared.
// A text that is too short to name the job could be a person's.
func (l Look) OwnLine(typed []TypedLine) (TypedLine, bool) {
	i := slices.IndexFunc(typed, func(line TypedLine) bool {
		return l.HoldsPartOf(line.Text) && strings.HasPrefix(squeeze(l.Box.Text), squeeze(line.Pointer))
	})
	if i < 0 {
		return TypedLine{}, false
	}
	return typed[i], true
}

// squeeze drops white space, which a narrow pane adds and removes where it wraps.
func squeeze(s string) string { return strings.Join(strings.Fields(s), "") }
