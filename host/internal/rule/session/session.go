// Package session owns what a session is: one agent with a name, a role, a
// folder and the conversations that it has held. It does no I/O: package launch carries its rules out.
package session

import (
	"slices"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/sdk"
)

// ID is a session's key in the registry. Unlike its name, it is never reused.
type ID int64

// Status is what mam last recorded of a session.
type Status string

// A session that is stopped or exited can be resumed.
const (
	Starting Status = "starting"
	Running  Status = "running"
	Stopping Status = "stopping"
	Stopped  Status = "stopped"
	// Exited is a session whose agent ended without being asked to.
	Exited Status = "exited"
)

// Session is a registered agent.
type Session struct {
	ID        ID        `json:"-"`
	Workspace string    `json:"workspace"`
	Name      Name      `json:"name"`
	Spec      Spec      `json:"spec"`
	Status    Status    `json:"status"`
	Reason    string    `json:"reason,omitempty"`
	Created   time.Time `json:"created"`
	Changed   time.Time `json:"changed"`
	// Adopted is set for a session whose first agent the user started.
	Adopted bool `json:"adopted,omitempty"`
	// Resumed is set once the session has been started a second time.
	Resumed bool `json:"resumed,omitempty"`
	// Owner is the command that is starting or stopping the session.
	Owner proc.ID `json:"owner,omitzero"`
	Run   Run     `json:"run,omitzero"`
	// Conversations are all that the session has held, the present one last.
	Conversations []Conversation `json:"conversations,omitempty"`
	// Wait is the dialog or the missing login that its pane last showed.
	Wait Wait `json:"wait,omitzero"`
	// Typed are the last few lines that mam typed into the pane, newest first.
	Typed []TypedLine `json:"typed,omitempty"`
}

// Spec is what a session is started from, the first time and on every resume.
type Spec struct {
	Agent  string `json:"agent"`
	Plugin string `json:"plugin"`
	Roles  []Role `json:"roles"`
	// Folder is a physical path.
	Folder      string          `json:"folder"`
	Model       string          `json:"model,omitempty"`
	Permissions sdk.Permissions `json:"permissions"`
	Args        []string        `json:"args,omitempty"`
	// Command is the user's own for this agent, in place of its adapter's executable.
	Command []string `json:"command,omitempty"`
	// Vars are the variables that place the agent's home. The rest of the environment is not stored.
	Vars    map[string]string `json:"vars,omitempty"`
	Options map[string]string `json:"options,omitempty"`
	// Account is empty for a session of a release that knew none.
	Account account.Key `json:"account,omitempty"`
	// Worktree is set when Folder is a checkout that mam makes for the session.
	Worktree Worktree `json:"worktree,omitzero"`
}

// Worktree is what a session's own checkout is made from.
type Worktree struct {
	// Source is the checkout that lends it submodules and ignored files.
	Source string `json:"source"`
	Branch string `json:"branch"`
	// Base is the commit at which Branch began.
	Base string `json:"base"`
}

// HasWorktree reports whether Folder is the session's own checkout.
func (s Spec) HasWorktree() bool { return s.Worktree.Branch != "" }

// Run is one life of the agent's process.
type Run struct {
	Server Server `json:"server"`
	Pane   Pane   `json:"pane"`
	// Dir holds the keeper's records.
	Dir string `json:"dir,omitempty"`
	// Keeper is zero for an agent that the user started, whose pane stays the user's.
	Keeper proc.ID `json:"keeper,omitzero"`
	Agent  proc.ID `json:"agent,omitzero"`
	// Resumer is the command that has yet to see the agent open the right conversation. Queued jobs wait for it.
	Resumer proc.ID `json:"resumer,omitzero"`
	// Mam is the path by which the agent was allowed to report.
	Mam  string   `json:"mam"`
	Keys sdk.Keys `json:"keys"`
}

// Become records a change of status.
func (s *Session) Become(status Status, reason string, now time.Time) {
	s.Status, s.Reason, s.Changed, s.Owner = status, reason, now, proc.ID{}
}

// AtRest reports whether the session is recorded as having no process.
func (s Session) AtRest() bool { return s.Status == Stopped || s.Status == Exited }

// The reasons with which a session is stopped for good: by `mam run`, and by the backlog that lent it its checkout.
const (
	RunEnded         = "its job ended"
	CheckoutReturned = "its work for the backlog ended"
)

// Finished reports whether the session was made for one job or task, and has done it.
func (s Session) Finished() bool {
	return s.Status == Stopped && (s.Reason == RunEnded || s.Reason == CheckoutReturned)
}

// TypedLine is a line of mam's own.
type TypedLine struct {
	Job string `json:"job"`
	// Pointer is the beginning of Text that names the job.
	Pointer string `json:"pointer"`
	Text    string `json:"text"`
	// At is zero in a line of an earlier release's.
	At time.Time `json:"at,omitzero"`
}

const typedKept = 4

// NoteTyped remembers a line, so that it is later told from a person's draft.
func (s *Session) NoteTyped(line TypedLine, now time.Time) {
	line.At = now
	s.Typed = slices.Insert(s.Typed, 0, line)
	s.Typed = s.Typed[:min(len(s.Typed), typedKept)]
}
