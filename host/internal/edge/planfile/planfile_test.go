package planfile

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"mam.local/mam/host/internal/rule/task"
)

func reader(labels ...string) Reader {
	name := func(path string) (string, error) { return filepath.Clean(path), nil }
	return Reader{Name: name, Labels: labels, Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
}

func read(t *testing.T, text string, labels ...string) task.Batch {
	t.Helper()
	batch, err := reader(labels...).File("plan", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// wantGraph compares a line for each wanted draft: its title, what open drafts it comes after, and its hold.
func wantGraph(t *testing.T, batch task.Batch, format string, want ...string) {
	t.Helper()
	byKey := map[task.Key]task.Draft{}
	for _, d := range batch.Drafts {
		byKey[d.Key] = d
	}
	var got []string
	for _, d := range batch.Drafts {
		if d.Standing != task.Wanted {
			continue
		}
		var after []string
		for _, key := range d.After {
			before, there := byKey[key]
			if !there {
				t.Errorf("%q comes after %s, which has no draft", d.Title, key)
			}
			if before.Standing != task.Finished {
				mark := map[task.Standing]string{task.LeftOut: "!", task.Unlisted: "?"}[before.Standing]
				after = append(after, " < "+mark+before.Title)
			}
		}
		slices.Sort(after)
		got = append(got, strings.TrimSuffix(d.Title+strings.Join(after, "")+" | "+d.Hold, " | "))
	}
	if batch.Format != format || !slices.Equal(got, want) {
		t.Errorf("got %s:\n%s\nwant %s:\n%s", batch.Format, strings.Join(got, "\n"), format, strings.Join(want, "\n"))
	}
}

func titled(t *testing.T, batch task.Batch, title string) task.Draft {
	t.Helper()
	i := slices.IndexFunc(batch.Drafts, func(d task.Draft) bool { return d.Title == title })
	if i < 0 {
		t.Fatalf("no draft is called %q in %+v", title, batch.Drafts)
	}
	return batch.Drafts[i]
}

func wantSpec(t *testing.T, d task.Draft, goal, acceptance string) {
	t.Helper()
	if want := (task.Spec{Goal: goal, Acceptance: acceptance}); d.Spec != want {
		t.Errorf("%s asks for\n%q, want\n%q", d.Title, d.Spec, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestWhatCannotBeImportedIsRefusedByLineAndName(t *testing.T) {
	const bead = `{"id":"a","title":"A","status":"open"}` + "\n"
	const issue = `{"number":1,"title":"A","body":"","url":"u/1"}`
	for _, c := range [][]string{
		{"", "plan:1:", "no tasks"},
		{"# Plan\n\n- one\n- two\n", "plan:3:", "no tasks"},
		{"- [ ] a\n- [ ]\n", "plan:2:", "no title"},
		{"- [ ] a\n- [] b\n", "plan:2:", "broken box"},
		{"- [ ] a\n- [-] b\n", "plan:2:", "broken box"},
		{"- [ ] a\n- [ ]b\n", "plan:2:", "broken box"},
		{"- [ ] a\n-[ ] b\n", "plan:2:", "list item"},
		{"- [ ] a\n  - note\n-[ ] b\n", "plan:3:", "list item"},
		{"- [ ] a\n\nThen:\n2. [ ] b\n", "plan:4:", "list item"},
		{"- [ ] a\n\n```\ncode\n\n- [ ] b\n", "plan:3:", "never closed", "line 6"},
		{"- [ ] a\n- [ ] b\n  after: a, c\n", "plan:3:", `"b" comes after "c"`},
		{"- [ ] a\n  after:\n  - b\n- [ ] b\n", "plan:2:", "same line"},
		{"- [ ] a\n  priority: soon\n", "plan:2:", `"soon"`},
		{"- [ ] a\n- [x] A.\n", "plan:2:", "plan:1"},
		{"- [ ] a\n  id: x\n- [ ] a\n- [ ] b (after: a)\n", "plan:4:", "two tasks"},
		{"- [ ] z (after: a)\n- [ ] a (after: b)\n- [ ] b (after: a)\n", `"a" (plan:2) after "b" (plan:3) after "a"`},
		{"- [ ] a (after: a)\n", "plan:1:", "cycle"},
		{"- [ ] a\n- [ ] caf\xe9\n", "plan:2:", "UTF-8"},
		{"-\x00 \x00[\x00", "plan:1:", "UTF-8"},
		{"- [ ] a\n- [ ] b\n  " + strings.Repeat("x", task.MaxSpec+1), "plan:2:", "limit"},
		{"## Phase 1: A\n- [ ] T001 a (depends on T009)\n", "plan:2:", "T009"},
		{"## Phase 1: A\n- [ ] T001 a\n\n##Phase 2: B\n- [ ] T002 b\n", "plan:4:", "heading"},
		{"1. [ ] a\n2. [ ] b\n\n  after: a\n", "plan:4:", "indent it"},
		{"[]", "plan:1:", "no tasks"},
		{`{"_type":"memory"}`, "plan:1:", "no tasks"},
		{bead + `{"id":"b"` + "\n" + bead, "plan:2:", "not JSON"},
		{bead + "\n<<<<<<< HEAD\n", "plan:3:", "not JSON"},
		{bead + `{"id":"b","ti`, "plan:2:", "cut short"},
		{"[\n{\n\"id\": 1,\n\"status\" 2}]", "plan:4:", "not JSON"},
		{bead + "7\n", "plan:2:", "not an object"},
		{bead + bead, "plan:2:", "also at plan:1"},
		{bead + `{"title":"B"}`, "plan:2:", "`id`"},
		{bead + `{"id":"b"}`, "plan:2:", "title"},
		{bead + `{"id":"b","title":"B","priority":"high"}`, "plan:2:", `"priority"`},
		{bead + `{"id":"b","title":"B","dependencies":[{"depends_on_id":"c"}]}`, "plan:2:", `b depends on "c"`},
		{`[{"id":"I_1","title":"A","body":"gh's, without a number"}]`, "plan:1:", "`number`"},
		{"[" + issue + ",\n" + `{"number":2,"title":"B","body":""}]`, "plan:2:", "`url`", ghCommand},
	} {
		_, err := reader().File("plan", []byte(c[0]))
		wantError(t, err, c[1:]...)
	}
	for _, unlabelled := range []string{"- [ ] a", "[" + issue + "]"} {
		_, err := reader("x").File("plan", []byte(unlabelled))
		wantError(t, err, "labels")
	}
}

func TestEveryFormatIsReadAlikeHoweverItWasSaved(t *testing.T) {
	inUTF16 := func(s string, order binary.ByteOrder) string {
		data, _ := binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+s)))
		return string(data)
	}
	for _, name := range []string{"plan.md", "spec/tasks.md", "bd-export.jsonl", "bd-list.json", "gh-list.json"} {
		text := fixture(t, name)
		want := fmt.Sprint(read(t, text))
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for i, saved := range []string{
			"\ufeff" + text, crlf, strings.ReplaceAll(text, "\n", "\r"), strings.TrimSpace(text),
			inUTF16(crlf, binary.LittleEndian), inUTF16(text, binary.BigEndian),
		} {
			if got := fmt.Sprint(read(t, saved)); got != want {
				t.Errorf("form %d of %s gives\n%s\nwant\n%s", i, name, got, want)
			}
		}
	}
}

func TestOpenBoxesThatReachNoAgentAreNamed(t *testing.T) {
	batch := read(t, "- [x] Done\n  - [ ] forgotten\n- [ ] Open\n  - [ ] its own step\n- [ ] Next\n\n> - [ ] quoted\n")
	if len(batch.Notes) != 1 || !strings.HasSuffix(batch.Notes[0], ": line 2, line 7.") {
		t.Errorf("the notes are %q", batch.Notes)
	}
}

func TestWhatIsPastALimitIsRefused(t *testing.T) {
	_, err := reader().File("plan", make([]byte, MaxBytes+1))
	wantError(t, err, "64 MiB")
	_, err = reader().File("plan", []byte(strings.Repeat("\n", maxLines+1)))
	wantError(t, err, "1000000 lines")
	_, err = reader().File("plan", []byte("["+strings.Repeat("{},", MaxTasks)+"\n{}]"))
	wantError(t, err, "plan:2:", "at most 100000 tasks")
}

func FuzzAnyTextGivesSoundDraftsOrAnError(f *testing.F) {
	f.Add("---\nid: a\nstatus: open\n---\n# A\n## Acceptance\nb")
	f.Add("1. [ ] a\n\t- after: b, c\n\t- Acceptance: x\n* [x] b, c\n\n```\n```")
	f.Add("## Phase 1: A\n**Independent Test**: b\n- [ ] T001 [US1] a (depends on T001)")
	f.Add(`{"schema_version":1,"data":[{"id":"a","title":"A","status":"open","dependencies":[{"id":"b"}]}]}`)
	f.Add(`[{"number":1,"title":"A","body":"","url":"u/1","blockedBy":{"nodes":[{"number":2}]}}]`)
	f.Add(strings.Repeat("- > ", 2*maxDepth) + "\n- [ ] a")
	f.Fuzz(func(t *testing.T, text string) {
		batch, err := reader().File("-", []byte(text))
		if err != nil {
			wantError(t, err, "standard input:")
			return
		}
		for _, d := range batch.Drafts {
			for _, key := range d.After {
				if !slices.ContainsFunc(batch.Drafts, func(other task.Draft) bool { return other.Key == key }) {
					t.Errorf("%q comes after %s, which has no draft", d.Title, key)
				}
			}
		}
	})
}
