package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// ownFolders are where mam writes in a checkout. What is new there is no part of anyone's work.
var ownFolders = []string{".mam", "**/.mam/jobs", "**/.mam/review", "**/.agents/reports"}

// Pathspecs of the files in those folders, and of all else.
var (
	ownFiles  = pathspecs("glob", "--")
	workFiles = pathspecs("glob,exclude", "--", ".")
)

func pathspecs(magic string, args ...string) []string {
	for _, folder := range ownFolders {
		args = append(args, ":("+magic+")"+folder+"/**")
	}
	return args
}

// stage is a checkout's files, all added to an index of mam's own.
type stage struct {
	Repo
	g       runner
	private string
	// within is a submodule's path from the top of the outermost checkout.
	within string
}

// staged adds a checkout's files for as long as use runs. It fails wherever git would leave a change out in silence.
func (r Repo) staged(ctx context.Context, use func(stage) error) error {
	private, err := r.git().private(ctx)
	if err != nil {
		return err
	}
	g, dir, err := r.git().scratch()
	if err != nil {
		return err
	}
	defer dir.discard()
	s := stage{Repo: r, g: g.at(private, r.Dir), private: private}
	if err := s.seed(ctx, dir.index()); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{s.checkSettled, s.checkOverlooked, s.checkChanges} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	if err := s.g.each(ctx, slices.Concat([]string{"add", "--all"}, workFiles),
		[]string{"add", "--update"}); err != nil {
		return err
	}
	return use(s)
}

// tree writes what is staged, less mam's own files.
func (s stage) tree(ctx context.Context) (Hash, error) {
	added := slices.Concat([]string{"diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", "HEAD"}, ownFiles)
	for path, was := range s.From.Aside {
		if s.fingerprint(path) == was {
			added = append(added, ":(literal)"+path)
		}
	}
	own, err := s.g.list(ctx, added...)
	if err == nil {
		err = s.g.feed(ctx, own, "update-index", "--force-remove")
	}
	if err != nil {
		return "", err
	}
	tree, err := s.g.hash(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	return tree, s.checkSubmodules(ctx, tree)
}

// Tree returns the tree that Freeze would make now.
func (r Repo) Tree(ctx context.Context) (tree Hash, err error) {
	err = r.staged(ctx, func(s stage) (err error) {
		tree, err = s.tree(ctx)
		return err
	})
	return tree, err
}

// TreeOf returns a commit's tree.
func (r Repo) TreeOf(ctx context.Context, commit Hash) (Hash, error) {
	return r.git().resolve(ctx, string(commit)+"^{tree}")
}

// seed starts from the user's index, which knows the files that were added by force and
// spares reading the unchanged.
func (s stage) seed(ctx context.Context, to string) error {
	from := filepath.Join(s.private, "index")
	err := copyIndex(from, to)
	if errors.Is(err, fs.ErrNotExist) {
		return s.g.run(ctx, "read-tree", "HEAD")
	}
	return err
}

func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// By the index's own time git tells which files may have changed in the instant that it was written.
	return errors.Join(os.WriteFile(to, data, 0o644), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// UnfitError is a fault of the work's own, for which it cannot be frozen. Its words say how to mend it.
type UnfitError struct{ Reason string }

func (e *UnfitError) Error() string { return e.Reason }

func unfit(format string, args ...any) error { return &UnfitError{fmt.Sprintf(format, args...)} }
