package opencode

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

const (
	idA sdk.ConversationID = "ses_d50e63abaffeAAAAAAAAAAAAAA"
	idB sdk.ConversationID = "ses_d50e63abaffeBBBBBBBBBBBBBB"
	idC sdk.ConversationID = "ses_d50e63abaffeCCCCCCCCCCCCCC"

	jobOne, jobTwo = "Job 11111111 from mam", "Job 22222222 from mam"
	epoch          = 1_700_000_000_000
)

type fixture struct {
	t    *testing.T
	db   *sql.DB
	home sdk.Home
}

func newFixture(t *testing.T) fixture {
	folder := t.TempDir()
	db, err := sql.Open("sqlite3", filepath.Join(folder, "opencode.db")+"?_sync=off")
	f := fixture{t, db, sdk.Home{Roots: map[sdk.RootName]string{dataRoot: folder}}}
	f.must(err)
	t.Cleanup(func() { f.must(db.Close()) })
	tables, err := os.ReadFile("testdata/conformance/home/data/opencode.db.sql")
	f.must(err)
	f.exec(string(tables))
	return f
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) exec(query string, args ...any) {
	f.t.Helper()
	_, err := f.db.ExecContext(f.t.Context(), query, args...)
	f.must(err)
}

// add stores a message of one part, and the conversation too if it is the first.
func (f fixture) add(id sdk.ConversationID, second int, message, part string) {
	at, key := epoch+second*1000, fmt.Sprint(id, second)
	f.exec(`INSERT OR IGNORE INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
		VALUES (?1, '', '', '/work', '', '1.19.5', ?2, ?2)`, id, at)
	f.exec("INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)", key, id, at, message)
	f.exec("INSERT INTO part VALUES (?1, ?1, ?2, ?3, ?3, ?4)", key, id, at, part)
}

func (f fixture) say(id sdk.ConversationID, second int, role, text string) {
	f.add(id, second, fmt.Sprintf(`{"role":%q}`, role), fmt.Sprintf(`{"type":"text","text":%q}`, text))
}

func agent() []sdk.Process {
	return []sdk.Process{{PID: 7, Started: time.UnixMilli(epoch), Folder: "/work", Argv: []string{"opencode"}}}
}

func TestOnlyAUsersLatestPointerProvesAConversation(t *testing.T) {
	f := newFixture(t)
	f.say(idA, 1, "user", jobOne)
	f.say(idB, 2, "user", jobTwo)
	f.say(idC, 3, "assistant", jobOne)
	f.say(idC, 4, "user", "about "+jobOne)
	f.say(idC, 2, "user", jobOne) // As a fork copies it, from before its own beginning.
	found, err := Adapter{}.Discover(t.Context(), f.home, []sdk.Pane{
		{Folder: "/work", Processes: agent(), Pointers: []string{jobOne}},
		{Folder: "/work", Pointers: []string{jobTwo, jobOne}, Conversation: idA},
		{Folder: "/work", Processes: agent()},
		{Folder: "/work", Pointers: []string{jobOne}, Conversation: idB, Earlier: []sdk.ConversationID{idA}},
	})
	f.must(err)
	for i, want := range []sdk.ConversationID{idA, idB, "", ""} {
		if found[i].ID != want || (found[i].Origin == sdk.OriginHere) != (want != "") {
			t.Errorf("pane %d: got %+v, want %q", i, found[i], want)
		}
	}
}

func TestAPaneThatAPersonMayHaveMovedIsNotRuledOut(t *testing.T) {
	f := newFixture(t)
	f.say(idA, 1, "user", jobOne)
	f.say(idB, 2, "user", jobTwo)
	f.say(idC, 3, "user", "typed after /new")
	for id, want := range map[sdk.ConversationID]sdk.Answer{idA: sdk.Yes, idB: sdk.No, idC: sdk.Unknown} {
		use, err := Adapter{}.InUse(t.Context(), f.home, sdk.ConversationRequest{
			ID: id, Processes: agent(), Held: map[int]sdk.ConversationID{7: idA},
		})
		if err != nil || use.InUse != want {
			t.Errorf("%s: got %+v, %v, want %s", id, use, err, want)
		}
	}
}

