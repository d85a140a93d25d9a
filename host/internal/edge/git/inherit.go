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
func (l linked) lendKeys() error {
	const folder = "git-crypt"
	private, _, err := l.source.folders()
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
	private, _, err := l.source.folders()
	if err != nil {
		return runner{}, err
	}
	own := filepath.Join(l.private, sparsePatterns)
	patterns, err := os.ReadFile(filepath.Join(private, sparsePatterns))
	if errors.Is(err, fs.ErrNotExist) {
		return l.git(), discard(own)
	} else if err != nil {
		return runner{}, err
	}
	from := l.source.git()
	sparse, err := from.enabled(ctx, sparseSetting)
	if err != nil {
		return runner{}, err
	}
	if !sparse || from.run(ctx, "config", "--get-regexp", `^(remote\..*\.promisor|extensions\.partialclone)$`) != nil {
		return l.git(), discard(own)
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

func (l linked) sparse() bool {
	_, err := os.Lstat(filepath.Join(l.private, sparsePatterns))
	return err == nil
}

// outsideCone returns the files that a sparse checkout leaves out.
func (l linked) outsideCone(ctx context.Context) (map[string]bool, error) {
	if !l.sparse() {
		return nil, nil
	}
	return l.git().skipped(ctx)
}

// skipped returns the files that the index expects not to be there.
func (g runner) skipped(ctx context.Context) (map[string]bool, error) {
	outside := map[string]bool{}
	err := g.scan(ctx, func(record string) error {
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
	if err != nil || !l.sparse() {
		return err
	}
	return l.git().reveal(ctx, base, head)
}

func (g runner) reveal(ctx context.Context, base, head Hash) error {
	changes, err := g.between(ctx, base, head)
	if err != nil || len(changes) == 0 {
		return err
	}
	outside, err := g.skipped(ctx)
	if err != nil {
		return err
	}
	paths := slices.DeleteFunc(pathsOf(changes), func(path string) bool { return !outside[path] })
	if err := g.feed(ctx, paths, "update-index", "--no-skip-worktree"); err != nil {
		return err
	}
	return g.feed(ctx, paths, "checkout-index", "--force", "--index")
}
