package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/nofollow"
)

// Shelved is what lies on a shelf of reusable checkouts, by name.
type Shelved struct {
	// Checkouts are those that have been claimed and not wholly removed. Their folders may be missing.
	Checkouts []string
	// Refuges hold what was moved out of them.
	Refuges []string
	// Others are no part of any.
	Others []string
}

// ReadShelf lists a shelf. A missing one is empty.
func ReadShelf(shelf string) (Shelved, error) {
	entries, err := os.ReadDir(shelf)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	var s Shelved
	for _, entry := range entries {
		name, kind, _ := strings.Cut(strings.TrimPrefix(entry.Name(), "."), ".")
		switch {
		case !strings.HasPrefix(entry.Name(), "."):
			s.Others = append(s.Others, entry.Name())
		case kind == "lock":
			s.Checkouts = append(s.Checkouts, name)
		case kind == "kept":
			s.Refuges = append(s.Refuges, entry.Name())
		}
	}
	s.Others = slices.DeleteFunc(s.Others, func(name string) bool { return slices.Contains(s.Checkouts, name) })
	return s, err
}

// Used returns when the checkout was last released.
func (c *Reusable) Used() (time.Time, error) {
	info, err := c.source.claim.Stat()
	if err != nil {
		return time.Time{}, err
	}
	return info.ModTime(), nil
}

// Vacant reports whether nothing is left in the checkout's place.
func (c *Reusable) Vacant() bool { return vacant(c.Path) }

// SetUp reports whether a set-up has run in the checkout since its last teardown.
func (c *Reusable) SetUp() bool { return c.ledger().Standing && !c.Vacant() }

// CheckRemovable returns the error with which Remove would refuse now.
func (c *Reusable) CheckRemovable(ctx context.Context) error {
	if err := direct(filepath.Dir(c.Path), c.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := c.claimable(); err != nil {
		return err
	}
	return c.checkUnobstructed(ctx)
}

// frozenIndex is the index of the last Freeze.
func (c *Reusable) frozenIndex() string { return filepath.Join(c.private, "mam-frozen") }

// Unsaved returns the files of which the checkout may have the only copy: those that are as neither the last Reset nor
// the last Freeze had them, and anything that was written since it was released, even if git ignores it.
func (c *Reusable) Unsaved(ctx context.Context) ([]string, error) {
	used, err := c.Used()
	if err != nil {
		return nil, err
	}
	// Someone may have committed in it, also after they took it elsewhere with mv.
	if c.source.at(c.private).changedAt("HEAD").After(used) {
		return []string{"HEAD"}, nil
	}
	if c.Vacant() {
		return nil, nil
	}
	unsaved, err := c.unlike(ctx, c.ownIndex())
	if err != nil {
		return nil, err
	}
	if unfrozen, err := c.unlike(ctx, c.frozenIndex()); err == nil {
		others := setOf(unfrozen)
		unsaved = slices.DeleteFunc(unsaved, func(path string) bool { return !others[path] })
	}
	if len(unsaved) > 0 {
		return unsaved, nil
	}
	// Mailboxes are removed from a checkout that nobody has claimed.
	all := slices.DeleteFunc(c.allIn([]string{"."}), func(path string) bool {
		return path == c.Path || path == ".mam" || within(path, ".mam/jobs")
	})
	return c.written(all, used), nil
}

// unlike returns the unignored files that an index lacks, or has otherwise. A missing index has none.
func (c *Reusable) unlike(ctx context.Context, index string) ([]string, error) {
	g, dir, err := c.trusted().scratch()
	if err != nil {
		return nil, err
	}
	defer dir.discard()
	if err := copyIndex(index, dir.index()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l := c.ledger()
	if err := c.unskip(ctx, g, l); err != nil {
		return nil, err
	}
	if err := g.run(ctx, refresh...); err != nil {
		return nil, err
	}
	changes, err := c.differing(ctx, g, "none")
	if err != nil {
		return nil, err
	}
	paths, foreign := c.existing(pathsOf(changes)), setOf(l.Made, l.Copied)
	err = g.untracked(ctx, func(path string) error {
		if !foreign[path] {
			paths = append(paths, path)
		}
		return nil
	}, workFiles...)
	return paths, err
}

// Remove deletes the checkout, git's record of it and its ledger. It may be repeated, also after it was killed.
func (c *Reusable) Remove(ctx context.Context) error {
	if err := c.remove(ctx, filepath.Dir(c.Path)); err != nil {
		return err
	}
	return nofollow.RemoveAll(c.beside("json"), nil)
}

// Unshelve follows Remove, and deletes the lock. Until then, [ReadShelf] lists the checkout.
func (c *Reusable) Unshelve() error { return nofollow.RemoveAll(c.beside("lock"), nil) }