func TestAPurgeSparesAnOutputThatAForkNames(t *testing.T) {
	f := newFixture(t)
	outputs := filepath.Join(f.home.Roots[dataRoot], "tool-output")
	f.must(os.Mkdir(outputs, 0o700))
	for i, id := range []sdk.ConversationID{idA, idA, idB} {
		path := filepath.Join(outputs, fmt.Sprint("tool_", min(i, 1)))
		f.must(os.WriteFile(path, nil, 0o600))
		f.add(id, i, "{}", fmt.Sprintf(`{"state":{"metadata":{"outputPath":%q}}}`, path))
	}
	plan, err := Adapter{}.Purge(t.Context(), f.home, sdk.ConversationRequest{ID: idA})
	if err != nil || len(plan.Steps) != 2 || plan.Steps[0].Path != "tool-output/tool_0" ||
		plan.Steps[1].Command == nil {
		t.Errorf("got %+v, %v", plan, err)
	}
	f.exec("ALTER TABLE session RENAME directory TO place")
	_, err = (Adapter{}).Purge(t.Context(), f.home, sdk.ConversationRequest{ID: idA})
	if err == nil || !strings.Contains(err.Error(), "not recognised") {
		t.Errorf("on another schema: %v", err)
	}
}

func TestAPurgeSparesAnOutputThatAForkInAnotherFolderNames(t *testing.T) {
	f := newFixture(t)
	path := filepath.Join(f.home.Roots[dataRoot], "tool-output", "tool_0")
	f.must(errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)))
	for _, id := range []sdk.ConversationID{idA, idB} {
		f.add(id, 1, "{}", fmt.Sprintf(`{"state":{"metadata":{"outputPath":%q}}}`, path))
	}
	f.exec("UPDATE session SET directory = '/elsewhere' WHERE id = ?", idB)
	plan, err := Adapter{}.Purge(t.Context(), f.home, sdk.ConversationRequest{ID: idA})
	if err != nil || len(plan.Steps) != 1 || plan.Steps[0].Command == nil {
		t.Errorf("got %+v, %v", plan, err)
	}
}

func TestAForkIsKnownByThePromptThatItCopied(t *testing.T) {
	f := newFixture(t)
	f.say(idA, 1, "user", jobOne)
	f.say(idC, 1, "user", "another's, in the same instant")
	f.say(idB, 5, "user", jobTwo)
	f.say(idB, 1, "user", jobOne)
	f.exec("UPDATE session SET directory = '/elsewhere' WHERE id = ?", idB)
	for id, want := range map[sdk.ConversationID]int{idA: 1, idB: 0, idC: 0} {
		plan, err := Adapter{}.Purge(t.Context(), f.home, sdk.ConversationRequest{ID: id})
		if err != nil || len(plan.Copies) != want || want > 0 && plan.Copies[0].ID != idB {
			t.Errorf("%s: got %+v, %v", id, plan.Copies, err)
		}
	}
}

func TestUsageCountsSubagentsAndQuotesTheParent(t *testing.T) {
	f := newFixture(t)
	const reply = `{"finish":"stop","tokens":{"input":1,"output":2,"reasoning":3,"cache":{"read":4,"write":6}}}`
	f.add(idA, 1, reply, `{"type":"text","text":"parent"}`)
	f.add(idB, 2, reply, `{"type":"text","text":"child"}`)
	f.exec("UPDATE session SET parent_id = ? WHERE id = ?", idA, idB)
	got, err := Adapter{}.Usage(t.Context(), f.home, idA)
	if want := (sdk.Usage{
		InputTokens: 2, OutputTokens: 10, CacheReadTokens: 8, CacheWriteTokens: 12, LastReply: "parent",
	}); err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}
