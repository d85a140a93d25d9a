package session

import (
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
)

// Conversation is one that a session has held.
type Conversation struct {
	ID sdk.ConversationID `json:"id"`
	// BeganHere is set only on proof. It is what allows a purge with the session.
	BeganHere bool `json:"began_here"`
	// Stored is set once the agent was seen to have a record of it.
	Stored bool      `json:"stored"`
	Seen   time.Time `json:"seen"`
	// Tokens is its cost when its last job ended.
	Tokens Tokens `json:"tokens,omitzero"`
	// Erasure is set once mam has begun to purge it. It tells a conversation that is gone from one that is lost.
	Erasure *Erasure `json:"erasure,omitempty"`
}

// Erasure is what a purge knew of a conversation, and could not find out again.
type Erasure struct {
	Copies []Copy `json:"copies,omitempty"`
}

// Copy is another conversation that holds messages of an erased one.
type Copy struct {
	ID   sdk.ConversationID `json:"id"`
	Path string             `json:"path"`
}

// NoteErasure records that a conversation is being purged, if the session has held it.
func (s *Session) NoteErasure(id sdk.ConversationID, e Erasure) {
	for i, c := range s.Conversations {
		if strings.EqualFold(string(c.ID), string(id)) {
			s.Conversations[i].Erasure = &e
		}
	}
}

// Conversation returns the present conversation. Its ID is empty until one is proven.
func (s Session) Conversation() Conversation {
	if len(s.Conversations) == 0 {
		return Conversation{}
	}
	return s.Conversations[len(s.Conversations)-1]
}

// Follow records the conversation that the pane was found to hold, and reports whether that was news.
func (s *Session) Follow(found sdk.Discovery, now time.Time) bool {
	if found.ID == "" {
		return false
	}
	before := s.Conversation()
	if s.Adopted && len(s.Conversations) == 0 {
		// The agent ran before the session did, so what it began is not the session's.
		found.Origin = sdk.OriginElsewhere
	}
	c := Conversation{ID: found.ID, BeganHere: found.Origin == sdk.OriginHere, Seen: now}
	list := slices.Clone(s.Conversations)
	if i := slices.IndexFunc(list, func(c Conversation) bool { return c.ID == found.ID }); i >= 0 {
		c = list[i]
		// The proof of origin may come only with the first stored line.
		c.BeganHere = c.BeganHere || !c.Stored && found.Origin == sdk.OriginHere && (!s.Adopted || i > 0)
		list = slices.Delete(list, i, i+1)
	}
	if found.Stored {
		c.Stored, c.Erasure = true, nil
	}
	list = append(list, c)
	s.Conversations = list
	return c != before
}
