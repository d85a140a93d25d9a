package muxtest

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
)

var record = flag.Bool("record", false, "write the answers in "+recording+" anew, from the herdr on PATH")

// The recording has a request on each line that begins with >, and its answer on the next.
const recording = "testdata/herdr-0.8.2.txt"

func TestStandInAnswersAsRecorded(t *testing.T) {
	t.Parallel()
	if *record {
		t.Skip("the recording is being written")
	}
	replay(t, NewStandIn(t))
}

func TestHerdrAnswersAsRecorded(t *testing.T) {
	t.Parallel()
	if startEnviron.Program("herdr") == "" {
		t.Skip("herdr is not on PATH")
	}
	replay(t, New(t, mux.Herdr))
}

func replay(t *testing.T, s *Scratch) {
	content, err := os.ReadFile(recording)
	s.must(err)
	s.Start()
	lines := strings.Split(string(content), "\n")
	seen := names{}
	for i, line := range lines {
		request, isRequest := strings.CutPrefix(line, "> ")
		if !isRequest {
			continue
		}
		method, params, _ := strings.Cut(strings.ReplaceAll(request, "/scratch", s.Dir), " ")
		switch method {
		case "restart":
			s.Stop()
			s.Start()
			continue
		case "update":
			s.HandOff()
			continue
		}
		var got string
		before := seen
		matches := func() bool {
			// An answer that came too early must not use up a number.
			seen = maps.Clone(before)
			got = "< " + seen.neutral(t, strings.ReplaceAll(s.Herdr(method, params), s.Dir, "/scratch"))
			return got == lines[i+1]
		}
		switch {
		case *record:
			// With no answer known yet, there is no condition to wait on.
			time.Sleep(time.Second)
			matches()
			lines[i+1] = got
		case slices.Contains([]string{"pane.get", "pane.read", "pane.list", "workspace.list"}, method):
			proc.Poll(t.Context(), Patience, matches)
		default:
			matches()
		}
		if got != lines[i+1] {
			t.Fatalf("%s:%d: %s\n got %s\nwant %s", recording, i+1, line, got, lines[i+1])
		}
	}
	if *record {
		s.must(os.WriteFile(recording, []byte(strings.Join(lines, "\n")), 0o644))
	}
}

// kept are the fields that mam and its tests read. The rest vary, or do not matter.
var kept = strings.Fields(`result error code type shown pane panes root_pane workspaces layout root move_result
	process_info read pane_id tab_id workspace_id terminal_id terminal_title label cwd tokens mam_group shell_pid text`)

func prune(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			prune(item)
		}
	case map[string]any:
		for key, item := range value {
			prune(item)
			if !slices.Contains(kept, key) {
				delete(value, key)
			}
		}
	}
}

// names numbers terminals and pids as they first appear, so that which are the same still shows.
type names map[string]int

var varying = regexp.MustCompile(`"(terminal_id|shell_pid)":("\w+"|\d+)`)

func (n names) neutral(t *testing.T, answer string) string {
	var value any
	if err := json.Unmarshal([]byte(answer), &value); err != nil {
		t.Fatal(err)
	}
	prune(value)
	sorted, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return varying.ReplaceAllStringFunc(string(sorted), func(field string) string {
		if n[field] == 0 {
			n[field] = len(n) + 1
		}
		key, _, _ := strings.Cut(field, ":")
		return fmt.Sprintf("%s:%d", key, n[field])
	})
}
