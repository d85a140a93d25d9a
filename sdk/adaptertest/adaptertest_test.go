package adaptertest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mam.local/mam/sdk/adaptertest"
)

func exampleFixture(t *testing.T) adaptertest.Fixture {
	t.Helper()
	fixture, err := adaptertest.Load("../example/testdata/conformance")
	if err != nil {
		t.Fatal(err)
	}
	return fixture
}

var namesAMethod = regexp.MustCompile(`Describe|Launch|Observe|Discover|Verify|InUse|Purge`)

func TestEachFaultFailsItsCheck(t *testing.T) {
	for name, f := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := adaptertest.Check(t.Context(), pluginWith(t, name), exampleFixture(t), f.check)
			if len(got) == 1 && got[0].Status == adaptertest.Skipped && f.check == "unreadable" {
				t.Skip(got[0].Detail)
			}
			if len(got) != 1 || got[0].Name != f.check || got[0].Status != adaptertest.Failed ||
				!strings.Contains(got[0].Detail, f.says) || !namesAMethod.MatchString(got[0].Change) {
				t.Errorf("got %+v, want %s to fail with %q", got, f.check, f.says)
			}
		})
	}
}

func TestWithoutAFixtureTheRestIsSkippedAndEveryCheckHasAFault(t *testing.T) {
	caught := map[adaptertest.Name]bool{}
	for _, f := range faults {
		caught[f.check] = true
	}
	var passed []string
	for _, result := range adaptertest.Check(t.Context(), pluginWith(t, "none"), adaptertest.Fixture{}) {
		if result.Status == adaptertest.Passed {
			passed = append(passed, string(result.Name))
		} else if result.Status != adaptertest.Skipped || !strings.Contains(result.Detail, "fixture") {
			t.Errorf("%+v", result)
		}
		if !caught[result.Name] {
			t.Errorf("no broken adapter shows that %s can fail", result.Name)
		}
	}
	if got := strings.Join(passed,
		" "); got != "description missing-home launch keys resume garbage-panes malformed-ids command-line" {
		t.Errorf("passed: %s", got)
	}
}

func TestWhatCannotBeCheckedFails(t *testing.T) {
	astray := adaptertest.Fixture{Conversation: []adaptertest.File{{Root: "home", Path: "../{{id}}"}}}
	for says, got := range map[string][]adaptertest.Result{
		"no such file": adaptertest.Check(t.Context(), filepath.Join(t.TempDir(), "mam-plugin-gone"),
			adaptertest.Fixture{}),
		"no such check": adaptertest.Check(t.Context(), pluginWith(t, "none"), adaptertest.Fixture{}, "spelling"),
		"below no root": adaptertest.Check(t.Context(), pluginWith(t, "none"), astray, "stored"),
	} {
		if len(got) != 1 || got[0].Status != adaptertest.Failed || !strings.Contains(got[0].Detail, says) {
			t.Errorf("got %+v, want one failure with %q", got, says)
		}
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ file, text, says string }{
		{"fixture.json", "\ufeff{\"id\": \"session-one\"}\r\n", "{{n}}"},
		{"fixture.json", `{"ids": []}`, `unknown field "ids"`},
		{"transcript.jsonl", "", "<part>/<root>/<path>"},
	} {
		folder := t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, c.file), []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := adaptertest.Load(folder); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v, want %q", c.text, err, c.says)
		}
	}
}
