package session

import (
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk"
)

// Wait is the dialog or the missing login that the last look at a session's pane showed, if it showed one.
type Wait struct {
	// Serial rises as each wait begins and ends, so that one is never taken for the next.
	Serial int     `json:"serial"`
	Agent  proc.ID `json:"agent,omitzero"`
	// State is blocked, or needs a login.
	State sdk.State `json:"state,omitempty"`
	// Dialog has only its Text if the adapter knows no more.
	Dialog sdk.Dialog `json:"dialog,omitzero"`
	// Answered is set once a command has taken an answer to the dialog. It is when that should have closed it.
	Answered time.Time `json:"answered,omitzero"`
}

// Waiting reports whether the session's present agent waits for a person.
func (s Session) Waiting() bool {
	return s.Wait.State != "" && s.Wait.Agent == s.Run.Agent && !s.AtRest()
}
