package hermes

import (
	"encoding/json"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/sqlite"
)

// busy reports whether the gateway has work for any of these conversations. It goes on with no pane.
func (s store) busy(ids ...sdk.ConversationID) (bool, error) {
	if !s.gateway {
		return false, nil
	}
	var busy bool
	err := s.tx.QueryRow(`WITH ids AS (SELECT value FROM json_each(?1)) SELECT
		EXISTS (SELECT 1 FROM session_admissions WHERE target_session_id IN ids AND status IS NOT 'terminal') OR
		EXISTS (SELECT 1 FROM worker_executions WHERE session_id IN ids AND status IS NOT 'terminal') OR
		EXISTS (SELECT 1 FROM session_turn_leases WHERE conversation_id IN ids AND coalesce(expires_at > ?2, 1)) OR
		EXISTS (SELECT 1 FROM compression_locks WHERE session_id IN ids AND coalesce(expires_at > ?2, 1))`,
		list(ids), secondsOf(time.Now())).Scan(&busy)
	if err != nil {
		return false, unrecognised(err)
	}
	return busy, nil
}

// lineage returns the rows that the gateway keeps under one id, and deletes together.
func (s store) lineage(id sdk.ConversationID) ([]sdk.ConversationID, error) {
	if !s.gateway {
		return nil, nil
	}
	var receipt struct{ Lineage []sdk.ConversationID }
	values, err := sqlite.Column[[]byte](s.tx, "SELECT value FROM state_meta WHERE key = ?",
		"gateway.local_policy.v1:"+id)
	if len(values) > 0 {
		err = json.Unmarshal(values[0], &receipt)
	}
	if err != nil {
		return nil, unrecognised(err)
	}
	return receipt.Lineage, nil
}
