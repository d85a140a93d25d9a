//go:build cgo

package sandbox

import (
	"database/sql"
	"testing"

	_ "github.com/mattn/go-sqlite3"
)

func init() {
	probes["database"] = func(s scene) error {
		var id string
		return must(sql.Open("sqlite3", "file:"+s.path("root/db")+"?mode=ro")).QueryRow("SELECT id FROM conversations").
			Scan(&id)
	}
}

func TestACgoPluginReadsARowThatIsOnlyInALiveLog(t *testing.T) {
	s := newScene(t)
	db := must(sql.Open("sqlite3", "file:"+s.path("root/db")+"?_journal_mode=WAL"))
	defer db.Close()
	must(db.Exec("CREATE TABLE conversations (id); INSERT INTO conversations VALUES ('a')"))
	wantOutcome(t, s.command("database"), "allowed")
}
