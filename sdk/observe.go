package sdk

import "time"

// Pane is what the host knows about one running agent.
type Pane struct {
	// Screen is the visible screen with its SGR styles, as the multiplexer
	// renders it. It is empty in Discover, and in the Observe that follows a job's ending,
	// which is only for [Observation.Denials]. Processes then holds the agent alone, which may have ended.
	Screen string
	Title  string
	// Folder is the physical path that the agent was started in.
	Folder string
	// Processes holds the process that mam started, first, then its descendants.
	// Their Folder and OpenFiles are filled in for Discover only. Discover is also
	// asked about an agent that has ended, with none: then only Pointers can prove anything.
	Processes []Process
	// Conversation is the one that the pane was last known to hold, or empty.
	Conversation ConversationID
	// Earlier are the other conversations that the session has held.
	Earlier []ConversationID
	// Pointers are the beginnings of the last few lines that mam typed into the
	// pane, newest first. Each holds a job's id, so a user's message that starts
	// with one proves which conversation received it.
	Pointers []string
	// Signals are the latest calls of the agent's hooks, oldest first. There are none if hooks are off or broken.
	Signals []Signal
}

// Process is a live process, as the host saw it just before the call.
type Process struct {
	PID    int
	Parent int
	// Started is accurate to about a second.
	Started time.Time
	Argv    []string
	// Folder is the working folder, or empty if the host could not read it.
	Folder string
	// Terminal is the path of the controlling terminal, or empty.
	Terminal string
	// OpenFiles holds the open files that lie below the adapter's roots. It says
	// nothing unless FilesKnown is set.
	OpenFiles  []string
	FilesKnown bool
	// Caller marks mam's own commands and the processes that this one descends
	// from. Their command lines may name a conversation without holding it.
	Caller bool
}

// State is what an agent is doing.
type State string

// The states. An empty input box alone does not make an agent idle.
const (
	StateUnknown    State = "unknown"
	StateStarting   State = "starting"
	StateIdle       State = "idle"
	StateWorking    State = "working"
	StateBlocked    State = "blocked"
	StateLimited    State = "limited"
	StateAPIError   State = "api_error"
	StateNeedsLogin State = "needs_login"
)

// States lists them all.
func States() []State {
	return []State{
		StateStarting, StateIdle, StateWorking, StateBlocked, StateLimited, StateAPIError, StateNeedsLogin,
		StateUnknown,
	}
}

// Observation is an adapter's judgement of one pane.
type Observation struct {
	State State
	// Detail is the dialog's question when blocked, else the agent's own words
	// for a limit, an API error or a missing login.
	Detail string
	// Since is when the agent recorded that limit or error. It tells one failure from the next.
	// If it is zero and TurnEnded is set, the host takes the failure for the answer to its last line.
	Since time.Time
	// Until is when a limit lifts, or zero if the agent does not say.
	Until time.Time
	Box   Box
	// TurnEnded is set when the agent's own record, or a failure above its input box, proves
	// that its last turn is over. A limited or failed agent is typed to only when it is set.
	TurnEnded bool
	// Helpers are the pids of descendants that stay while the agent is idle,
	// such as MCP servers. The others count as background work.
	Helpers []int
	// AgentVersion is empty when the adapter cannot tell.
	AgentVersion string
	// Denials are the latest that the agent has recorded, oldest first. An adapter keeps
	// no state, so it repeats them at every look. The host takes the last [MaxDenials].
	Denials []Denial
	// Halt is set while the agent's interrupt is not enough to bring it to rest, as when it has
	// sub-agents at work in the background. It is the next stroke toward that. The host sends it
	// after a cancel, whatever the state, and looks again. It sends none over a draft.
	// With [StateStarting] it declines a question that mam's own hooks have caused, and is sent
	// after each second that the question stands.
	Halt Stroke
	// Dialog is what the agent asks when blocked, or zero if the adapter knows no more than Detail.
	Dialog Dialog
	// Received is when a signal last showed that the agent got the newest of the pane's Pointers, or zero.
	Received time.Time
	// ContextFull is set, with [StateAPIError], if the conversation is too long for the model, so that no retry helps.
	ContextFull bool
	// Why is what mam explain shows.
	Why Why
}

// Because returns the observation with a rule for its [Why].
func (o Observation) Because(rule string) Observation {
	o.Why.Rule = rule
	return o
}

// Why says how an adapter came to its judgement.
type Why struct {
	// Rule is the pattern, or in a few words the reason, that decided.
	Rule string
	// Matched is the text on the screen that it matched, a line for each row, if any.
	Matched string
}

// MaxDenials is how many denials one observation carries.
const MaxDenials = 32

// Denial is something that the agent's own policy or sandbox refused, with no dialog.
type Denial struct {
	// ID is the same at every look, and differs from that of any other denial in the
	// conversation: a tool call's id, for one. The host logs each once, and drops one with none.
	ID string
	// At is when the agent recorded it, or zero if the agent does not say.
	At time.Time
	// What names the attempt in one line, such as "Write .npmrc".
	What string
	// Reason is the agent's own words.
	Reason string
}

// Box is the agent's input box.
type Box struct {
	// Readable is false when no box is on the screen, or its text cannot be told from a hint.
	Readable bool
	// Text is what has been typed, a line for each row. A placeholder is not text.
	Text string
}
