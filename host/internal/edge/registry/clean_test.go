package registry

import (
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/task"
)

func TestAReaderSeesThatTasksAreGoneAndWhichWereLost(t *testing.T) {
	r, ctx := open(t, t.TempDir()), t.Context()
	add := func(workspace string, status task.Status, after ...task.ID) task.Task {
		added := task.Task{Workspace: workspace, Status: status, After: after}
		must(t, r.Update(ctx, func(tx *Tx) error { return tx.AddTask(ctx, &added, task.Spec{}) }))
		return added
	}
	merged, failed := add("/w", task.Merged), add("/w", task.Failed)
	add("/w", task.Waiting, merged.ID)
	add("/w", task.Waiting, failed.ID)
	last := add("/w", task.Merged)
	add("/other", task.Failed)
	var reader task.Board
	expect := func(want string) {
		t.Helper()
		must(t, r.Refresh(ctx, "/w", &reader))
		var got []string
		for seen := range reader.All() {
			got = append(got, seen.ID.String()+" "+string(seen.Status))
		}
		if strings.Join(got, ", ") != want {
			t.Fatalf("want %s, got %q", want, got)
		}
	}

	stale := failed
	must(t, r.Update(ctx, func(tx *Tx) error { return tx.SaveTask(ctx, &failed) }))
	if err := r.RemoveTasks(ctx, "/w", []task.Task{merged, stale}); err == nil {
		t.Error("a task was removed that had changed")
	}
	expect("t1 merged, t2 failed, t3 ready, t4 waiting, t5 merged")

	must(t, r.RemoveTasks(ctx, "/w", []task.Task{failed}))
	must(t, r.RemoveTasks(ctx, "/w", []task.Task{merged, last}))
	add("/w", task.Held)
	expect("t3 ready, t4 waiting, t6 held")
	needs, err := r.Needs(ctx, Everywhere)
	if len(needs) != 1 || needs[0].Workspace != "/other" {
		t.Errorf("the needs are %+v, %v", needs, err)
	}
	_, err = r.Task(ctx, "/other", 1)
	must(t, err)
}
