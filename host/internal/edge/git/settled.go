package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"mam.local/mam/host/internal/ground/text"
)

// operations maps what git keeps in a checkout's private folder, while a command waits to be
// continued, to that command.
var operations = [][2]string{
	{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
	{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"}, {"sequencer", "cherry-pick or revert"},
	{"BISECT_LOG", "bisect"},
}

// unfinished names the git command that a checkout is in the middle of, if any.
func unfinished(private string) string {
	for _, operation := range operations {
		if _, err := os.Lstat(filepath.Join(private, operation[0])); err == nil {
			return operation[1]
		}
	}
	return ""
}

// checkSettled fails if the checkout is between two states, where its files may be half of each.
func (s stage) checkSettled(ctx context.Context) error {
	if operation := unfinished(s.private); operation != "" {
		return unfit("%s is in the middle of a git %s: finish or abort it there (see `git status`)",
			s.Dir, operation)
	}
	return s.g.scan(ctx, func(record string) error {
		_, path, _ := strings.Cut(record, "\t")
		return unfit("%s in %s has a conflict: resolve it, and `git add` it", path, s.Dir)
	}, "ls-files", "-z", "--unmerged")
}

// checkOverlooked fails if a file that git is told to overlook has changed. To take the change could
// publish the user's private settings, and to leave it would land a tree other than the one validated.
func (s stage) checkOverlooked(ctx context.Context) error {
	sparse, err := s.git().enabled(ctx, sparseSetting)
	if err != nil {
		return err
	}
	var marked []string
	marks := map[string]string{}
	err = s.g.scan(ctx, func(record string) error {
		switch tag, path := record[0], record[2:]; {
		case tag == 'H':
			return nil
		case tag == 'h':
			marks[path] = "assume-unchanged"
		case !sparse:
			marks[path] = "skip-worktree"
		case s.changedAt(path).IsZero():
			return nil // it is outside the sparse checkout
		}
		marked = append(marked, record[2:])
		return nil
	}, "ls-files", "-z", "-v")
	if err != nil {
		return err
	}
	for _, unmark := range []string{"--no-assume-unchanged", "--no-skip-worktree"} {
		if err := s.g.feed(ctx, marked, "update-index", unmark); err != nil {
			return err
		}
	}
	if err := s.g.run(ctx, refresh...); err != nil || len(marks) == 0 {
		return err
	}
	return s.g.scan(ctx, func(path string) error {
		if marks[path] == "" {
			return nil
		}
		return unfit("%s in %s has a change that git is told to overlook: "+
			"make it part of the work with `git update-index --no-%s %s`, or undo it. "+
			"A creator with a worktree of its own has no such marks",
			path, s.Dir, marks[path], text.Quote(path))
	}, "diff-files", "-z", "--name-only")
}
