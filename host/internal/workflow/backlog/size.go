package backlog

import (
	"context"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
)

// measure returns how much one commit changes of another.
func (s *shop) measure(ctx context.Context, from, to git.Hash) (task.Size, error) {
	files, err := s.repo.Between(ctx, from, to)
	return task.Size{Files: len(files)}, err
}
