package sdk

import "time"

// Permissions is how much an agent may do without asking.
type Permissions string

const (
	// PermissionsAsk keeps the agent's prompts, except for reading a brief,
	// writing in the mailbox and running mam report.
	PermissionsAsk Permissions = "ask"
	// PermissionsAuto is the agent's own unattended mode, with the least access that
	// runs a project's tests. It must work for root too.
	PermissionsAuto Permissions = "auto"
	// PermissionsFull is the agent's own mode with no questions and no sandbox. Only an
	// adapter with [CanFullPermissions] is asked for it.
	PermissionsFull Permissions = "full"
)

// Unattended reports whether an agent at this level works on with nobody there to answer.
func (p Permissions) Unattended() bool { return p == PermissionsAuto || p == PermissionsFull }

// LaunchRequest describes the session that is about to start.
type LaunchRequest struct {
	Session string
	// Folder is the physical path that the agent starts in.
	Folder string
	// Mailboxes is the folder, below Folder, that holds a mailbox for each job.
	Mailboxes string
	// Conversation is the one to reopen when Resume is set. Otherwise it is
	// usually empty; if not, it is an id that this adapter assigned earlier and
	// that was never used, and the adapter may assign it again.
	Conversation ConversationID
	Resume       bool
	Permissions  Permissions
	Model        string
	// Args are the user's own arguments for the agent.
	Args []string
	// Mam is the absolute path of mam. A brief tells the agent to run
	// "<MamCommand> report <mailbox> <event> ...".
	Mam string
	// MamCommand is Mam as a brief spells it: quoted for a shell where it has to be.
	MamCommand string
	MCP        []MCPServer
	// FilesFolder is where the host will put the plan's Files. It is outside Folder,
	// and shared by all of this adapter's sessions. It is empty if the host keeps none.
	FilesFolder string
	// Hook is set for an adapter with [CanSignal], unless the user has turned hooks off.
	Hook Hook
}

// MCPServer is a stdio server to offer the agent for this process only.
type MCPServer struct {
	Name string
	Argv []string
	Env  map[string]string
}

// LaunchPlan is how to start and steer the agent.
type LaunchPlan struct {
	// Args follow the executable, and include the user's.
	Args []string
	// Env is added to the caller's environment.
	Env map[string]string
	// Conversation is the id that the process will hold, or empty if the agent chooses.
	Conversation ConversationID
	Keys         Keys
	// Files holds, by bare name, what the agent takes from a file only. A name must mean the same in every session.
	// A host that has set [LaunchRequest.Hook] also takes names with folders, such as "hooks/hooks.json".
	Files map[string]string
}

// Keys are the strokes that steer an agent. The host looks at the screen before
// each, and sends none at a dialog.
type Keys struct {
	// Interrupt ends the turn of a working agent.
	Interrupt []Stroke
	// Clear empties an input box that holds mam's own line. The host repeats it
	// while a part of that line remains.
	Clear []Stroke
	// Exit makes an idle agent with an empty box quit.
	Exit []Stroke
}

// Stroke is either a key or a short line, such as "/exit", that is pasted and submitted.
type Stroke struct {
	Key  Key
	Line string
	// Pause is how long the agent needs before the next stroke, at most a second.
	Pause time.Duration
}

// Key is a key that both multiplexers can press.
type Key string

// The keys that a stroke may name.
const (
	KeyEnter  Key = "enter"
	KeyEscape Key = "escape"
	KeyCtrlC  Key = "ctrl+c"
	KeyCtrlD  Key = "ctrl+d"
	KeyCtrlU  Key = "ctrl+u"
	// KeyAltRight is unknown to mam's first release, which refuses a launch plan that names it.
	KeyAltRight Key = "alt+right"
)
