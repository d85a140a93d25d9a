package sqlite_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mam.local/mam/sdk/sandbox"
	"mam.local/mam/sdk/sqlite"
)

// The test binary is also the plugin: given a database, it prints the ids that it holds.
func TestMain(m *testing.M) {
	sandbox.Main()
	path := os.Getenv("DATABASE")
	if path == "" {
		os.Exit(m.Run())
	}
	var ids []string
	err := sqlite.Read(context.Background(), path, func(tx *sql.Tx) (err error) {
		ids, err = sqlite.Column[string](tx, "SELECT id FROM conversations")
		return err
	})
	fmt.Print(ids, err)
}

// An owner that ends while it closes its database has removed the index of the log, and not yet the log.
func TestALogWithNoIndexIsReadInTheSandbox(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	live, root := filepath.Join(t.TempDir(), "db"), t.TempDir()
	db, err := sql.Open("sqlite3", live+"?_journal_mode=WAL")
	must(err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "CREATE TABLE conversations (id); INSERT INTO conversations VALUES ('logged')")
	must(err)
	for _, suffix := range []string{"", "-wal"} {
		data, err := os.ReadFile(live + suffix)
		must(errors.Join(err, os.WriteFile(filepath.Join(root, "db"+suffix), data, 0o600)))
	}

	self, err := os.Executable()
	must(err)
	var out bytes.Buffer
	plugin, err := sandbox.Start(t.Context(), sandbox.Command{
		Policy: sandbox.Policy{Binary: self, SocketDir: t.TempDir(), Roots: []string{root}},
		Env:    []string{"DATABASE=" + filepath.Join(root, "db")}, Stdout: &out, Stderr: &out,
	})
	must(err)
	<-plugin.Done()
	if out.String() != "[logged] <nil>" {
		t.Errorf("it read %s", &out)
	}
}
