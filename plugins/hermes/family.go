package hermes

import (
	"database/sql"
	"encoding/json"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/sqlite"
)

// link is a row that stems from another. Its markers tell a sub-agent from a
// branch or a reset, which are independent. A continuation inherits them.
type link struct {
	id, parent       sdk.ConversationID
	parentCompressed bool
	markers          struct {
		Delegate sdk.ConversationID `json:"_delegate_from"`
		Branched sdk.ConversationID `json:"_branched_from"`
		Reset    sdk.ConversationID `json:"_reset_from"`
	}
}

// delegatedBy is true of exactly the rows that Hermes's delete takes along.
func (l link) delegatedBy(id sdk.ConversationID) bool {
	return l.markers.Delegate == id || l.markers.Delegate != "" && l.parent == id
}

func (l link) continues(id sdk.ConversationID) bool {
	return l.parent == id && l.parentCompressed && l.markers.Delegate != id && l.markers.Branched != id &&
		l.markers.Reset != id
}

func (s store) links() ([]link, error) {
	links, err := sqlite.Rows(s.tx, func(rows *sql.Rows, l *link) error {
		var config []byte
		if err := rows.Scan(&l.id, &l.parent, &l.parentCompressed, &config); err != nil {
			return err
		}
		return json.Unmarshal(config, &l.markers)
	}, `SELECT s.id, coalesce(s.parent_session_id, ''), p.end_reason IS ?, coalesce(nullif(s.model_config, ''), '{}')
		FROM sessions s LEFT JOIN sessions p ON p.id = s.parent_session_id
		WHERE s.parent_session_id IS NOT NULL OR instr(s.model_config, '"_delegate_from"')
			OR instr(s.model_config, '"_branched_from"') ORDER BY s.id`, endedByCompression)
	if err != nil {
		return nil, unrecognised(err)
	}
	return links, nil
}

// family is a conversation with all that goes with it.
type family struct {
	// members begins with the conversation, and has each row after the one that it stems from.
	members []sdk.ConversationID
	// chain is the conversation and its continuations, which each need a delete of their own.
	chain []sdk.ConversationID
	// above are the rows through which a process may be working on this one.
	above []sdk.ConversationID
	// copies hold messages of the chain: its branches, and the earlier rows of which it is a continuation.
	copies []sdk.ConversationID
}

func (s store) family(id sdk.ConversationID) (family, error) {
	links, err := s.links()
	if err != nil {
		return family{}, err
	}
	lineage, err := s.lineage(id)
	f := family{members: []sdk.ConversationID{id}, chain: []sdk.ConversationID{id}}
	for _, member := range lineage {
		f.members = with(f.members, member)
	}
	for i := 0; i < len(f.members); i++ {
		for _, l := range links {
			switch {
			case l.delegatedBy(f.members[i]):
				f.members = with(f.members, l.id)
			case l.continues(f.members[i]):
				f.members, f.chain = with(f.members, l.id), with(f.chain, l.id)
			}
		}
	}
	line := []sdk.ConversationID{id}
	for i := 0; i < len(line); i++ {
		for _, l := range links {
			if l.id == line[i] && l.parent != "" && (l.delegatedBy(l.parent) || l.continues(l.parent)) {
				line = with(line, l.parent)
			}
		}
	}
	f.above = line[1:]
	for _, l := range links {
		switch {
		case slices.Contains(f.chain, l.markers.Branched) && !slices.Contains(f.members, l.id):
			f.copies = with(f.copies, l.id)
		case l.id == id && l.continues(l.parent):
			f.copies = with(f.copies, l.parent)
		}
	}
	return f, err
}

func with(ids []sdk.ConversationID, id sdk.ConversationID) []sdk.ConversationID {
	if slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}

// list spells ids for SQLite's json_each.
func list(ids []sdk.ConversationID) string {
	text, _ := json.Marshal(ids) // Strings always encode.
	return string(text)
}
