package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
)

// Pathspecs of mam's own files, which are no part of anyone's work, and of all else.
var (
	ownFiles  = []string{"--", ":(glob)**/.mam/**", ":(glob)**/.agents/reports/**"}
	workFiles = []string{"--", ".", ":(glob,exclude)**/.mam/**", ":(glob,exclude)**/.agents/reports/**"}
)

// stage is a checkout's files, all added to an index of mam's own.
type stage struct {
	Repo
	g       runner
	private string
}

// staged adds a checkout's files for as long as use runs. It fails wherever git would leave a change out in silence.
func (r Repo) staged(ctx context.Context, use func(stage) error) error {
	private, err := r.git().line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	g, dir, err := r.git().scratch()
	if err != nil {
		return err
	}
	defer dir.discard()
	s := stage{r, g.at(private, r.Dir), private}
	if err := r.copyIndex(ctx, s.g, dir.index()); err != nil {
		return err
	}
	for _, check := range []func(context.Context) error{s.checkSettled, s.checkOverlooked, s.checkChanges} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	if err := s.g.run(ctx, slices.Concat([]string{"add", "--all"}, workFiles)...); err != nil {
		return err
	}
	return use(s)
}

// tree writes what is staged, less mam's own files.
func (s stage) tree(ctx context.Context) (Hash, error) {
	reset := slices.Concat([]string{"reset", "--quiet", "HEAD"}, ownFiles)
	for path, was := range s.From.Aside {
		if s.fingerprint(path) == was {
			reset = append(reset, ":(literal)"+path)
		}
	}
	if err := s.g.run(ctx, reset...); err != nil {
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

// copyIndex starts from the user's index, which knows the files that were added by force and spares reading the unchanged.
func (r Repo) copyIndex(ctx context.Context, scratch runner, to string) error {
	from, err := r.git().path(ctx, "index")
	if err != nil {
		return err
	}
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return scratch.run(ctx, "read-tree", "HEAD")
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// By the index's own time git tells which files may have changed in the instant that it was written.
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
