package codex

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
)

// Purge implements [sdk.Adapter]. Only Codex's own command can remove a thread's
// rows, and it takes the rollouts with them. It follows links, and whatever path
// the database holds, so it is planned only when all of that has been checked.
func (Adapter) Purge(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	s, f, err := open(ctx, home, req.ID)
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	p := planner{store: s, free: req.AssumeFree, PurgePlan: sdk.PurgePlan{Subagents: f.ids[1:], Copies: f.forks()}}
	if f.unlisted != nil {
		p.leave(s.path(sessions), fmt.Sprintf("it cannot be searched: %v", f.unlisted))
	}
	// The rows and rollouts go last: they say which sub-agents there are.
	p.Steps = slices.Concat(
		p.sideSteps(snapshots, "shell snapshot", f.ids...),
		p.sideSteps(capabilities, "thread reference", f.ids...),
		p.sideSteps(locks, "stale lock", f.ids[1:]...),
	)
	// Until the command has run, this lock lets it refuse a thread that has just been opened.
	lock := p.sideSteps(locks, "stale lock", f.ids[0])
	if err := p.removeThreads(ctx, f); err != nil {
		return sdk.PurgePlan{}, err
	}
	p.Steps = append(p.Steps, lock...)
	p.Shared, err = s.shared()
	return p.PurgePlan, err
}

type planner struct {
	store
	sdk.PurgePlan
	// doubted is set once the command might reach something that must stay.
	doubted bool
	// free is set if no lock will be held by the time of the purge.
	free bool
}

func (p *planner) leave(path, reason string) {
	p.Residue, p.doubted = append(p.Residue, sdk.Residue{Path: path, Reason: reason}), true
}

// reachable leaves a path that lies below a linked folder.
func (p *planner) reachable(path string) bool {
	for dir := filepath.Dir(path); dir != p.home; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			p.leave(path, "it lies below the link "+dir)
			return false
		}
	}
	return true
}

func (p *planner) removal(path, what string) sdk.Step {
	return sdk.Step{Root: homeRoot, Path: strings.TrimPrefix(path, p.home+"/"), What: what}
}

func (p *planner) sideSteps(folder, what string, ids ...sdk.ConversationID) (steps []sdk.Step) {
	paths, err := p.sideFiles(folder, ids...)
	if err != nil {
		p.leave(p.path(folder), fmt.Sprintf("it cannot be searched: %v", err))
	}
	for _, path := range paths {
		if folder == locks && !p.free && errors.Is(tryLock(path), syscall.EWOULDBLOCK) {
			p.leave(path, "a live process holds this lock")
		} else if p.reachable(path) {
			steps = append(steps, p.removal(path, what))
		}
	}
	return steps
}

func (p *planner) removeThreads(ctx context.Context, f family) error {
	var indexed, others []sdk.Step
	for _, id := range slices.Backward(f.ids) {
		r, hasRow := f.rows[id]
		named := physical(r.rollout)
		if _, err := os.Lstat(r.rollout); hasRow && !record.Absent(err) &&
			!slices.ContainsFunc(f.files[id], func(path string) bool { return physical(path) == named }) {
			p.leave(named, "Codex's database names it as the transcript, but it is not among this home's")
		}
		for _, path := range f.files[id] {
			info, err := os.Lstat(path)
			if err != nil || !p.reachable(path) {
				continue
			}
			if info.Mode()&fs.ModeSymlink != 0 {
				// It goes before the command, which might follow it.
				p.Steps = append(p.Steps, p.removal(path, "link to a transcript"))
				continue
			}
			switch h, err := readHeader(path); {
			case err != nil && info.Size() > 0:
				return fmt.Errorf("cannot tell whose transcript this is, so look at it and remove it by hand: %w", err)
			case err == nil && h.ID != id:
				p.leave(path, "it holds the conversation "+string(h.ID))
			case hasRow && strings.TrimSuffix(path, compressed) == named:
				indexed = append(indexed, p.removal(path, "transcript"))
			default:
				others = append(others, p.removal(path, "transcript"))
			}
		}
	}

	state, err := p.database("state")
	switch _, hasRow := f.rows[f.ids[0]]; {
	case err != nil:
		return err
	case len(f.rows) > 0 && p.doubted:
		p.leave(state, "its rows stay, since codex delete might also remove what is left above")
	case hasRow:
		for _, id := range slices.Backward(f.unspawned) {
			p.command(state, id)
		}
		p.command(state, f.ids[0])
	case len(f.rows) > 0: // Sub-agents have outlived their parent's row.
		for _, id := range slices.Backward(f.ids) {
			if _, ok := f.rows[id]; ok {
				p.command(state, id)
			}
		}
	default:
		err = p.checkHistory(ctx, slices.Concat(f.ids, f.segments()))
		if state == "" && len(others) > 0 {
			// The databases are out of sight. They may hold a copy, and only the rollout leads Codex to it.
			return fmt.Errorf("there is no state database in %s: if Codex's sqlite_home is set, "+
				"set CODEX_SQLITE_HOME to the same folder", p.databases)
		}
	}
	// The command takes the indexed transcripts. They are steps too, so that the plan names them and none is left.
	p.Steps = slices.Concat(p.Steps, indexed, others)
	return err
}

func (p *planner) command(state string, id sdk.ConversationID) {
	p.Steps = append(p.Steps, sdk.Step{
		Root: sqliteRoot, Path: filepath.Base(state), Command: []string{"delete", "--force", string(id)},
		What: "rows",
	})
}

// checkHistory looks for the second copy of the messages, which the command should have removed.
func (p *planner) checkHistory(ctx context.Context, ids []sdk.ConversationID) error {
	const kind = "thread_history"
	var kept bool
	err := p.query(ctx, kind, func(tx *sql.Tx) error {
		kept = false
		for _, id := range ids {
			found, err := sqlite.Column[int](tx, "SELECT 1 FROM thread_items WHERE thread_id = ? LIMIT 1", id)
			if err != nil {
				return err
			}
			kept = kept || len(found) > 0
		}
		return nil
	})
	path, listErr := p.database(kind)
	if kept {
		p.leave(path, "it still holds the conversation's messages")
	}
	return errors.Join(err, listErr)
}

// physical resolves the links in a path's folders, but not in its last name.
func physical(path string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// shared includes every database, since deleted rows linger in free pages and logs.
func (s store) shared() ([]string, error) {
	var paths []string
	for _, name := range []string{
		"history.jsonl", "session_index.jsonl", "log", "memories", "generated_images", "visualizations",
	} {
		if _, err := os.Lstat(s.path(name)); err == nil {
			paths = append(paths, s.path(name))
		}
	}
	names, err := record.Names(s.databases)
	for _, name := range names {
		if filepath.Ext(name) == ".sqlite" {
			paths = append(paths, sqlite.Files(filepath.Join(s.databases, name))...)
		}
	}
	slices.Sort(paths)
	return paths, err
}
