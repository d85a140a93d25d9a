package agy

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
	"mam.local/mam/sdk/uuids"
)

// summaries is agy's index of conversations. It is derived, and may miss some.
const summaries = "conversation_summaries.db"

// metadata is what is recorded of where a conversation belongs.
type metadata struct {
	found   bool
	folders []string
	// parent is set for a sub-agent.
	parent sdk.ConversationID
}

func unrecognised(what string) error {
	return fmt.Errorf("mam does not recognise %s: use agy's own /resume list for this conversation, "+
		"and look for a newer adapter", what)
}

// readMetadata reads a conversation's own database.
func readMetadata(ctx context.Context, path string, id sdk.ConversationID) (metadata, error) {
	var m metadata
	err := sqlite.Read(ctx, path, func(tx *sql.Tx) error {
		m = metadata{}
		var tables, version int
		err := tx.QueryRow("SELECT (SELECT count(*) FROM sqlite_master), user_version FROM pragma_user_version").
			Scan(&tables, &version)
		if err != nil || tables == 0 {
			return err // A running agy can bring back a deleted database as an empty file.
		}
		if version != 1 {
			return unrecognised(fmt.Sprintf("version %d of this database", version))
		}
		owners, ownersErr := sqlite.Column[sdk.ConversationID](tx, "SELECT cascade_id FROM trajectory_meta")
		blobs, blobsErr := sqlite.Column[[]byte](tx, "SELECT data FROM trajectory_metadata_blob WHERE id = 'main'")
		if err := errors.Join(ownersErr, blobsErr); err != nil {
			return unrecognised(fmt.Sprintf("its tables (%v)", err))
		}
		if slices.ContainsFunc(owners, func(owner sdk.ConversationID) bool { return !uuids.Same(owner, id) }) {
			return unrecognised("a database that is named for one conversation and holds another")
		}
		m, err = decodeMetadata(slices.Concat(blobs...))
		return err
	})
	if record.Absent(err) {
		return metadata{}, nil
	}
	return m, err
}

func decodeMetadata(blob []byte) (metadata, error) {
	const workspaceField, folderField, parentField, urisField = 1, 1, 5, 7
	fields, err := byteFields(blob)
	var uris []string
	for _, workspace := range fields[workspaceField] {
		inner, innerErr := byteFields([]byte(workspace))
		uris, err = append(uris, inner[folderField]...), errors.Join(err, innerErr)
	}
	if err != nil {
		return metadata{}, unrecognised(fmt.Sprintf("its metadata (%v)", err))
	}
	m := metadata{found: true, folders: foldersOf(append(uris, fields[urisField]...))}
	for _, parent := range fields[parentField] {
		m.parent = lower(sdk.ConversationID(parent))
	}
	return m, nil
}

// byteFields returns the strings and messages in a protobuf message, whose schema is not published.
func byteFields(message []byte) (map[protowire.Number][]string, error) {
	fields := map[protowire.Number][]string{}
	for len(message) > 0 {
		number, wireType, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil, protowire.ParseError(size)
		}
		if wireType == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			value, _ := protowire.ConsumeString(message[tag:])
			fields[number] = append(fields[number], value)
		}
		message = message[size:]
	}
	return fields, nil
}

func foldersOf(uris []string) []string {
	var folders []string
	for _, uri := range uris {
		if u, err := url.Parse(uri); err == nil && u.Scheme == "file" && filepath.IsAbs(u.Path) {
			folders = append(folders, filepath.Clean(u.Path))
		}
	}
	return folders
}

// summary is a row of the index.
type summary struct {
	metadata
	id sdk.ConversationID
}

// summariesOf returns the rows of a conversation and of its sub-agents. A fork
// may name a parent too, but is not nested.
func (s store) summariesOf(ctx context.Context, id sdk.ConversationID) ([]summary, error) {
	const query = `SELECT lower(conversation_id),
			iif(nesting_depth > 0, lower(coalesce(parent_conversation_id, '')), ''), workspace_uris
		FROM conversation_summaries
		WHERE conversation_id = ?1 COLLATE NOCASE OR nesting_depth > 0 AND parent_conversation_id = ?1 COLLATE NOCASE`
	var found []summary
	err := sqlite.Read(ctx, s.path(summaries), func(tx *sql.Tx) (err error) {
		found, err = sqlite.Rows(tx, func(rows *sql.Rows, row *summary) error {
			var list []byte
			var uris []string
			err := rows.Scan(&row.id, &row.parent, &list)
			if json.Unmarshal(list, &uris) == nil {
				row.folders = foldersOf(uris)
			}
			return err
		}, query, id)
		if err != nil {
			return unrecognised(fmt.Sprintf("this index (%v)", err))
		}
		return nil
	})
	if record.Absent(err) {
		return nil, nil
	}
	return found, err
}

// metadata prefers a conversation's own database to the index.
func (x index) metadata(ctx context.Context, id sdk.ConversationID) (metadata, error) {
	var m metadata
	var err error
	// Behind a link is another conversation's database, or one that is not agy's to answer for.
	if files := x.entries(id, database); len(files) > 0 && !isLink(x.path(files[0].path)) {
		m, err = readMetadata(ctx, x.path(files[0].path), id)
		if err != nil || len(m.folders) > 0 {
			return m, err
		}
	}
	rows, err := x.summariesOf(ctx, id)
	if i := slices.IndexFunc(rows, func(row summary) bool { return row.id == id }); i >= 0 {
		m.folders = rows[i].folders
		if !m.found {
			m.parent = rows[i].parent
		}
	}
	return m, err
}
