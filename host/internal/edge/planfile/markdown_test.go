package planfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACheckListGivesItsTopItemsWithTheirBodies(t *testing.T) {
	batch := read(t, fixture(t, "plan.md"))
	const carts = "Store carts, with `SQLite`"
	wantGraph(t, batch, CheckList, carts, "决済を追加する < "+carts+" < Write the manual", "Write the manual")
	wantSpec(t, titled(t, batch, carts),
		"Keep them on disk.\n\n```yaml\nafter: nothing that is a task\n```\n- [ ] a step\n  - and its detail",
		"a cart survives a restart\n- even a crash")
	wantSpec(t, titled(t, batch, "Write the manual"), "- Mention refunds.", "it builds")
	if d := titled(t, batch, "决済を追加する"); d.Priority != 1 || d.Agent != "codex" || d.Place.String() != "plan:25" {
		t.Errorf("got %+v", d)
	}
}

func TestABodyReachesTheStartOfItsLinesHoweverItIsIndented(t *testing.T) {
	for _, indent := range []string{"", " ", "  ", "    ", "      ", "\t"} {
		batch := read(t, strings.ReplaceAll("- [ ] a\n>@sh one\n>  two\n>agent: of change\n- [ ] b\n", ">", indent))
		if indent != "" {
			wantSpec(t, batch.Drafts[0], "@sh one\n  two\nagent: of change", "")
		}
		wantGraph(t, batch, CheckList, "a", "b")
	}
}

func TestAFieldAfterANestedListIsStillTheTasks(t *testing.T) {
	batch := read(t, "- [ ] a\n- [ ] b, whose title\n  wraps (after: a)\n- [ ] c\n  - step\n  after: a\n")
	wantGraph(t, batch, CheckList, "a", "b, whose title < a", "c < a")
}

func TestAKeyOutlastsMovesAndRespellingsAndWithAnIDAnyRewording(t *testing.T) {
	before := read(t, "- [ ] Café opens\n- [ ] b\n  id: x\n")
	after := read(t, "1. [ ] reworded\n   id: X\n2. [X] **cafe\u0301  opens**.\n   more\n")
	if before.Drafts[0].Key != after.Drafts[1].Key || before.Drafts[1].Key != after.Drafts[0].Key {
		t.Errorf("%+v became %+v", before.Drafts, after.Drafts)
	}
}

func TestALongTitleIsCutAndKeptInTheGoal(t *testing.T) {
	long := strings.Repeat("語", 400)
	wantSpec(t, read(t, "- [ ] "+long+"\n  more").Drafts[0], long+"\n\nmore", "")
}

func TestAPhaseOfSpecKitIsATask(t *testing.T) {
	batch, err := reader().Folder("testdata/spec")
	if err != nil {
		t.Fatal(err)
	}
	const (
		base  = "Phase 2: Foundational (Blocking Prerequisites)"
		fill  = "Phase 3: User Story 1 - Fill a cart (Priority: P1) 🎯 MVP"
		empty = "Fase 4: Vaciar el carrito"
		share = "Phase 5: User Story 3 - Share a cart (Priority: P3)"
	)
	wantGraph(t, batch, SpecKit, base, fill+" < "+base, empty+" < "+base, share+" < "+base+" < "+fill,
		"Phase N: Polish < "+empty+" < "+fill+" < "+share)
	d := titled(t, batch, fill)
	for _, part := range []string{"testdata/spec/spec.md and testdata/spec/plan.md", "A buyer", "T004", "T005"} {
		if !strings.Contains(d.Spec.Goal, part) {
			t.Errorf("%q is not in %q", part, d.Spec.Goal)
		}
	}
	if d.Spec.Acceptance != "Add two things,\nand see both." || d.Priority != 1 || len(batch.Notes) != 1 {
		t.Errorf("got %+v, with the notes %q", d, batch.Notes)
	}
	renumbered := read(t, "## Phase 7: User Story 1 - Fill a cart (Priority: P2)\n- [ ] T020 a")
	if was := titled(t, read(t, fixture(t, "spec/tasks.md")), fill).Key; renumbered.Drafts[0].Key != was {
		t.Errorf("%s became %s", was, renumbered.Drafts[0].Key)
	}
}

func TestAFolderGivesATaskForEachFileWithFrontMatter(t *testing.T) {
	const carts = "Store carts: on disk"
	batch, err := reader().Folder("testdata/backlog")
	if err != nil {
		t.Fatal(err)
	}
	wantGraph(t, batch, Folder, "Take cards < "+carts, carts+" < Add the table",
		`Add the table | its status is "In Progress"`)
	whole := titled(t, batch, carts)
	wantSpec(t, whole, "## Description\n\nKeep them in SQLite.\n\n## Implementation Plan\n\nOne table.",
		"- [ ] #1 A cart survives a restart")
	if whole.Priority != 1 || len(batch.Notes) != 1 || !strings.Contains(batch.Notes[0], "notes.md") {
		t.Errorf("got %+v, with the notes %q", whole, batch.Notes)
	}

	batch, _ = reader("Money", "backend").Folder("testdata/backlog/tasks")
	wantGraph(t, batch, Folder, "Take cards < !"+carts)

	const one = "backlog/tasks/shop-2 - Store-carts.md"
	batch, _ = reader().File("testdata/"+one, []byte(fixture(t, one)))
	wantGraph(t, batch, Folder, carts+" < !Add the table")
	if alone := titled(t, batch, carts); alone.Key != whole.Key {
		t.Errorf("alone its key is %s, and in its folder %s", alone.Key, whole.Key)
	}
}

func TestABrokenFileInAFolderIsNamedWithItsLine(t *testing.T) {
	dir := t.TempDir()
	for _, c := range [][]string{
		{"No front matter", "has no tasks"},
		{"---\nid: a\n\n# A", "a.md:1:", "never closed"},
		{"---\nid: a\ntitle: a: b\n---\n", "a.md:3:", "not YAML"},
		{"---\nid: a\nID: b\n---\n", "a.md:3:", "twice"},
		{"---\nid: a\npriority: soon\n---\n", "a.md:3:", `"soon"`},
		{"---\nid: a\ndependencies:\n  - b\n---\n", "a.md:4:", `after "b"`},
	} {
		if err := os.WriteFile(filepath.Join(dir, "a.md"), []byte(c[0]), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := reader().Folder(dir)
		wantError(t, err, c[1:]...)
	}
}
