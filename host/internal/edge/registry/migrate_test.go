package registry

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/rule/job"
)

// openAtFormat7 is a process that checked the format once, when 7 was the latest, and now only runs statements.
func openAtFormat7(t *testing.T, dir string) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite3", filepath.Join(dir, "registry.db")+"?_journal=WAL&_foreign_keys=on")
	must(t, err)
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	for i, name := range scripts[:7] {
		script, err := migrations.ReadFile(name)
		must(t, err)
		_, err = db.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, i+1))
		must(t, err)
	}
	return db
}

func TestAProcessOfFormat7CanReadAndNotWriteOnceTheRegistryIsMigrated(t *testing.T) {
	dir := t.TempDir()
	older := openAtFormat7(t, dir)
	_, err := older.Exec(`
		INSERT INTO sessions VALUES (1, '/w', 'a', '{"status":"running"}');
		INSERT INTO jobs VALUES (1, '0000000a', '/w', 1, 0, '{}', NULL);
		INSERT INTO loops VALUES (1, 'l', '/w', 0, '{"status":"paused"}', x'');
		INSERT INTO notices VALUES (1, '0000000a', 1);
		INSERT INTO resets VALUES (1, '{}');
		INSERT INTO fences VALUES ('k', '{}');
		INSERT INTO brokers VALUES ('k', '{}')`)
	must(t, err)

	r := open(t, dir)
	if !r.Migrated() || open(t, dir).Migrated() || open(t, t.TempDir()).Migrated() {
		t.Error("only the process that found the older format has migrated it")
	}
	// Neither a transaction that is committed nor one that fails may leave the door open.
	id := add(t, r, "/w", 1)
	_ = r.Update(t.Context(), func(tx *Tx) error {
		return errors.Join(tx.SaveText(t.Context(), id, Result, []byte("x")), errors.New("refused"))
	})

	for _, write := range []string{
		`INSERT INTO sessions (workspace, name, body) VALUES ('/w', 'b', '{}')`,
		`UPDATE sessions SET body = '{}'`,
		`DELETE FROM sessions`,
		`INSERT INTO jobs (id, workspace, active, body) VALUES ('0000000b', '/w', 1, '')`,
		`UPDATE jobs SET active = 1, body = '{}'`,
		`DELETE FROM jobs WHERE NOT active`,
		`INSERT INTO loops (id, workspace, active, body, task) VALUES ('m', '/w', 0, '{}', x'')`,
		`UPDATE loops SET active = 1, body = '{}'`,
		`INSERT OR REPLACE INTO texts VALUES ('0000000a', 'screen', x'00')`,
		`DELETE FROM notices`,
		`INSERT OR REPLACE INTO resets VALUES (1, '{}')`,
		`DELETE FROM resets`,
		`INSERT OR REPLACE INTO fences VALUES ('k', '{}')`,
		`DELETE FROM fences`,
		`INSERT OR IGNORE INTO brokers VALUES ('other', '{}')`,
		`DELETE FROM brokers`,
	} {
		if _, err := older.Exec(write); !strings.Contains(fmt.Sprint(err), "mam was upgraded") {
			t.Errorf("%s: got %v", write, err)
		}
	}
	var status job.Status
	must(t, older.QueryRow("SELECT body ->> 'status' FROM jobs WHERE id = ?", id).Scan(&status))
	if status != job.Pending {
		t.Errorf("an older wait would see %q", status)
	}
}

func TestEveryWriteNoticesALaterFormat(t *testing.T) {
	r, ctx := open(t, t.TempDir()), t.Context()
	running, ended := add(t, r, "/w", 1), add(t, r, "/w", 1)
	cancel(t, r, ended)
	_, err := open(t, r.Dir()).run(ctx, fmt.Sprint("PRAGMA user_version = ", Format()+1))
	must(t, err)

	_, changeErr := r.ChangeJob(ctx, running, func(_ *Tx, c *job.Change) error {
		c.Note("written")
		return nil
	})
	for name, err := range map[string]error{
		"a change": changeErr,
		"an insertion": r.Update(ctx, func(tx *Tx) error {
			_, err := tx.SaveBroker(ctx, config.Broker{})
			return err
		}),
		"a prune":             r.RemoveJobs(ctx, []job.ID{ended}),
		"lowering a fence":    r.Lower(ctx, "k"),
		"forgetting a broker": r.ForgetBroker(ctx, "k"),
	} {
		if !errors.Is(err, ErrSuperseded) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if jobs, err := r.Jobs(ctx, "/w", -1); len(jobs) != 2 || jobs[0].Logged != 1 {
		t.Errorf("got %+v, %v", jobs, err)
	}
}

func TestJobsOfFormat7GainTheirRouteAndOwnerAndKeepTheirNotices(t *testing.T) {
	dir := t.TempDir()
	_, err := openAtFormat7(t, dir).Exec(`
		INSERT INTO jobs (id, workspace, active, body) VALUES
			('0000000a', '/w', 1, '{"id":"0000000a","to":"Human","loop":"loop-1","terms":{"notify":"tell"}}'),
			('0000000b', '/w', 1, '{"to":"human"}'),
			('0000000c', '/w', 1, '{"to":"remote:box"}'),
			('0000000d', '/w', 0, '{"to":"command:box"}');
		INSERT INTO events VALUES ('0000000a', 1, '{"job_id":"0000000a","detail":"it stalls"}');
		INSERT INTO notices VALUES (1, '0000000a', 1)`)
	must(t, err)
	r := open(t, dir)
	jobs, err := r.Jobs(t.Context(), "/w", -1)
	must(t, err)
	var routes []job.Route
	for _, j := range jobs {
		routes = append(routes, j.Route)
	}
	if !slices.Equal(routes, []job.Route{job.ToPane, job.ToPerson, job.ToRemote, job.ToCommand}) {
		t.Errorf("the routes are %q", routes)
	}
	if jobs[0].Owner != (job.Owner{Kind: job.OfLoop, ID: "loop-1"}) || !jobs[1].Owner.IsZero() {
		t.Errorf("the owners are %v and %v", jobs[0].Owner, jobs[1].Owner)
	}
	n, _, err := r.TakeNotice(t.Context())
	if n.Event.Detail != "it stalls" || n.Command != "tell" {
		t.Errorf("got %+v, %v", n, err)
	}
}
