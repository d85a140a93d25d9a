package view

import (
	"time"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Purge is what a purge did, or would do.
type Purge struct {
	Agent           string               `json:"agent"`
	ConversationIDs []sdk.ConversationID `json:"conversation_ids"`
	Subagents       []sdk.ConversationID `json:"subagents"`
	DryRun          bool                 `json:"dry_run"`
	Planned         []purge.Item         `json:"planned"`
	// Bytes is the size of what was removed, or in a dry run of what is planned.
	Bytes    int64           `json:"bytes"`
	Removed  []purge.Item    `json:"removed"`
	Residual []purge.Residue `json:"residual"`
	Shared   []string        `json:"shared"`
}

// OfPurge returns a report's view.
func OfPurge(agent string, r purge.Report, dryRun bool) Purge {
	v := Purge{
		Agent: agent, ConversationIDs: array(r.Conversations), Subagents: array(r.Subagents), DryRun: dryRun,
		Planned: array(r.Planned), Removed: array(r.Removed), Residual: array(r.Residue), Shared: array(r.Shared),
	}
	counted := r.Removed
	if dryRun {
		counted = r.Planned
	}
	for _, item := range counted {
		v.Bytes += item.Bytes
	}
	return v
}

// SessionPurge is the outcome of a stop that purges.
type SessionPurge struct {
	Name session.Name `json:"name"`
	Purge
	Kept           []purge.Kept `json:"kept"`
	SessionRemoved bool         `json:"session_removed"`
}

// OfSessionPurge returns the view of a session's purge.
func OfSessionPurge(s session.Session, r purge.Report, kept []purge.Kept, dryRun bool) SessionPurge {
	return SessionPurge{Name: s.Name, Purge: OfPurge(s.Spec.Agent, r, dryRun), Kept: array(kept)}
}

// StoredConversation is a row of a folder's conversations.
type StoredConversation struct {
	ConversationID sdk.ConversationID `json:"conversation_id"`
	Agent          string             `json:"agent"`
	Session        session.Name       `json:"session"`
	Folder         string             `json:"folder"`
	Title          string             `json:"title"`
	UpdatedAt      time.Time          `json:"updated_at,omitzero"`
}

// OfListed returns a listed conversation's view.
func OfListed(c purge.Listed) StoredConversation {
	return StoredConversation{c.ID, c.Agent, c.Session, c.Folder, c.Title, c.Updated.UTC()}
}

// Verification is what is stored under an id.
type Verification struct {
	ConversationID sdk.ConversationID `json:"conversation_id"`
	Agent          string             `json:"agent"`
	Exists         bool               `json:"exists"`
	Trace          bool               `json:"trace"`
	Folder         string             `json:"folder"`
	Belongs        sdk.Answer         `json:"belongs"`
}

// OfVerification returns a found conversation's view.
func OfVerification(c purge.Conversation) Verification {
	return Verification{c.ID, c.Agent, c.Exists, c.Trace || c.Exists, c.Folder, c.Belongs}
}

// Use says who holds a conversation.
type Use struct {
	ConversationID sdk.ConversationID `json:"conversation_id"`
	Agent          string             `json:"agent"`
	// InUse is set unless State is free.
	InUse   bool     `json:"in_use"`
	State   UseState `json:"state"`
	Holders []Holder `json:"holders"`
}

// UseState is free, in_use or unknown.
type UseState string

// Holder is a reason to leave a conversation alone.
type Holder struct {
	PID    int    `json:"pid"`
	Reason string `json:"reason"`
}

// OfUse returns the view of an in-use check.
func OfUse(c purge.Conversation, use sdk.Use) Use {
	state := map[sdk.Answer]UseState{sdk.No: "free", sdk.Yes: "in_use", sdk.Unknown: "unknown"}[use.InUse]
	return Use{
		c.ID, c.Agent, use.InUse != sdk.No, state, All(use.Holders, func(h sdk.Holder) Holder { return Holder(h) }),
	}
}

// array keeps an empty list from being printed as null.
func array[T any](items []T) []T { return append([]T{}, items...) }
