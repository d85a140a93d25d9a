package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A new checkout needs some things that git keeps for each checkout, and not for the repository.

// lendKeys lets git-crypt find its keys. They are linked and not copied, so that locking the source takes them all.
func (l linked) lendKeys(ctx context.Context) error {
	const folder = "git-crypt"
	private, err := l.source.git().private(ctx)
	if err != nil {
		return err
	}
	keys, there := resolve(private, folder)
	if !there {
		return nil
	}
	if err := os.Symlink(keys, filepath.Join(l.private, folder)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

const (
	sparseSetting  = "core.sparseCheckout"
	sparsePatterns = "info/sparse-checkout"
)

// asSparseAsSource returns the git that fills the checkout. A checkout is whole, unless its source is a
// sparse partial clone, where that would mean downloading all that the user has chosen not to have.
func (l linked) asSparseAsSource(ctx context.Context) (runner, error) {
	from := l.source.git()
	sparse, err := from.enabled(ctx, sparseSetting)
	if err != nil {
		return runner{}, err
	}
	own := filepath.Join(l.private, sparsePatterns)
	if !sparse || from.run(ctx, "config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`) != nil {
		return l.git(), discard(own)
	}
	file, err := from.path(ctx, sparsePatterns)
	if err != nil {
		return runner{}, err
	}
	patterns, err := os.ReadFile(file)
	if err != nil {
		return runner{}, err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(own), 0o755), os.WriteFile(own, patterns, 0o644)); err != nil {
		return runner{}, err
	}
	// An older git does not copy a checkout's own settings to a new one.
	settings := filepath.Join(l.private, "config.worktree")
	for _, key := range []string{sparseSetting, sparseSetting + "Cone"} {
		on, err := from.enabled(ctx, key)
		if err == nil {
			err = from.run(ctx, "config", "--file", settings, key, strconv.FormatBool(on))
		}
		if err != nil {
			return runner{}, err
		}
	}
	return l.git().set(sparseSetting + "=true"), nil
}

// outsideCone returns the files that a sparse checkout leaves out.
func (l linked) outsideCone(ctx context.Context) (map[string]bool, error) {
	if _, err := os.Lstat(filepath.Join(l.private, sparsePatterns)); err != nil {
		return nil, nil
	}
	outside := map[string]bool{}
	err := l.git().scan(ctx, func(record string) error {
		if path, ok := strings.CutPrefix(record, "S "); ok {
			outside[path] = true
		}
		return nil
	}, "ls-files", "-z", "-t")
	return outside, err
}

// Reveal makes sure that a checkout that Checkout made of head has each file that differs from
// base, however sparse it is.
func (r Repo) Reveal(ctx context.Context, path string, base, head Hash) error {
	l, err := r.linked(ctx, path)
	if err != nil {
		return err
	}
	outside, err := l.outsideCone(ctx)
	if err != nil || len(outside) == 0 {
		return err
	}
	paths, err := l.git().list(ctx, "diff-tree", "-r", "-z", "--name-only", string(base), string(head))
	if err != nil {
		return err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !outside[path] })
	if err := l.git().feed(ctx, paths, "update-index", "--no-skip-worktree"); err != nil {
		return err
	}
	return l.git().feed(ctx, paths, "checkout-index", "--force", "--index")
}
