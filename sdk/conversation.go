package sdk

import "time"

// ConversationID is the agent's own name for a conversation.
type ConversationID string

// Origin says where a conversation began, relative to a pane's process.
type Origin string

// Only a conversation that provably began in a session is erased with it.
const (
	OriginUnknown   Origin = "unknown"
	OriginHere      Origin = "here"
	OriginElsewhere Origin = "elsewhere"
)

// Discovery is the conversation that a pane holds.
type Discovery struct {
	// ID is empty unless a record, a lock or a pointer proves it.
	ID     ConversationID
	Origin Origin
	// Stored is set once the conversation has a record that could be resumed.
	Stored bool
}

// Conversation is one row of a listing.
type Conversation struct {
	ID      ConversationID
	Folder  string
	Title   string
	Updated time.Time
}

// VerifyRequest names a conversation, and optionally the folder that it should belong to.
type VerifyRequest struct {
	ID     ConversationID
	Folder string
}

// Answer is a yes or no that may be out of reach.
type Answer string

// Unknown blocks whatever destroys.
const (
	Unknown Answer = "unknown"
	Yes     Answer = "yes"
	No      Answer = "no"
)

// Verification is what is stored under an id.
type Verification struct {
	// WellFormed is false for anything that is not a whole id of this agent.
	// The other fields are then unset.
	WellFormed bool
	// ID is the spelling under which the agent would resume the conversation.
	ID ConversationID
	// Exists is set when the conversation can be resumed.
	Exists bool
	// Trace is set when anything names the id, even what a purge would leave.
	Trace bool
	// Folder is where the conversation began, or empty if that is not recorded.
	Folder string
	// Belongs says whether that is the request's folder.
	Belongs Answer
}

// ConversationRequest names a conversation, with the processes that might hold it.
type ConversationRequest struct {
	ID ConversationID
	// Processes are all the live processes that the host can see.
	Processes []Process
	// Held maps a pid to the conversation that mam has proven it to hold.
	Held map[int]ConversationID
	// AssumeFree asks Purge for the plan as it will be once every holder has ended.
	// The host only shows such a plan.
	AssumeFree bool
}

// Use says whether a conversation is held.
type Use struct {
	InUse Answer
	// Holders are the processes that hold it, or that cannot be ruled out.
	Holders []Holder
}

// Holder is one reason to leave a conversation alone.
type Holder struct {
	// PID is zero when no process can be named.
	PID    int
	Reason string
}

// PurgePlan is how to erase one conversation and its sub-agents.
type PurgePlan struct {
	// Steps run in order, and stop at the first that fails. Evidence of
	// ownership goes last, so that an interrupted purge can be planned again.
	Steps []Step
	// Subagents are the conversations that go with this one.
	Subagents []ConversationID
	// Residue belongs to the conversation, but must not be or cannot be removed.
	Residue []Residue
	// Shared are absolute paths of files and folders that serve other
	// conversations too and may hold traces of this one.
	Shared []string
	// Copies are other conversations that hold messages of this one, such as its forks.
	// The steps leave them alone. The host reports each as residue, unless it erases that too.
	Copies []Copy
}

// Copy is a conversation that holds messages of another.
type Copy struct {
	ID ConversationID
	// Path is the absolute path of the file or database that it is in.
	Path string
	// Dependent is set if it reads those messages from the other's records.
	// The host then takes none of the steps for as long as the copy is there.
	Dependent bool
}

// Step removes a path, or runs the agent's own delete command.
type Step struct {
	// Root is an erasable root, and Path a clean relative path below it. For a
	// command they name the file or database that it changes.
	Root RootName
	Path string
	// Command holds arguments for the agent's executable. If it is set, the host
	// runs it and removes nothing itself.
	Command []string
	// Bytes is the size of what a command removes. The host measures paths itself.
	Bytes int64
	// Display stands for Path in output, where the name holds a secret.
	Display string
	// What says in a few words what this is, such as "transcript".
	What string
	// Evidence names the entry in a folder that proves whose the folder is. The host removes it last.
	Evidence string
}

// Residue is something of a conversation's that stays.
type Residue struct {
	// Path is absolute.
	Path   string
	Reason string
}

// Usage is what a conversation has cost, sub-agents included, and what it last said.
type Usage struct {
	// InputTokens leaves out those read from or written to a cache.
	InputTokens      int64
	OutputTokens     int64
	CacheReadTokens  int64
	CacheWriteTokens int64
	LastReply        string
}
