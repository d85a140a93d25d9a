package herdr_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/herdr"
	"mam.local/mam/host/test/rig/muxtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) (*muxtest.Scratch, mux.Mux) {
	t.Parallel()
	s := muxtest.New(t, mux.Herdr)
	return s, s.Start()
}

// layout returns the sorted labels of the panes in each workspace, joined.
func layout(t *testing.T, s *muxtest.Scratch) []string {
	var answer struct {
		Result struct {
			Panes []struct {
				Workspace string `json:"workspace_id"`
				Label     string
			}
		}
	}
	must(t, json.Unmarshal([]byte(s.Herdr("pane.list", "{}")), &answer))
	labels := map[string]string{}
	for _, pane := range answer.Result.Panes {
		labels[pane.Workspace] += "[" + pane.Label + "]"
	}
	return slices.Sorted(maps.Values(labels))
}

func TestEachGroupGetsOneWorkspaceAndNeverTheUsers(t *testing.T) {
	s, _ := start(t)
	s.Herdr("workspace.create", fmt.Sprintf(`{"label":"a","cwd":%q}`, s.Dir))
	var opens sync.WaitGroup
	for _, group := range []string{"a", "b", "a", "b", "a"} {
		opens.Go(func() {
			if _, err := herdr.New(s.Server).Open(t.Context(), mux.Spec{
				Group: group, Label: group, Folder: s.Dir, Argv: []string{"cat"},
			}); err != nil {
				t.Error(err)
			}
		})
	}
	opens.Wait()
	if got, want := layout(t, s), []string{"[]", "[a][a][a]", "[b][b]"}; !slices.Equal(got, want) {
		t.Errorf("the workspaces hold %q, want %q", got, want)
	}
}

func TestFailedOpenLeavesNoWorkspace(t *testing.T) {
	s, m := start(t)
	for want, argv := range map[string][]string{"no-such-agent": {"no-such-agent"}, "UTF-8": {"cat", "\xff"}} {
		if _, err := m.Open(t.Context(), mux.Spec{Folder: s.Dir, Argv: argv}); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("Open(%q) = %v", argv, err)
		}
	}
	if got := layout(t, s); len(got) > 0 {
		t.Errorf("left behind: %q", got)
	}
}

func TestMovedPaneIsStillFound(t *testing.T) {
	s, m := start(t)
	pane := s.Record(m)
	s.Open(m, "cat")
	s.Herdr("pane.move", fmt.Sprintf(`{"pane_id":%q,"destination":{"type":"new_workspace"}}`, pane.ID))
	if now, err := m.Find(t.Context(), pane.ID); err != nil || now.ID == pane.ID || now.PID != pane.PID {
		t.Fatalf("Find = %v, %v, want %v under a new id", now, err, pane.Pane)
	}
	wantUsable(t, s, m, pane)
}

func TestPaneOutlivesALiveUpdate(t *testing.T) {
	s, m := start(t)
	pane := s.Record(m)
	s.HandOff()
	if now, err := m.Find(t.Context(), pane.ID); err != nil || now.Terminal == pane.Terminal {
		t.Fatalf("Find = %v, %v, want %v with a new terminal", now, err, pane.Pane)
	}
	wantUsable(t, s, m, pane)
}

func wantUsable(t *testing.T, s *muxtest.Scratch, m mux.Mux, pane muxtest.Recorder) {
	for _, count := range []int{1, 10} {
		views, err := m.Look(t.Context(), slices.Repeat([]mux.Pane{pane.Pane}, count))
		if err != nil || !strings.Contains(views[0].Screen, "ready") {
			t.Errorf("Look at %d = %q, %v", count, views, err)
		}
	}
	must(t, m.Submit(t.Context(), pane.Pane, "hello"))
	pane.Expect(muxtest.Pasted("hello"))
	must(t, m.Close(t.Context(), pane.Pane))
	if got := s.Look(pane.Pane).Presence; got != mux.Gone {
		t.Errorf("a closed pane is %s", got)
	}
}
