package codex

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
	"mam.local/mam/sdk/uuids"
)

// database returns the latest generation of <kind>_<number>.sqlite, or nothing.
func (s store) database(kind string) (string, error) {
	names, err := record.Names(s.databases)
	path, latest := "", -1
	for _, name := range names {
		number := strings.TrimSuffix(strings.TrimPrefix(name, kind+"_"), ".sqlite")
		if n, err := strconv.Atoi(number); err == nil && n > latest && name == kind+"_"+number+".sqlite" {
			path, latest = filepath.Join(s.databases, name), n
		}
	}
	return path, err
}

// query does nothing if there is no such database.
func (s store) query(ctx context.Context, kind string, read func(*sql.Tx) error) error {
	path, err := s.database(kind)
	if path == "" || err != nil {
		return err
	}
	if err := sqlite.Read(ctx, path, read); err != nil {
		return fmt.Errorf(
			"%s is unreadable, or of a layout that this adapter does not know (look for an upgrade): %w", path, err)
	}
	return nil
}

// row is a thread in the state database.
type row struct {
	sdk.Conversation
	rollout, source string
}

func selectRows(tx *sql.Tx, where, value string) ([]row, error) {
	return sqlite.Rows(tx, func(rows *sql.Rows, r *row) error {
		var updated int64
		err := rows.Scan(&r.ID, &r.Folder, &r.Title, &updated, &r.rollout, &r.source)
		r.ID, r.Updated = lower(r.ID), time.Unix(updated, 0)
		return err
	}, "SELECT id, cwd, title, updated_at, rollout_path, source FROM threads WHERE "+where, value)
}

// family is a thread and its sub-agents at every depth, each after its parent.
type family struct {
	ids   []sdk.ConversationID
	rows  map[sdk.ConversationID]row
	files rollouts
	// unspawned are the sub-agents that only their own header ties to a parent. Codex does not delete them with it.
	unspawned []sdk.ConversationID
	// unlisted names the folders of rollouts that could not be read.
	unlisted error
}

func (s store) family(ctx context.Context, id sdk.ConversationID) (family, error) {
	f := family{ids: []sdk.ConversationID{id}}
	f.files, f.unlisted = s.allRollouts()
	err := s.query(ctx, "state", func(tx *sql.Tx) error {
		f.ids, f.rows, f.unspawned = f.ids[:1], map[sdk.ConversationID]row{}, nil
		unspawned, err := f.unspawnedByParent(tx)
		if err != nil {
			return err
		}
		for i := 0; i < len(f.ids); i++ {
			rows, err := selectRows(tx, "id = ?", string(f.ids[i]))
			if err != nil {
				return err
			}
			for _, r := range rows {
				f.rows[r.ID] = r
			}
			children, err := sqlite.Column[sdk.ConversationID](tx,
				"SELECT child_thread_id FROM thread_spawn_edges WHERE parent_thread_id = ? ORDER BY 1", f.ids[i])
			if err != nil {
				return err
			}
			f.adopt(children)
			f.adopt(unspawned[f.ids[i]])
			f.unspawned = append(f.unspawned, unspawned[f.ids[i]]...)
		}
		return nil
	})
	if _, indexed := f.rows[id]; err == nil && !indexed && len(f.files[id]) > 0 {
		f.adoptByHeader()
	}
	return f, err
}

// unspawnedByParent finds the threads, younger than the family, that /review, /side and the like have run.
func (f *family) unspawnedByParent(tx *sql.Tx) (map[sdk.ConversationID][]sdk.ConversationID, error) {
	columns, err := sqlite.Columns(tx, "threads")
	if err != nil {
		return nil, err
	}
	secondary := "source LIKE '{%'"
	if slices.Contains(columns, "thread_source") {
		secondary += " OR thread_source != 'user'"
	}
	ids, err := sqlite.Column[sdk.ConversationID](tx, "SELECT lower(id) FROM threads WHERE ("+secondary+
		") AND id NOT IN (SELECT child_thread_id FROM thread_spawn_edges) ORDER BY 1")
	children := map[sdk.ConversationID][]sdk.ConversationID{}
	for _, id := range ids {
		if len(f.files[id]) == 0 || older(id, f.ids[0]) {
			continue
		}
		if h, err := readHeader(f.files[id][0]); err == nil && h.ID == id {
			children[h.Parent] = append(children[h.Parent], id)
		}
	}
	return children, err
}

func (f *family) adopt(children []sdk.ConversationID) {
	for _, child := range children {
		if uuids.Valid(child) && !slices.Contains(f.ids, lower(child)) {
			f.ids = append(f.ids, lower(child))
		}
	}
}

// adoptByHeader is the slow way, for a thread that the database has not indexed.
func (f *family) adoptByHeader() {
	children := map[sdk.ConversationID][]sdk.ConversationID{}
	for id, paths := range f.files {
		if h, err := readHeader(paths[0]); err == nil && h.ID == id && h.Parent != "" {
			children[h.Parent] = append(children[h.Parent], id)
		}
	}
	for i := 0; i < len(f.ids); i++ {
		f.adopt(slices.Sorted(slices.Values(children[f.ids[i]])))
	}
}

// threadsOf returns a folder's own threads, newest first, and all rollouts. Those say what
// exists, and the database spares reading those that it has indexed.
func (s store) threadsOf(ctx context.Context, folder string) ([]row, rollouts, error) {
	files, err := s.allRollouts()
	if err != nil {
		return nil, nil, err
	}
	var rows []row
	var indexed []sdk.ConversationID
	err = s.query(ctx, "state", func(tx *sql.Tx) (err error) {
		indexed, err = sqlite.Column[sdk.ConversationID](tx, "SELECT lower(id) FROM threads")
		if err != nil {
			return err
		}
		spellings, err := sqlite.Spellings(tx, "SELECT DISTINCT cwd FROM threads", folder)
		if err != nil {
			return err
		}
		rows, err = selectRows(tx, "cwd IN (SELECT value FROM json_each(?))", spellings)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	rows = slices.DeleteFunc(rows, func(r row) bool { return isSubagent(r.source) || len(files[r.ID]) == 0 })
	for i, r := range rows {
		rows[i].Folder, rows[i].rollout = folder, files.live(r.ID)
	}
	unindexed := maps.Clone(files)
	for _, id := range indexed {
		delete(unindexed, id)
	}
	for id, paths := range unindexed {
		h, err := readHeader(paths[0])
		if err == nil && h.ID == id && folders.Same(h.Cwd, folder) && !h.subagent() {
			live := files.live(id)
			c := sdk.Conversation{ID: id, Folder: folder, Title: firstPrompt(paths[0]), Updated: modified(live)}
			rows = append(rows, row{Conversation: c, rollout: live})
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(b.ID, a.ID)) })
	return rows, files, nil
}
