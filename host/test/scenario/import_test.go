package scenario

import (
	"database/sql"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// oldConversation leaves a conversation in a folder, of which this world's registry knows nothing.
func oldConversation(w *rig.World) string {
	before := w.With("MAM_HOME=" + w.Dir + "/before")
	name := before.Create()
	before.Do(name, "@say from before").Exits(0)
	id := before.Session(name).ConversationID
	before.OK("stop", "--session", name)
	return string(id)
}

func filesBelow(w *rig.World, dir string) map[string]string {
	files := map[string]string{}
	w.Must(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		files[path] = w.Read(path)
		return err
	}))
	return files
}

func wantUnused(w *rig.World, got view.Import, reasons map[string]string) {
	w.T.Helper()
	for _, u := range got.Unused {
		if want, ok := reasons[strings.TrimSpace(u.File+" "+u.Row)]; !ok || !strings.Contains(u.Reason, want) {
			w.T.Errorf("want %q: %+v", want, u)
		}
	}
	if len(got.Unused) != len(reasons) {
		w.T.Errorf("want %d unused: %+v", len(reasons), got.Unused)
	}
}

func TestImportRegistersOnlyProvenSessionsAndChangesNoOldFile(t *testing.T) {
	w := rig.OnTmux(t)
	id := oldConversation(w)
	sub := w.Mkdir(w.Folder, "sub")
	w.Must(os.Symlink(w.Home, filepath.Join(w.Folder, "away")))

	// The rows are left in the write-ahead log, as by a script that was killed.
	live := filepath.Join(w.Dir, "old.db")
	db, err := sql.Open("sqlite3", live+"?_journal=WAL")
	w.Must(err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "CREATE TABLE sessions (name, status, pane_cwd, data)")
	w.Must(err)
	own := fmt.Sprintf(`{"role": "planner-reviewer", "start_command": "touch ran", "other_session_id_own": null,
		"example_session_id_own": %q}`, id)
	const absent = `{"example_conversation_id_own": "11111111-2222-4333-8444-555555555555"}`
	for _, row := range [][3]string{
		{"outside", w.Folder + "/away", own}, {"moved", sub, own}, {"good", w.Folder, own}, {"twin", w.Folder, own},
		{"good", w.Folder, absent}, {"gone", w.Folder, absent}, {"blank", w.Folder, "{}"}, {"torn", w.Folder, "{"},
		{"alien", w.Folder, `{"alien_conversation_id_own": "1"}`},
	} {
		_, err = db.ExecContext(t.Context(), "INSERT INTO sessions VALUES (?, 'running', ?, ?)", row[0], row[1], row[2])
		w.Must(err)
	}
	w.Write(".mam/agent-sessions.db", w.Read(live))
	w.Write(".mam/agent-sessions.db-wal", w.Read(live+"-wal"))
	w.Write(".mam/agent-sessions.yaml", "tmux_sessions: [{name: stale}]")
	before := filesBelow(w, w.Folder+"/.mam")

	for _, args := range [][]string{{"import", "--dry-run"}, {"import"}} {
		got := rig.JSON[view.Import](w, args...)
		if len(got.Sessions) != 1 || !slices.Equal(got.Sessions[0].Roles, []session.Role{"planner", "reviewer"}) {
			t.Fatalf("%v: %+v", args, got)
		}
		const file = "agent-sessions.db "
		wantUnused(w, got, map[string]string{
			file + "outside": "outside this workspace", file + "moved": "another folder",
			file + "twin": "belongs to session good",
			file + "good": "name is taken", file + "gone": "no longer stored", file + "blank": "no conversation id",
			file + "torn": "not a JSON object", file + "alien": "no adapter",
		})
	}
	w.Run("import").Exits(0, "Imported 0 sessions", "1 imported before")
	if s := w.Session("good"); s.Status != session.Stopped || !maps.Equal(before, filesBelow(w, w.Folder+"/.mam")) {
		t.Errorf("the session is not stopped, or an old file changed: %+v", s)
	}

	w.OK("resume", "good")
	w.Run("job", "submit", "--agent", "example", "--agent-session", "tmux:good", "--prompt", "@say after", "--wait").
		Exits(0)
	w.OK("stop", "--session", "good", "--purge-conversation", "--yes")
	stored := w.Read(filepath.Join(w.Home, ".mam-example/conversations", id+".jsonl"))
	if _, err := os.Stat(w.Folder + "/ran"); err == nil || !strings.Contains(stored, "from before") ||
		!strings.Contains(stored, "after") {
		t.Errorf("the start command ran, or the conversation was not reopened and kept: %s", stored)
	}

	w.Must(os.Remove(w.Folder + "/.mam/agent-sessions.db"))
	w.Write(".mam/agent-sessions.yaml",
		fmt.Sprintf("\uFEFFversion: 2\r\npanes:\r\n- name: 검토자\r\n  example_session_id_own: %s\r\n", id))
	w.Run("import").Exits(0, "session 검토자: example conversation "+id)
}
