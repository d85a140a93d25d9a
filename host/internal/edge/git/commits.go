package git

import (
	"context"
	"strings"
)

// Commits returns those that one commit has and another lacks.
func (r Repo) Commits(ctx context.Context, from, to Hash) (map[Hash]bool, error) {
	listed, err := r.git().line(ctx, "rev-list", string(to), "--not", string(from), "--")
	commits := map[Hash]bool{}
	for commit := range strings.FieldsSeq(listed) {
		commits[Hash(commit)] = true
	}
	return commits, err
}
