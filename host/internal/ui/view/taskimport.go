package view

import (
	"fmt"
	"strings"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

// TaskImport is what an import of tasks has done, or would do.
type TaskImport struct {
	DryRun bool           `json:"dry_run"`
	Format string         `json:"format"`
	Tasks  []ImportedTask `json:"tasks"`
	// Done counts the items that the source has as done.
	Done  int      `json:"done"`
	Notes []string `json:"notes"`
}

// ImportedTask is a task as an import leaves it.
type ImportedTask struct {
	TaskID   task.ID       `json:"task_id"`
	Title    string        `json:"title"`
	Status   task.Status   `json:"status"`
	Detail   string        `json:"detail"`
	After    []task.ID     `json:"after"`
	Priority task.Priority `json:"priority"`
	Agent    string        `json:"agent"`
	Effect   task.Effect   `json:"effect"`
	// Note says what the import did to an old task, or did not.
	Note string `json:"note,omitempty"`
	// Place is the file and line.
	Place string `json:"place,omitempty"`
}

// OfTaskImport returns the view of a batch's import.
func OfTaskImport(batch task.Batch, im backlog.Imported, dryRun bool) TaskImport {
	v := TaskImport{DryRun: dryRun, Format: batch.Format, Notes: array(batch.Notes)}
	for _, d := range batch.Drafts {
		if d.Standing == task.Finished {
			v.Done++
		}
	}
	v.Tasks = All(im.Changes, func(c task.Change) ImportedTask {
		t, err := im.Board.Get(c.ID)
		if err != nil {
			t = task.Task{Title: c.Draft.Title, Status: task.Merged, Detail: "it has been cleaned away"}
		}
		imported := ImportedTask{
			TaskID: c.ID, Title: t.Title, Status: t.Status, Detail: im.Board.Explain(t), After: array(t.After),
			Priority: t.Priority, Agent: t.Agent, Effect: c.Effect, Note: c.Note,
		}
		if c.Draft != nil {
			imported.Place = c.Draft.Place.String()
		}
		return imported
	})
	return v
}

// Summary words the counts, as in "2 added; 1 updated; 3 marked done".
func (v TaskImport) Summary() string {
	counts := map[task.Effect]int{}
	for _, t := range v.Tasks {
		counts[t.Effect]++
	}
	words := []string{fmt.Sprintf("%d added", counts[task.Added])}
	for _, count := range []struct {
		n     int
		words string
	}{
		{counts[task.Updated], "updated"},
		{counts[task.Unchanged], "unchanged"},
		{counts[task.Kept], "under way or ended, and so kept as they are"},
		{counts[task.Dropped], "cancelled"},
		{counts[task.Gone], "gone from the source"},
		{v.Done, "marked done"},
	} {
		if count.n > 0 {
			words = append(words, fmt.Sprintf("%d %s", count.n, count.words))
		}
	}
	return strings.Join(words, "; ")
}
