package opencode

import (
	"database/sql"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
)

const (
	// ruleError begins the error of a call that a rule denied. The rules follow it, as JSON.
	ruleError = "The user has specified a rule which prevents you from using this specific tool call"
	// lastParts is how many of a conversation's parts a look reads, and jobsParts how many a thorough one does.
	lastParts, jobsParts = 20, 4000
)

// denials reads those of a conversation and its sub-agents. A tool that a rule denies outright
// is never offered to the model, and leaves no record.
func denials(tx *sql.Tx, id sdk.ConversationID, pane sdk.Pane) ([]sdk.Denial, error) {
	parts := lastParts
	if record.Thorough(pane) {
		parts = jobsParts
	}
	found, err := sqlite.Rows(tx, func(rows *sql.Rows, d *sdk.Denial) error {
		var tool string
		var input []byte
		var at int64
		err := rows.Scan(&d.ID, &at, &tool, &input)
		d.At, d.What, d.Reason = time.UnixMilli(at), record.Attempt(tool, input, pane.Folder), ruleError
		return err
	}, family+`SELECT id, coalesce(data ->> '$.state.time.end', 0), coalesce(data ->> '$.tool', ''),
		data -> '$.state.input'
		FROM part WHERE rowid IN (SELECT rowid FROM part WHERE session_id IN family ORDER BY rowid DESC LIMIT ?2)
		AND CASE WHEN instr(data, ?3) AND json_valid(data) THEN instr(data ->> '$.state.error', ?3) = 1 END`,
		id, parts, ruleError)
	return record.Latest(found), err
}
