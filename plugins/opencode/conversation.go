package opencode

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
	"mam.local/mam/sdk/sqlite"
)

// List implements [sdk.Adapter]. The newest conversation comes first.
func (Adapter) List(ctx context.Context, home sdk.Home, folder string) ([]sdk.Conversation, error) {
	var list []sdk.Conversation
	err := read(ctx, home, func(tx *sql.Tx) error {
		spellings, err := spellingsOf(tx, folder)
		if err != nil {
			return err
		}
		list, err = sqlite.Rows(tx, func(rows *sql.Rows, c *sdk.Conversation) error {
			var updated int64
			err := rows.Scan(&c.ID, &c.Title, &updated)
			c.Folder, c.Updated = folder, time.UnixMilli(updated)
			return err
		}, `SELECT id, substr(title, 1, 200), time_updated FROM session
			WHERE directory IN (SELECT value FROM json_each(?)) AND parent_id IS NULL
			ORDER BY time_updated DESC, id`, spellings)
		return err
	})
	return list, err
}

// Verify implements [sdk.Adapter].
func (Adapter) Verify(ctx context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	if !idShape.MatchString(string(req.ID)) {
		return sdk.Verification{}, nil
	}
	s, err := storeOf(home)
	if err != nil {
		return sdk.Verification{}, err
	}
	v := sdk.Verification{WellFormed: true, ID: req.ID, Belongs: sdk.Unknown}
	err = read(ctx, home, func(tx *sql.Tx) (err error) {
		v.Folder, v.Exists, err = folderOf(tx, req.ID)
		if err == nil {
			v.Trace, err = hasRows(tx, req.ID)
		}
		return err
	})
	if err != nil {
		return sdk.Verification{}, err
	}
	v.Trace = v.Trace || v.Exists || exists(s.path(diffFile(req.ID)))
	v.Belongs = folders.Compare(v.Folder, req.Folder)
	return v, nil
}

// hasRows looks for what hangs from a conversation's own row, and may outlast it.
func hasRows(tx *sql.Tx, id sdk.ConversationID) (bool, error) {
	found, _, err := one[bool](tx, `SELECT EXISTS (SELECT 1 FROM event WHERE aggregate_id = ?1)
		OR EXISTS (SELECT 1 FROM message WHERE session_id = ?1) OR EXISTS (SELECT 1 FROM part WHERE session_id = ?1)
		OR EXISTS (SELECT 1 FROM session WHERE parent_id = ?1)`, id)
	return found, err
}

// Usage implements [sdk.Adapter]. OpenCode counts reasoning apart from output, and both are billed as output.
func (Adapter) Usage(ctx context.Context, home sdk.Home, id sdk.ConversationID) (sdk.Usage, error) {
	if err := checkID(id); err != nil {
		return sdk.Usage{}, err
	}
	var u sdk.Usage
	err := read(ctx, home, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, family+`SELECT
			CAST(total(data ->> '$.tokens.input') AS INT),
			CAST(total(data ->> '$.tokens.output') + total(data ->> '$.tokens.reasoning') AS INT),
			CAST(total(data ->> '$.tokens.cache.read') AS INT), CAST(total(data ->> '$.tokens.cache.write') AS INT)
			FROM message WHERE session_id IN family`, id).
			Scan(&u.InputTokens, &u.OutputTokens, &u.CacheReadTokens, &u.CacheWriteTokens)
		if err != nil {
			return err
		}
		// A summary is the model's note to itself when the conversation is compacted.
		texts, err := sqlite.Column[string](tx, `SELECT coalesce(data ->> 'text', '') FROM part WHERE message_id = (
				SELECT id FROM message
				WHERE session_id = ? AND data ->> 'finish' = 'stop' AND data ->> 'summary' IS NOT 1
				ORDER BY time_created DESC, id DESC LIMIT 1)
			AND data ->> 'type' = 'text' ORDER BY id`, id)
		u.LastReply = strings.Join(texts, "\n")
		return err
	})
	return u, err
}
