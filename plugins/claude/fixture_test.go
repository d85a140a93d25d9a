package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
)

const (
	folder = "/home/dev/src/demo"
	pid    = 100
)

var adapter Adapter

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is a home and a pane, as they were at a recorded moment.
type fixture struct {
	config
	t    testing.TB
	home sdk.Home
	pane sdk.Pane
	rec  process
	now  time.Time
}

func emptyHome(t testing.TB) *fixture {
	dir := t.TempDir()
	return &fixture{config: config(dir), t: t, home: sdk.Home{
		Roots: map[sdk.RootName]string{configRoot: dir, "temp-user": dir + "/tmp"},
	}}
}

func recorded(t testing.TB, terminal, moment string) *fixture {
	f := emptyHome(t)
	records := filepath.Join("testdata", "records", moment)
	if text, err := os.ReadFile(records + ".json"); err == nil {
		f.write(f.record(), string(text))
		f.rec = must(record.Read[process](f.record()))
	}
	if text, err := os.ReadFile(records + ".jsonl"); err == nil {
		f.write(f.transcript(), string(text))
	}
	f.now = f.rec.StatusUpdatedAt.Time().Add(time.Millisecond)
	f.pane = sdk.Pane{
		Screen:       string(must(os.ReadFile(filepath.Join("testdata", "screens", terminal, moment+".ansi")))),
		Folder:       folder,
		Conversation: f.rec.SessionID,
		Processes:    []sdk.Process{{PID: pid, Started: f.rec.StartedAt.Time()}},
	}
	return f
}

func (f *fixture) record() string     { return f.path(sessions, holder.RecordName(pid)) }
func (f *fixture) transcript() string { return f.transcriptIn(folder, f.rec.SessionID) }
func (f *fixture) look() sdk.Observation {
	return f.observe(f.pane, f.now)
}

// write appends to a file, making it and its folder if need be.
func (f *fixture) write(path, text string) {
	f.t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		f.t.Fatal(err)
	}
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	defer file.Close()
	must(file.WriteString(text))
}

// edit replaces text in the process's record.
func (f *fixture) edit(old, replacement string) {
	f.t.Helper()
	text := string(must(os.ReadFile(f.record())))
	if !strings.Contains(text, old) {
		f.t.Fatalf("no %s in %s", old, text)
	}
	os.Remove(f.record())
	f.write(f.record(), strings.Replace(text, old, replacement, 1))
}
