package planfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"mam.local/mam/host/internal/rule/task"
)

// tickedAfter imports one text, and ticks the task with a title in what the file has become since.
func tickedAfter(t *testing.T, imported, now, title string) string {
	t.Helper()
	dir := t.TempDir()
	path, link := filepath.Join(dir, "plan.md"), filepath.Join(dir, "link.md")
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.WriteFile(path, []byte(now), 0o750))
	must(os.Symlink("plan.md", link))
	before, _ := os.Stat(path)
	reader := Reader{Name: func(string) (string, error) { return "a#b/old.md", nil }}
	batch, err := reader.File(path, []byte(imported))
	must(err)
	var done []Done
	for _, d := range batch.Drafts {
		if strings.Contains(d.Title, title) {
			done = append(done, Done{d.Key, batch.Source, d.Spec.Goal})
		}
	}
	_, err = Tick(link, done)
	must(err)
	if after, _ := os.Lstat(path); !os.SameFile(before, after) || after.Mode() != before.Mode() {
		t.Error("the file was replaced")
	}
	data, err := os.ReadFile(path)
	must(err)
	if again, err := reader.File(path, data); imported == now {
		must(err)
		for i, d := range again.Drafts {
			if d.Key != batch.Drafts[i].Key || (d.Standing == task.Finished) != (d.Key == done[0].Key) {
				t.Errorf("the next import reads %+v", d)
			}
		}
	}
	return string(data)
}

func TestTickingChangesOnlyTheBoxInEveryEncoding(t *testing.T) {
	const list = "---\ntags: [a]\n---\n# 계획 😀 [ ]\n```\n- [ ] Two\n```\n* [ ] One\n\n" +
		"1. [?] Two [ ] (after: One)\n   - [ ] a part\n- [ ] Three"
	for name, e := range map[string]encoding.Encoding{
		"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16LE": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			with := func(box string) string {
				text, _ := e.NewEncoder().String(strings.NewReplacer("\n", end, "?", box).Replace(list))
				return text
			}
			for _, space := range []string{" ", "\u3000"} {
				if got := tickedAfter(t, with(space), with(space), "Two"); got != with("x") {
					t.Errorf("%s with %q and %q became %q", name, end, space, got)
				}
			}
		}
	}
}

func TestTickingFindsAnItemInAFileThatWasEdited(t *testing.T) {
	const phases = "## Phase 1: Setup\n- [ ] T001 Make it\n## Phase 2: Polish\n- [x] T002 Sand it\n" +
		"- [?] T003 Oil it\n- [?] T004 Wax it\n"
	for name, c := range map[string]struct{ imported, now, title string }{
		"moved down":   {"- [ ] One\n", "Words\n\n- [ ] New\n- [?] **one**\n", "One"},
		"known by id":  {"- [ ] One\n  id: a\n", "- [ ] One\n- [?] Reworded\n  id: a\n", "One"},
		"reworded":     {"- [ ] One\n", "- [ ] One more\n", "One"},
		"now twice":    {"- [ ] One\n", "- [ ] One\n- [ ] One\n", "One"},
		"a phase":      {phases, phases, "Polish"},
		"a later step": {phases, strings.Replace(phases, "Phase 2", "Phase 3", 1) + "- [ ] T005 Sell it\n", "Polish"},
	} {
		open := strings.NewReplacer("?", " ")
		got := tickedAfter(t, open.Replace(c.imported), open.Replace(c.now), c.title)
		if got != strings.ReplaceAll(c.now, "?", "x") {
			t.Errorf("%s: the file became %q", name, got)
		}
	}
}
