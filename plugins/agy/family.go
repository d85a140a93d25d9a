package agy

import (
	"context"
	"database/sql"
	"os"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
	"mam.local/mam/sdk/uuids"
)

// generated is agy's own part of a brain folder.
const generated = ".system_generated"

// family is a conversation with its sub-agents, which are conversations too.
type family struct {
	metadata
	// ids has the conversation first, and each parent before its children.
	ids []sdk.ConversationID
	// unproven are named as sub-agents, but have no record that confirms it.
	unproven []sdk.ConversationID
}

// family takes a child's word for who its parent is, since a fork may carry a
// copy of the original's list of sub-agents.
func (x index) family(ctx context.Context, id sdk.ConversationID) (family, error) {
	m, err := x.metadata(ctx, id)
	f := family{metadata: m, ids: []sdk.ConversationID{id}}
	for i := 0; err == nil && i < len(f.ids); i++ {
		err = x.addChildren(ctx, &f, f.ids[i])
	}
	return f, err
}

func (x index) addChildren(ctx context.Context, f *family, parent sdk.ConversationID) error {
	named, err := x.namedChildren(ctx, parent)
	if err != nil {
		return err
	}
	for _, child := range named {
		left := x.entries(child, kinds...)
		if len(left) == 0 || slices.Contains(f.ids, child) {
			continue
		}
		m, err := x.metadata(ctx, child)
		if err != nil {
			return err
		}
		// An interrupted purge may leave the log of a database that it had judged.
		onlyLog := len(left) == len(x.entries(child, logIndex, databaseLog))
		switch {
		case m.parent == parent, onlyLog:
			f.ids = append(f.ids, child)
		case !m.found && m.parent == "":
			f.unproven = append(f.unproven, child)
		}
	}
	return nil
}

func (x index) namedChildren(ctx context.Context, parent sdk.ConversationID) ([]sdk.ConversationID, error) {
	rows, err := x.summariesOf(ctx, parent)
	if err != nil {
		return nil, err
	}
	var named []sdk.ConversationID
	for _, row := range rows {
		if row.parent == parent && uuids.Valid(row.id) {
			named = append(named, row.id)
		}
	}
	for _, folder := range x.entries(parent, brainFolder) {
		if isLink(x.path(folder.path)) {
			continue
		}
		names, err := record.Names(x.path(folder.path, generated, "subagents"))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if child, ok := uuids.FromName(name, ".json"); ok {
				named = append(named, lower(child))
			}
		}
	}
	slices.Sort(named)
	return slices.Compact(named), nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// forks returns the stored conversations that the index gives this parent, and that are not nested in it.
func (x index) forks(ctx context.Context, id sdk.ConversationID) ([]sdk.Copy, error) {
	var ids []sdk.ConversationID
	err := sqlite.Read(ctx, x.path(summaries), func(tx *sql.Tx) (err error) {
		ids, err = sqlite.Column[sdk.ConversationID](tx, `SELECT lower(conversation_id) FROM conversation_summaries
			WHERE coalesce(nesting_depth, 0) = 0 AND parent_conversation_id = ? COLLATE NOCASE ORDER BY 1`, id)
		return err
	})
	if record.Absent(err) {
		return nil, nil
	}
	var copies []sdk.Copy
	for _, fork := range ids {
		if files := x.entries(fork, database, legacyFile); len(files) > 0 && fork != id {
			copies = append(copies, sdk.Copy{ID: fork, Path: x.path(files[0].path)})
		}
	}
	return copies, err
}
