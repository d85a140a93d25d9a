package view

import (
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/team"
)

// Member is what up or down did with one of the team.
type Member struct {
	Name session.Name `json:"name"`
	// Action is empty when there is an error.
	Action      team.Action `json:"action"`
	Differences []string    `json:"differences,omitempty"`
	Error       string      `json:"error,omitempty"`
	// Session is absent for a member that has none.
	Session *Session `json:"session,omitempty"`
}
