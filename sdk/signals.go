package sdk

import (
	"context"
	"time"
)

// CanSignal marks an adapter that attaches the agent's own hooks when [LaunchRequest.Hook] is set, and reads
// [Pane.Signals]. It still has to judge a pane that has none.
const CanSignal Capability = "signals"

// CanAnswer marks an adapter that is an [Answerer].
const CanAnswer Capability = "answer"

// Hook is how an agent's hooks reach the host. Either command reads one payload from its standard input, hands it to
// the host as a [Signal], and exits 0 whatever happens. They are the same for every session: the host puts what tells
// the sessions apart in the agent's environment.
type Hook struct {
	// Tell returns at once, and prints nothing.
	Tell []string
	// Ask waits for a person's answer, and prints the [AnswerPlan.Reply]. It prints nothing if the host lets it go,
	// which for a session with no job is at once.
	Ask []string
}

// SignalID counts up in the life of one agent.
type SignalID int64

// Signal is one call of a [Hook]. The agent's own commands could make one too, so it is evidence, like the screen.
type Signal struct {
	ID SignalID
	At time.Time
	// Payload is what the hook was given. One over [MaxPayload] bytes is cut there.
	Payload []byte
	// Waiting is set while a [Hook.Ask] still waits for its reply.
	Waiting bool
}

// A pane carries its last MaxSignals signals, as far as they fit in MaxPayloads bytes,
// and any older ones that still wait.
const (
	MaxSignals  = 16
	MaxPayload  = 256 << 10
	MaxPayloads = 2 * MaxPayload
)

// Dialog is what a blocked agent asks, as far as its adapter can tell.
type Dialog struct {
	// ID is the same at every look, and differs from that of the next dialog, even if that asks the same. From a screen
	// alone that may not be told, so the host also takes a dialog for a new one once it has seen none.
	ID string
	// Text is the exact command or question.
	Text string
	// Choices are the answers that the adapter can give: [Allow] and [Deny] for a permission, or a question's options.
	Choices []string
	// TakesText is set if a person's own words are an answer too.
	TakesText bool
	// Hook is the waiting signal that belongs to this dialog, if any. The host lets every other go.
	Hook SignalID
	// Hidden is set if the agent shows no dialog while that hook waits. The host lets it go
	// once a person is attached, and otherwise after 20 s, since the agent may not count it as a pause.
	Hidden bool
}

// A dialog with more text or choices than these can be answered only in the pane.
const (
	MaxDialogText = 64 << 10
	MaxChoices    = 32
)

// Answerable reports whether any answer can be given from outside the pane.
func (d Dialog) Answerable() bool { return len(d.Choices) > 0 || d.TakesText }

// The choices of a permission. Allow is for this once.
const (
	Allow = "allow"
	Deny  = "deny"
)

// Answerer is an [Adapter] that can say how a dialog is answered. It needs [CanAnswer].
type Answerer interface {
	// Answer plans a person's answer to the dialog that Observe reports for this very pane.
	Answer(ctx context.Context, home Home, req AnswerRequest) (AnswerPlan, error)
}

// AnswerRequest is a person's answer to the dialog of a pane.
type AnswerRequest struct {
	Pane Pane
	// Answer is one of the dialog's choices, as it spells them, or else a person's own words.
	Answer string
}

// AnswerPlan is how to give an answer: by a reply to the dialog's hook if one waits, and otherwise by keys.
type AnswerPlan struct {
	// Reply is what the waiting hook prints.
	Reply []byte
	// Keys are sent in turn, each only after a look that shows the same dialog.
	Keys []Stroke
}
