package hermes

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

const (
	one   sdk.ConversationID = "20260101_100000_aaaaaa"
	two   sdk.ConversationID = "20260101_100000_bbbbbb"
	three sdk.ConversationID = "20260101_100000_cccccc"
	four  sdk.ConversationID = "20260101_100000_dddddd"
	// epoch is when the fixtures' processes start.
	epoch = 1767261600

	// gatewayTables have the documented columns only.
	gatewayTables = `CREATE TABLE session_admissions (target_session_id, status);
		CREATE TABLE worker_executions (session_id, status);
		CREATE TABLE session_turn_leases (conversation_id, holder, expires_at)`
)

type fixture struct {
	*testing.T
	root string
	home sdk.Home
	db   *sql.DB
}

func newFixture(t *testing.T) fixture {
	root := t.TempDir()
	return fixture{T: t, root: root, home: sdk.Home{Roots: map[sdk.RootName]string{homeRoot: root}}}.in(".")
}

// in returns the fixture with a new database in a profile's folder.
func (f fixture) in(folder string) fixture {
	schema, err := os.ReadFile("testdata/conformance/home/home/state.db.sql")
	f.must(err)
	f.db, err = sql.Open("sqlite3", f.write(filepath.Join(folder, database), "")+"?_sync=0")
	f.must(err)
	f.Cleanup(func() { f.db.Close() })
	f.exec(string(schema))
	return f
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) exec(query string, args ...any) {
	f.Helper()
	_, err := f.db.Exec(query, args...)
	f.must(err)
}

func (f fixture) write(name, content string) string {
	path := filepath.Join(f.root, name)
	f.must(os.MkdirAll(filepath.Dir(path), 0o700))
	f.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// begin stores a conversation in /work with one message of the user's.
func (f fixture) begin(id sdk.ConversationID, prompt string) {
	f.exec("INSERT INTO sessions (id, source, cwd, started_at) VALUES (?, 'cli', '/work', ?)", id, epoch+10)
	f.exec("INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, 'user', ?, ?)", id, prompt, epoch+10)
}

func agent(folder string) []sdk.Process {
	return []sdk.Process{
		{
			PID: 7, Argv: []string{"python3", "/venv/bin/hermes"}, Folder: folder, Started: time.Unix(epoch, 0),
			Terminal: "/dev/pts/3",
		},
	}
}
