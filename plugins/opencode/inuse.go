package opencode

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/sqlite"
)

// InUse implements [sdk.Adapter]. OpenCode takes no lock and records no process,
// and its delete command takes a conversation that is on a screen.
func (Adapter) InUse(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	if err := checkID(req.ID); err != nil {
		return sdk.Use{}, err
	}
	search := holder.NewSearch(req, false)
	err := read(ctx, home, func(tx *sql.Tx) error {
		folder, stored, err := folderOf(tx, req.ID)
		if err != nil || !stored {
			return err
		}
		sure := req
		sure.Held, err = stillHeld(tx, req)
		if err != nil {
			return err
		}
		search = holder.NewSearch(sure, false)
		search.Unrecorded(folder, func(p sdk.Process) bool { return holder.Runs(p, executable) })
		return nil
	})
	if err != nil {
		search.Doubt(0, err.Error())
	}
	return search.Use(), nil
}

// stillHeld corrects what mam has proven. To hold a conversation's parent or
// sub-agent is to hold it. And a pointer proves only where a pane was: if a
// person has typed in this conversation since, it may have been in that pane.
func stillHeld(tx *sql.Tx, req sdk.ConversationRequest) (map[int]sdk.ConversationID, error) {
	kin, err := sqlite.Column[sdk.ConversationID](tx, family+`, above(id) AS (
			SELECT ?1 UNION SELECT s.parent_id FROM session s JOIN above a USING (id) WHERE s.parent_id IS NOT NULL)
		SELECT id FROM family UNION SELECT id FROM above`, req.ID)
	if err != nil {
		return nil, err
	}
	typed, err := lastPrompt(tx, req.ID)
	if err != nil {
		return nil, err
	}
	held := maps.Clone(req.Held)
	for _, p := range req.Processes {
		switch id := held[p.PID]; {
		case slices.Contains(kin, id):
			held[p.PID] = req.ID
		case id != "" && typed.at > startOf(p) && !pointerShape.MatchString(typed.text):
			proven, err := lastPrompt(tx, id)
			if err != nil {
				return nil, err
			}
			if proven.at < typed.at {
				delete(held, p.PID)
			}
		}
	}
	return held, nil
}
