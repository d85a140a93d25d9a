package job

import (
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Trouble is what the last look showed to be wrong with the agent's account or conversation, for whoever could give
// the work to another.
type Trouble struct {
	// State is a limit, an API error or a missing login.
	State       sdk.State `json:"state"`
	Detail      string    `json:"detail,omitempty"`
	Since       time.Time `json:"since"`
	ContextFull bool      `json:"context_full,omitempty"`
	// TurnEnded is set once the agent has stopped trying by itself.
	TurnEnded bool `json:"turn_ended,omitempty"`
}

func (c *Change) noteTrouble(look session.Look) {
	// An error stays on the screen until the next turn, and says nothing of how the account stands by then.
	earlier := look.TurnEnded && !look.ContextFull && !look.Since.IsZero() && look.Since.Before(c.Created)
	switch {
	case look.Err != nil || !c.Open():
	case look.State != sdk.StateLimited && look.State != sdk.StateAPIError && look.State != sdk.StateNeedsLogin,
		look.State == sdk.StateAPIError && earlier:
		c.Trouble = Trouble{}
	default:
		// The words are kept from the first look, since they may count down.
		if look.State != c.Trouble.State {
			c.Trouble = Trouble{State: look.State, Detail: text.Line(look.Detail, 160), Since: c.Now.Wall}
		}
		c.Trouble.ContextFull, c.Trouble.TurnEnded = look.ContextFull, look.TurnEnded
	}
}
