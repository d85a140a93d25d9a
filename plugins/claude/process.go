package claude

import (
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/uuids"
)

// process is sessions/<pid>.json. It appears once the folder is trusted, follows
// /clear and /resume, and outlives a process that is killed.
type process struct {
	SessionID sdk.ConversationID
	Cwd       string
	Version   string
	StartedAt holder.Millis
	// SessionSince is when the process last changed its conversation.
	SessionSince    holder.Millis
	PromptedAt      holder.Millis
	Status          status
	StatusUpdatedAt holder.Millis
	WaitingFor      string
	// JobID is set for a worker of the daemon's, and ParkedJobID for a pane that has handed its conversation to one.
	JobID, ParkedJobID string
}

type status string

const (
	statusIdle    status = "idle"
	statusBusy    status = "busy"
	statusWaiting status = "waiting"
	// statusShell is idle, with a command running in the background.
	statusShell status = "shell"
)

// Claim implements [holder.Record].
func (p process) Claim() holder.Claim {
	return holder.Claim{Conversation: p.SessionID, Started: p.StartedAt.Time()}
}

func (c config) agentOf(pane sdk.Pane) (rec process, argv []string, found bool) {
	rec, agent, found := holder.Agent[process](pane.Processes, c.path(sessions))
	if !found || !uuids.Valid(rec.SessionID) {
		return process{}, nil, false
	}
	return c.speaker(rec), agent.Argv, true
}

// helpers are all the descendants but the model's shell commands and theirs:
// MCP and language servers, and Claude Code itself below a wrapper.
func helpers(processes []sdk.Process) []int {
	return holder.Helpers(processes, func(p, _ sdk.Process) bool {
		return slices.ContainsFunc(p.Argv, isCommandScript)
	})
}

// isCommandScript recognises the script around each shell command: it loads a
// snapshot of the user's shell, if there is one, and saves the working folder.
func isCommandScript(arg string) bool {
	return strings.Contains(arg, "/shell-snapshots/") || strings.Contains(arg, "pwd -P >|")
}
