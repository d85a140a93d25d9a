package session

import (
	"fmt"

	"mam.local/mam/sdk"
)

// Tokens is what some work has cost. Input leaves out what a cache served or stored.
type Tokens struct {
	Input      int64 `json:"input"`
	Output     int64 `json:"output"`
	CacheRead  int64 `json:"cache_read"`
	CacheWrite int64 `json:"cache_write"`
}

// Plus returns the sum.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{t.Input + u.Input, t.Output + u.Output, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite}
}

// Total adds up the kinds.
func (t Tokens) Total() int64 { return t.Input + t.Output + t.CacheRead + t.CacheWrite }

// String returns the total, as briefly as a column needs it, or nothing for none.
func (t Tokens) String() string {
	switch total := float64(t.Total()); {
	case total == 0:
		return ""
	case total < 1e4:
		return fmt.Sprintf("%.0f", total)
	case total < 1e6:
		return fmt.Sprintf("%.0fk", total/1e3)
	default:
		return fmt.Sprintf("%.1fM", total/1e6)
	}
}

// Tokens returns the cost of all the session's conversations, as last counted.
func (s Session) Tokens() (all Tokens) {
	for _, c := range s.Conversations {
		all = all.Plus(c.Tokens)
	}
	return all
}

// Count records a conversation's usage, and returns what it has cost since the last
// count. The first count of one that began elsewhere is only the mark to count from.
func (s *Session) Count(id sdk.ConversationID, u sdk.Usage) (spent Tokens) {
	for i := range s.Conversations {
		if c := &s.Conversations[i]; c.ID == id {
			before := c.Tokens
			c.Tokens = Tokens{u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens}
			if c.BeganHere || before != (Tokens{}) {
				spent = Tokens{
					max(0, c.Tokens.Input-before.Input), max(0, c.Tokens.Output-before.Output),
					max(0, c.Tokens.CacheRead-before.CacheRead), max(0, c.Tokens.CacheWrite-before.CacheWrite),
				}
			}
		}
	}
	return spent
}
