package opencode

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
)

// Purge implements [sdk.Adapter]. The rows go last, since they alone say whose the files are.
func (Adapter) Purge(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	if err := checkID(req.ID); err != nil {
		return sdk.PurgePlan{}, err
	}
	s, err := storeOf(home)
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	var rows sdk.PurgePlan
	var outputs []string
	err = read(ctx, home, func(tx *sql.Tx) (err error) {
		rows, err = s.planRows(tx, req.ID)
		if err != nil {
			return err
		}
		rows.Copies, err = s.forks(tx, req.ID)
		if err != nil {
			return err
		}
		outputs, err = ownOutputs(tx, req.ID)
		return err
	})
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	plan := sdk.PurgePlan{Subagents: rows.Subagents, Residue: rows.Residue, Copies: rows.Copies, Shared: s.shared(home)}
	for _, path := range outputs {
		s.planFile(&plan, path, "a tool's long output")
	}
	for _, id := range append([]sdk.ConversationID{req.ID}, plan.Subagents...) {
		s.planFile(&plan, diffFile(id), "list of changes")
	}
	plan.Steps = append(plan.Steps, rows.Steps...)
	return plan, nil
}

// diffFile is where versions before the database kept a conversation's changes.
func diffFile(id sdk.ConversationID) string { return "storage/session_diff/" + string(id) + ".json" }

func (s store) planFile(plan *sdk.PurgePlan, below, what string) {
	switch _, err := os.Lstat(s.path(below)); {
	case err == nil:
		plan.Steps = append(plan.Steps, sdk.Step{Root: dataRoot, Path: below, What: what})
	case !record.Absent(err):
		plan.Residue = append(plan.Residue, sdk.Residue{
			Path: s.path(below), Reason: "cannot look there: " + err.Error(),
		})
	}
}

func (s store) planRows(tx *sql.Tx, id sdk.ConversationID) (plan sdk.PurgePlan, err error) {
	plan.Subagents, err = sqlite.Column[sdk.ConversationID](tx,
		family+"SELECT id FROM family WHERE id != ?1 ORDER BY id", id)
	if err != nil {
		return plan, err
	}
	for _, sub := range plan.Subagents {
		if err := checkID(sub); err != nil {
			return plan, err
		}
	}
	// The command takes sub-agents with their parent. Those that have lost it need their own.
	tops, err := sqlite.Column[sdk.ConversationID](tx, `SELECT id FROM session
		WHERE id = ?1 OR parent_id = ?1 AND NOT EXISTS (SELECT 1 FROM session WHERE id = ?1) ORDER BY id`, id)
	if err != nil {
		return plan, err
	}
	for _, top := range tops {
		size, _, err := one[int64](tx, family+`SELECT CAST(total(octet_length(data)) AS INT) FROM (
			SELECT data FROM message WHERE session_id IN family
			UNION ALL SELECT data FROM part WHERE session_id IN family
			UNION ALL SELECT data FROM event WHERE aggregate_id IN family)`, top)
		if err != nil {
			return plan, err
		}
		plan.Steps = append(plan.Steps, sdk.Step{
			Root: dataRoot, Path: s.database, Command: []string{"session", "delete", string(top)}, Bytes: size,
			What: "messages and events",
		})
	}
	orphaned, err := hasRows(tx, id)
	if orphaned && len(tops) == 0 {
		plan.Residue = []sdk.Residue{
			{
				Path:   s.path(s.database),
				Reason: "rows of the conversation remain, which OpenCode's delete command no longer finds",
			},
		}
	}
	return plan, err
}

// forks returns the conversations that copied one of this one's own prompts. Nothing links
// them, but a copy keeps the prompt's text and time, which is before the fork's own beginning.
func (s store) forks(tx *sql.Tx, id sdk.ConversationID) ([]sdk.Copy, error) {
	first, err := prompts(tx, "s.id = ? AND m.time_created >= s.time_created ORDER BY m.time_created LIMIT 1", id)
	if len(first) == 0 {
		return nil, err
	}
	copied, err := prompts(tx, "s.time_created > ?1 AND m.time_created = ?1 ORDER BY s.id", first[0].at)
	var copies []sdk.Copy
	for _, p := range copied {
		if p.text == first[0].text {
			copies = append(copies, sdk.Copy{ID: p.conversation, Path: s.path(s.database)})
		}
	}
	return copies, err
}

var outputFile = regexp.MustCompile(`/(tool-output/tool_[0-9A-Za-z]+)$`)

// ownOutputs returns the files in which OpenCode saved what was too long for the
// model, less those that a fork, or the conversation that this one is a fork of, names too.
func ownOutputs(tx *sql.Tx, id sdk.ConversationID) ([]string, error) {
	const outputsOf = family + `SELECT DISTINCT data ->> '$.state.metadata.outputPath' AS path FROM part
		WHERE instr(data, '"outputPath"') AND path IS NOT NULL AND session_id IN `
	own, err := sqlite.Column[string](tx, outputsOf+"family ORDER BY path", id)
	if len(own) == 0 {
		return nil, err
	}
	folder, _, err := folderOf(tx, id)
	if err != nil {
		return nil, err
	}
	spellings, err := spellingsOf(tx, folder)
	if err != nil {
		return nil, err
	}
	// To read every conversation's parts would be slow. A fork in another folder has the time of the first message.
	others, err := sqlite.Column[string](tx, outputsOf+`(SELECT id FROM session s WHERE id NOT IN family
		AND (directory IN (SELECT value FROM json_each(?2)) OR EXISTS (SELECT 1 FROM message WHERE session_id = s.id
			AND time_created = (SELECT min(time_created) FROM message WHERE session_id = ?1))))`, id, spellings)
	var files []string
	for _, path := range own {
		if match := outputFile.FindStringSubmatch(path); match != nil && !slices.Contains(others, path) {
			files = append(files, match[1])
		}
	}
	return files, err
}

func (s store) shared(home sdk.Home) []string {
	var paths []string
	for _, name := range []string{"log", "plans", "snapshot", "storage", "tool-output"} {
		paths = append(paths, s.path(name))
	}
	if state := home.Roots[stateRoot]; state != "" {
		paths = append(paths, filepath.Join(state, "prompt-history.jsonl"), filepath.Join(state, "prompt-stash.jsonl"))
	}
	return append(sqlite.Files(s.path(s.database)), slices.DeleteFunc(paths, func(path string) bool {
		return !exists(path)
	})...)
}
