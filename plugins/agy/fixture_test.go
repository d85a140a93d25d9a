package agy

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"mam.local/mam/sdk"
)

// Every record and screen in these tests is written from descriptions of agy. None is recorded.

const folder = "/home/dev/my 작업"

var (
	adapter Adapter
	began   = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func id(n int) sdk.ConversationID {
	return sdk.ConversationID(fmt.Sprintf("abcdef00-0000-4000-8000-%012d", n))
}

type fixture struct {
	store
	home sdk.Home
}

func newFixture(t testing.TB) fixture {
	dir := t.TempDir()
	return fixture{store(dir), sdk.Home{Roots: map[sdk.RootName]string{homeRoot: dir}}}
}

func (f fixture) write(path, text string) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	defer file.Close()
	must(file.WriteString(text))
}

func (f fixture) exec(path, script string, args ...any) {
	f.write(path, "")
	db := must(sql.Open("sqlite3", path+"?_sync=0"))
	defer db.Close()
	must(db.Exec(script, args...))
}

func field(number protowire.Number, value string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), value))
}

func (f fixture) plant(id, parent sdk.ConversationID) {
	const aNumber = "\x10\x07"
	blob := aNumber + field(1, field(1, (&url.URL{Scheme: "file", Path: folder}).String())+field(2, "file:///home/dev"))
	if parent != "" {
		blob += field(5, string(parent))
		f.listChild(parent, id)
	}
	f.exec(f.file(database, id), `PRAGMA user_version = 1;
		CREATE TABLE trajectory_meta (cascade_id); INSERT INTO trajectory_meta VALUES (?);
		CREATE TABLE trajectory_metadata_blob (id, data); INSERT INTO trajectory_metadata_blob VALUES ('main', ?)`, id,
		[]byte(blob))
	f.write(f.transcript(id), "")
}

func (f fixture) listChild(parent, child sdk.ConversationID) {
	f.write(filepath.Join(f.file(brainFolder, parent), generated, "subagents", string(child)+".json"), "{}")
}

func (f fixture) add(id sdk.ConversationID, s step) {
	if s.CreatedAt.IsZero() {
		s.CreatedAt = began.Add(time.Minute)
	}
	f.write(f.transcript(id), string(must(json.Marshal(s)))+"\n")
}

func typed(text string) step {
	return step{Type: userInput, Source: "USER_EXPLICIT", Content: "<USER_REQUEST>\n" + text + "\n</USER_REQUEST>"}
}

// agy is a process that has these conversations' locks open.
func (f fixture) agy(pid int, locks ...sdk.ConversationID) sdk.Process {
	p := sdk.Process{
		PID: pid, Parent: pid - 1, Started: began, Argv: []string{"/opt/bin/agy"}, Folder: folder, FilesKnown: true,
	}
	for _, id := range locks {
		p.OpenFiles = append(p.OpenFiles, f.file(lockFile, id))
	}
	return p
}
