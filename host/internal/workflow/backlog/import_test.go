package backlog_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/planfile"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

// importing is a backlog into which one file is imported again and again.
type importing struct {
	*testing.T
	backlog.Backlog
	labels []string
	// source is empty for a pipe.
	source string
}

func newImporting(t *testing.T) *importing {
	t.Parallel()
	r, err := registry.Open(t.Context(), filepath.Join(t.TempDir(), "state"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return &importing{T: t, Backlog: backlog.Backlog{Registry: r, Workspace: "/shop"}, source: "plan"}
}

func (w *importing) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *importing) batch(text string) task.Batch {
	w.Helper()
	batch, err := planfile.Reader{Labels: w.labels}.File("-", []byte(text))
	w.must(err)
	batch.Source = w.source
	return batch
}

// imports checks the effects, that a dry run foretells them, and the tasks as they are stored afterwards.
func (w *importing) imports(text, effects string, tasks ...string) {
	w.Helper()
	for _, dryRun := range []bool{true, false} {
		before := w.stored()
		im, err := w.Import(w.Context(), w.batch(text), dryRun)
		w.must(err)
		var got []string
		for _, c := range im.Changes {
			got = append(got, fmt.Sprint(c.ID, " ", c.Effect))
		}
		if strings.Join(got, ", ") != effects || !slices.Equal(lines(im.Board), tasks) {
			w.Fatalf("got %q and %q, want %q and %q", got, lines(im.Board), effects, tasks)
		}
		if after := w.stored(); dryRun && after.Revision != before.Revision {
			w.Fatal("a dry run has stored something")
		}
	}
	if got := lines(w.stored()); !slices.Equal(got, tasks) {
		w.Fatalf("stored %q, want %q", got, tasks)
	}
}

func (w *importing) stored() *task.Board {
	board, err := w.Registry.Board(w.Context(), w.Workspace)
	w.must(err)
	return board
}

func lines(board *task.Board) (all []string) {
	for t := range board.All() {
		all = append(all, strings.TrimSpace(fmt.Sprint(t.Title, " ", t.Status, " ", task.Join(t.After, " "))))
	}
	return all
}

func (w *importing) set(id task.ID, change func(*task.Task)) {
	w.must(w.Registry.Update(w.Context(), func(tx *registry.Tx) error {
		t, err := tx.Task(w.Context(), w.Workspace, id)
		w.must(err)
		change(&t)
		return tx.SaveTask(w.Context(), &t)
	}))
}

func (w *importing) wantSpec(id task.ID, want task.Spec) {
	w.Helper()
	if got, err := w.Registry.TaskSpec(w.Context(), w.Workspace, id); got != want {
		w.Errorf("%s asks for %q (%v), want %q", id, got, err, want)
	}
}

func (w *importing) release(ids ...task.ID) { w.must(w.Release(w.Context(), ids, "")) }

func TestImportingAgainTakesTheFilesChangesAndKeepsTheUsers(t *testing.T) {
	w := newImporting(t)
	const first = "- [ ] a (after: c)\n  id: x\n  old\n  Acceptance: old\n- [ ] b\n- [ ] c\n- [x] d\n- [ ] e (after: d)"
	w.imports(first, "t1 added, t2 added, t3 added, t4 added", "a waiting t3", "b ready", "c ready", "e ready")
	revision := w.stored().Revision
	const same = "t1 unchanged, t2 unchanged, t3 unchanged, t4 unchanged"
	w.imports(first, same, "a waiting t3", "b ready", "c ready", "e ready")
	if w.stored().Revision != revision {
		t.Error("an import that changed nothing has stored tasks")
	}

	edit := backlog.Edit{Goal: new("mine"), Priority: new(task.Priority(0)), After: []task.ID{4}}
	w.must(w.Edit(t.Context(), []task.ID{1}, edit))
	w.must(w.Hold(t.Context(), []task.ID{2}))
	w.must(w.Cancel(t.Context(), []task.ID{3}))
	w.imports("- [ ] c\n- [ ] b\n  priority: 7\n  agent: x\n- [ ] A2 (after: b)\n  id: x\n  old\n  Acceptance: "+
		"new\n- [ ] e",
		"t1 updated, t2 updated, t3 kept, t4 unchanged", "A2 waiting t2 t4", "b held", "c cancelled", "e ready")
	w.wantSpec(1, task.Spec{Goal: "mine", Acceptance: "new"})
	if all := slices.Collect(w.stored().All()); all[0].Priority != 0 || all[1].Priority != 7 || all[1].Agent != "x" {
		t.Errorf("got %+v", all)
	}
}

func TestATaskThatHasStartedOrWasCleanedAwayIsNeitherChangedNorDoubled(t *testing.T) {
	w := newImporting(t)
	w.imports("- [ ] a\n- [ ] b\n- [ ] c\n- [ ] d", "t1 added, t2 added, t3 added, t4 added",
		"a ready", "b ready", "c ready", "d ready")
	w.set(1, func(t *task.Task) { t.Merge("abc") })
	w.set(2, func(t *task.Task) { t.Status = task.Working })
	w.set(3, func(t *task.Task) { t.Loop = "set aside with its work" })
	w.set(4, func(t *task.Task) { t.Status = task.Merging })
	files, err := filepath.Glob(filepath.Join(w.Registry.Dir(), "*.db"))
	w.must(err)
	db, err := sql.Open("sqlite3", files[0])
	w.must(err)
	defer db.Close()
	_, err = db.Exec("BEGIN; INSERT INTO writing VALUES (1); DELETE FROM tasks WHERE id = 1; DELETE FROM writing; END")
	w.must(err)

	w.imports("- [ ] a\n  new\n- [ ] b\n  new\n- [x] c\n- [ ] e (after: a, b, c)",
		"t1 kept, t2 kept, t3 kept, t4 gone, t5 added", "b working", "c ready", "d merging", "e waiting t2")
	w.wantSpec(2, task.Spec{})
}

func TestWhatIsTickedOffIsCancelledOnceAndHoldsNothingBack(t *testing.T) {
	w := newImporting(t)
	w.imports("- [ ] a\n- [ ] b (after: a)", "t1 added, t2 added", "a ready", "b waiting t1")
	_, err := w.Add(t.Context(), task.Task{Title: "mine", After: []task.ID{1}}, task.Spec{})
	w.must(err)
	const ticked = "- [x] a\n- [ ] b (after: a)"
	w.imports(ticked, "t1 cancelled, t2 updated, t3 updated", "a cancelled", "b ready", "mine ready")
	w.must(w.Retry(t.Context(), []task.ID{1}))
	w.imports(ticked, "t1 unchanged, t2 unchanged", "a ready", "b ready", "mine ready")
}

func TestWhatHasGoneFromItsFileIsHeldOnce(t *testing.T) {
	w := newImporting(t)
	const first, reworded = "- [ ] a\n- [ ] b\n- [ ] c (after: a)", "- [ ] a2\n- [ ] c (after: a2)"
	w.imports(first, "t1 added, t2 added, t3 added", "a ready", "b ready", "c waiting t1")
	w.imports(reworded, "t1 gone, t2 gone, t3 updated, t4 added", "a held", "b held", "c waiting t4", "a2 ready")
	w.release(2)
	w.imports(reworded, "t1 gone, t2 gone, t3 unchanged, t4 unchanged", "a held", "b ready", "c waiting t4", "a2 ready")
	w.imports(first, "t1 updated, t2 unchanged, t3 updated, t4 gone", "a ready", "b ready", "c waiting t1", "a2 held")
	for _, w.source = range []string{"", "another"} {
		w.imports("- [x] z", "", "a ready", "b ready", "c waiting t1", "a2 held")
	}
}

func TestAnIssueIsHeldWheneverItsTextIsNewUnlessALabelChoseIt(t *testing.T) {
	w := newImporting(t)
	issue := func(body string) string {
		return `[{"number":1,"title":"a","url":"u/1","labels":[{"name":"ok"}],"body":"` + body + `"}]`
	}
	w.imports(issue("one"), "t1 added", "a held")
	w.imports(issue("one"), "t1 unchanged", "a held")
	w.release(1)
	w.imports(issue("one"), "t1 unchanged", "a ready")
	w.imports(issue("two"), "t1 updated", "a held")
	w.labels = []string{"ok"}
	w.imports(issue("two"), "t1 updated", "a ready")
	w.imports(issue("three"), "t1 updated", "a ready")
	w.labels = nil
	w.imports(issue("three"), "t1 unchanged", "a ready")
	w.must(w.Hold(t.Context(), []task.ID{1}))
	w.labels = []string{"ok"}
	w.imports(issue("three"), "t1 unchanged", "a held")
}

func TestASourcesHoldComesAndGoesUnlessTheUserHasOverruledIt(t *testing.T) {
	w := newImporting(t)
	beads := func(status string) string {
		return `{"id":"a","title":"a","status":"` + status + `"}` + "\n" +
			`{"id":"b","title":"b","status":"open","labels":["x"],"dependencies":[{"depends_on_id":"a"}]}`
	}
	w.labels = []string{"x"}
	w.imports(beads("open"), "t1 added", "b held")
	w.labels = nil
	w.imports(beads("deferred"), "t1 updated, t2 added", "b waiting t2", "a held")
	w.imports(beads("open"), "t1 unchanged, t2 updated", "b waiting t2", "a ready")
	w.must(w.Hold(t.Context(), []task.ID{2}))
	w.imports(beads("deferred"), "t1 unchanged, t2 unchanged", "b waiting t2", "a held")
	w.imports(beads("open"), "t1 unchanged, t2 unchanged", "b waiting t2", "a held")
	w.release(2)
	w.imports(beads("blocked"), "t1 unchanged, t2 updated", "b waiting t2", "a held")
	w.release(2)
	w.imports(beads("blocked"), "t1 unchanged, t2 unchanged", "b waiting t2", "a ready")
	w.labels = []string{"x"}
	w.imports(beads("open"), "t1 unchanged", "b waiting t2", "a ready")
	w.source = ""
	const list = `[{"id":"c","title":"c","status":"open","labels":["x"],
		"dependencies":[{"depends_on_id":"a"},{"depends_on_id":"closed long ago"}]}]`
	w.imports(list, "t3 added", "b waiting t2", "a ready", "c waiting t2")
}

func TestAnImportThatFailsLeavesNothing(t *testing.T) {
	w := newImporting(t)
	w.imports("- [ ] a\n- [ ] b", "t1 added, t2 added", "a ready", "b ready")
	long := strings.Repeat("x", task.MaxSpec/2+1)
	w.must(w.Edit(t.Context(), []task.ID{2}, backlog.Edit{Goal: &long, After: []task.ID{1}}))
	revision := w.stored().Revision
	for text, want := range map[string]string{
		"- [ ] new\n- [ ] a (after: b)\n- [ ] b":                  "t1 after t2",
		"- [ ] a\n  stored first\n- [ ] b\n  Acceptance: " + long: "standard input:3: the task's text is over",
	} {
		_, err := w.Import(t.Context(), w.batch(text), false)
		if err == nil || !strings.Contains(err.Error(), want) || w.stored().Revision != revision {
			t.Errorf("got %v and %q, want %q", err, lines(w.stored()), want)
		}
	}
}

func TestALongPlanIsStoredWholeAndIdsGoOnAfterIt(t *testing.T) {
	w := newImporting(t)
	var plan strings.Builder
	for i := 1; i <= 250; i++ {
		fmt.Fprintf(&plan, "- [ ] task %d\n  goal %[1]d\n", i)
	}
	watched := w.stored()
	for range 2 {
		_, err := w.Import(t.Context(), w.batch(plan.String()), false)
		w.must(err)
	}
	w.must(w.Registry.Refresh(t.Context(), w.Workspace, watched))
	next, err := w.Add(t.Context(), task.Task{Title: "mine"}, task.Spec{})
	if next.ID != 251 || watched.Len() != 250 {
		t.Errorf("after %d tasks comes %s (%v)", watched.Len(), next.ID, err)
	}
	w.wantSpec(201, task.Spec{Goal: "goal 201"})
}
