package view

import (
	"cmp"
	"time"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// PendingDiscovery stands for a conversation's id until that is proven.
const PendingDiscovery sdk.ConversationID = "pending-discovery"

// NoProcess is the state of a session whose agent does not run.
const NoProcess sdk.State = "none"

// Session is a session and what was seen of it.
type Session struct {
	Name           session.Name       `json:"name"`
	Agent          string             `json:"agent"`
	Roles          []session.Role     `json:"roles"`
	Status         session.Status     `json:"status"`
	State          sdk.State          `json:"state"`
	Detail         string             `json:"detail"`
	PID            int                `json:"pid"`
	ConversationID sdk.ConversationID `json:"conversation_id"`
	Conversations  []Conversation     `json:"conversations"`
	JobID          job.ID             `json:"job_id"`
	Queued         int                `json:"queued"`
	Drift          session.Drift      `json:"drift"`
	Tokens         session.Tokens     `json:"tokens"`
	Reason         string             `json:"reason,omitempty"`
	Workspace      string             `json:"workspace"`
	Folder         string             `json:"folder"`
	Model          string             `json:"model,omitempty"`
	Permissions    sdk.Permissions    `json:"permissions"`
	Mux            session.MuxKind    `json:"mux"`
	Pane           string             `json:"pane"`
	CreatedAt      time.Time          `json:"created_at"`
}

// Conversation is one that a session has held.
type Conversation struct {
	ID        sdk.ConversationID `json:"id"`
	BeganHere bool               `json:"began_here"`
}

// OfStanding returns the view of a session that has been looked at.
func OfStanding(st launch.Standing) Session {
	s := st.Session
	v := Session{
		Name: s.Name, Agent: s.Spec.Agent, Roles: s.Spec.Roles, Status: s.Status,
		State: cmp.Or(st.Look.State, NoProcess), Detail: text.Line(st.Look.Detail, 400), PID: s.Run.Agent.PID,
		ConversationID: cmp.Or(s.Conversation().ID, PendingDiscovery),
		Conversations: All(s.Conversations, func(c session.Conversation) Conversation {
			return Conversation{c.ID, c.BeganHere}
		}),
		Queued: len(st.Queue), Drift: st.Drift, Reason: s.Reason, Tokens: s.Tokens(),
		Workspace: s.Workspace, Folder: s.Spec.Folder, Model: s.Spec.Model, Permissions: s.Spec.Permissions,
		Mux: s.Run.Server.Kind, Pane: s.Run.Pane.ID, CreatedAt: s.Created,
	}
	if s.AtRest() || st.Drift == session.AgentExited {
		v.State = NoProcess
		v.PID = 0
	}
	if st.Look.Err != nil {
		v.Detail = text.Line(st.Look.Err.Error(), 400)
	}
	if len(st.Queue) > 0 && st.Queue[0].Status == job.Running {
		v.JobID = st.Queue[0].ID
		v.Queued--
	}
	return v
}
