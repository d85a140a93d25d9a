package backlog

import (
	"cmp"
	"context"
	"strings"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// Rework sends a task back to its agents with a person's words. It goes on from its work, merged or not.
func (b Backlog) Rework(ctx context.Context, id task.ID, words string) error {
	_, err := b.change(ctx, id, func(tx *registry.Tx, t *task.Task) error {
		all, err := tx.TaskReworks(ctx, b.Workspace, id)
		if err != nil {
			return err
		}
		if err := cmp.Or(task.CheckRework(words, t.Open(all)), t.Rework()); err != nil {
			return err
		}
		if _, err := tx.Note(ctx, b.Workspace, id.Owner(), "sent back: "+text.Line(words, 300)); err != nil {
			return err
		}
		all = append(all, task.Rework{Words: strings.TrimSpace(words), At: time.Now().UTC()})
		return tx.SaveTaskReworks(ctx, *t, all)
	})
	return err
}
