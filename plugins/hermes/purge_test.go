package hermes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func (f fixture) inUse(processes []sdk.Process, want sdk.Answer) {
	f.Helper()
	use, err := Adapter{}.InUse(f.Context(), f.home, sdk.ConversationRequest{ID: one, Processes: processes})
	f.must(err)
	if use.InUse != want {
		f.Errorf("got %+v, want %s", use, want)
	}
}

func (f fixture) purge(id sdk.ConversationID) (sdk.PurgePlan, error) {
	return Adapter{}.Purge(f.Context(), f.home, sdk.ConversationRequest{ID: id})
}

func TestAnUnprovenProcessOrALeaseBlocks(t *testing.T) {
	f := newFixture(t)
	f.begin(one, "hello")
	f.inUse(agent("/work"), sdk.Unknown)
	f.inUse(agent("/other"), sdk.No)
	for started, want := range map[string]sdk.Answer{
		fmt.Sprint(epoch - 3): sdk.No, fmt.Sprint(epoch - 1): sdk.Yes, "true": sdk.Yes, "-1": sdk.Yes, "1e400": sdk.Yes,
		"NaN": sdk.Unknown,
	} {
		f.write("runtime/active_sessions.json",
			fmt.Sprintf(`{"entries":[{"pid":7,"session_id":%q,"process_start_time":%s}]}`, one, started))
		f.inUse(agent("/other"), want)
	}
}

func TestAPurgeTakesSubagentsAndContinuationsButNoBranch(t *testing.T) {
	f := newFixture(t).in("profiles/coder")
	f.begin(one, "hello")
	f.exec("UPDATE sessions SET end_reason = 'compression'")
	for id, config := range map[sdk.ConversationID]string{
		two: `{"_delegate_from":"` + string(one) + `"}`, three: "{}", four: `{"_branched_from":"` + string(one) + `"}`,
	} {
		f.exec("INSERT INTO sessions (id, parent_session_id, model_config, started_at) VALUES (?, ?, ?, 1)", id,
			one, config)
	}
	for _, id := range []sdk.ConversationID{two, four, one + "ff"} {
		f.write("profiles/coder/sessions/request_dump_"+string(id)+"_1.json", "{}")
	}
	plan, err := f.purge(one)
	f.must(err)
	var steps []string
	for _, step := range plan.Steps {
		steps = append(steps, strings.Join(append([]string{step.Path}, step.Command...), " "))
	}
	const command = "profiles/coder/state.db --profile coder sessions delete %s --yes"
	if want := []string{
		"profiles/coder/sessions/request_dump_" + string(two) + "_1.json", fmt.Sprintf(command, three),
		fmt.Sprintf(command, one),
	}; !slices.Equal(steps, want) {
		t.Errorf("got %q\nwant %q", steps, want)
	}
	for id, other := range map[sdk.ConversationID]sdk.ConversationID{one: four, three: one} {
		if plan, _ := f.purge(id); len(plan.Copies) != 1 || plan.Copies[0].ID != other {
			t.Errorf("%s holds messages of %s, and the copies are %+v", other, id, plan.Copies)
		}
	}
}

func TestAPurgePlansNothingThatItCannotProve(t *testing.T) {
	for name, spoil := range map[string]func(fixture){
		"a prefix of a longer id": func(f fixture) { f.exec("UPDATE sessions SET id = id || 'ff'") },
		"a cloned profile":        func(f fixture) { f.in("profiles/copy").begin(one, "hello") },
		"another schema":          func(f fixture) { f.exec("ALTER TABLE sessions DROP COLUMN parent_session_id") },
		"another gateway":         func(f fixture) { f.exec("CREATE TABLE session_admissions (other)") },
		"a linked folder": func(f fixture) {
			f.must(os.Symlink(f.TempDir(), filepath.Join(f.root, "sessions")))
		},
	} {
		f := newFixture(t)
		f.begin(one, "hello")
		spoil(f)
		if plan, _ := f.purge(one); len(plan.Steps) > 0 {
			t.Errorf("%s: planned %+v", name, plan.Steps)
		}
	}
	for _, id := range []sdk.ConversationID{"", "memory", "..", "*", one[:18]} {
		if _, err := newFixture(t).purge(id); err == nil {
			t.Errorf("%q was accepted", id)
		}
	}
}

func TestAConversationWithNoFolderIsBlockedByAnyHermesOfItsHome(t *testing.T) {
	f := newFixture(t)
	f.begin(one, "hello")
	f.exec("UPDATE sessions SET cwd = NULL")
	processes := agent("/other")
	f.inUse(processes, sdk.Unknown)
	processes[0].FilesKnown = true
	f.inUse(processes, sdk.No)
	processes[0].OpenFiles = []string{filepath.Join(f.root, database)}
	f.inUse(processes, sdk.Unknown)
}
