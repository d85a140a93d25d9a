package git

import (
	"context"
	"strings"
)

// Edits returns the lines that a text file has lost and gained, leaving out those that only have other spacing.
func (r Repo) Edits(ctx context.Context, f FileChange) (removed, added []string, err error) {
	patch, err := r.git().line(ctx, "diff", "--no-ext-diff", "--no-textconv", "--no-color", "--text", "--unified=0",
		"--ignore-all-space", string(f.Old.Blob), string(f.New.Blob))
	_, hunks, _ := strings.Cut(patch, "\n@@")
	for line := range strings.SplitSeq(hunks, "\n") {
		if rest, ok := strings.CutPrefix(line, "-"); ok {
			removed = append(removed, rest)
		} else if rest, ok := strings.CutPrefix(line, "+"); ok {
			added = append(added, rest)
		}
	}
	return removed, added, err
}
