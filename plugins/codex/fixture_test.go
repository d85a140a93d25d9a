package codex

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

const folder = "/home/dev/demo"

// scene is a Codex home in the making.
type scene struct {
	store
	t    *testing.T
	home sdk.Home
	db   *sql.DB
	// start is when the pane's process began.
	start time.Time
}

func newScene(t *testing.T) *scene {
	t.Helper()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	s := &scene{
		store: store{dir, dir}, t: t, home: sdk.Home{Roots: map[sdk.RootName]string{homeRoot: dir, sqliteRoot: dir}},
		db:    must(sql.Open("sqlite3", filepath.Join(dir, "state_5.sqlite")+"?_sync=0")),
		start: time.Now().Add(-time.Hour).Truncate(time.Second),
	}
	t.Cleanup(func() { s.db.Close() })
	must(s.db.Exec(`CREATE TABLE threads (
			id TEXT PRIMARY KEY, rollout_path TEXT, updated_at INTEGER, source TEXT, cwd TEXT, title TEXT);
		CREATE TABLE thread_spawn_edges (parent_thread_id TEXT, child_thread_id TEXT PRIMARY KEY)`))
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *scene) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) at(second int) time.Time { return s.start.Add(time.Duration(second) * time.Second) }

// id is that of a thread born so many seconds after the process.
func (s *scene) id(second int) sdk.ConversationID {
	millis := fmt.Sprintf("%012x", s.at(second).UnixMilli())
	return sdk.ConversationID(millis[:8] + "-" + millis[8:] + "-7abc-8def-0123456789ab")
}

func upper(id sdk.ConversationID) sdk.ConversationID {
	return sdk.ConversationID(strings.ToUpper(string(id)))
}

func (s *scene) write(path, content string) string {
	s.check(os.MkdirAll(filepath.Dir(path), 0o700))
	s.check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s *scene) thread(id, parent sdk.ConversationID, events ...string) string {
	source := `"cli"`
	if parent != "" {
		source = `{"subagent":{}}`
		must(s.db.Exec("INSERT INTO thread_spawn_edges VALUES (?, ?)", parent, id))
	}
	path := s.path(sessions, born(id).Format("2006/01/02/rollout-2006-01-02T15-04-05-")+string(id)+".jsonl")
	must(s.db.Exec("INSERT INTO threads VALUES (?, ?, ?, ?, ?, 'a title')", id, path, born(id).Unix(), source, folder))
	head := fmt.Sprintf(`{"type":"session_meta","payload":{"id":%q,"parent_thread_id":%q,"cwd":%q,"source":%s}}`, id,
		parent, folder, source)
	return s.write(path, head+"\n"+strings.Join(events, ""))
}

func (s *scene) event(second int, payload string) string {
	return fmt.Sprintf(`{"timestamp":%q,"type":"event_msg","payload":{%s}}`+"\n", s.at(second).
		Format(time.RFC3339), payload)
}

// exchange is a whole turn.
func (s *scene) exchange(second int, prompt, reply string) string {
	const item = `"type":"item_completed","item":{"type":%q,"content":[{"text":%q}]}`
	return s.event(second, `"type":"task_started"`) + s.event(second, fmt.Sprintf(item, "UserMessage", prompt)) +
		s.event(second, fmt.Sprintf(item, "AgentMessage", reply)) +
		s.event(second, fmt.Sprintf(`"type":"task_complete","last_agent_message":%q`, reply))
}

func (s *scene) lock(id sdk.ConversationID) string {
	path := s.write(s.path(locks, string(id)+".lock"), "")
	s.check(os.Chtimes(path, born(id), born(id)))
	return path
}

// pane runs Codex below its launcher, with the locks of these threads.
func (s *scene) pane(held ...sdk.ConversationID) sdk.Pane {
	agent := sdk.Process{PID: 11, Parent: 10, Started: s.start, Argv: []string{"/lib/codex"}, FilesKnown: true}
	for _, id := range held {
		agent.OpenFiles = append(agent.OpenFiles, s.lock(id))
	}
	return sdk.Pane{
		Folder: folder, Processes: []sdk.Process{{PID: 10, Started: s.start, Argv: []string{"node"}}, agent},
	}
}
