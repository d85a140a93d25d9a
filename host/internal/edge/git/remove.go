package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/nofollow"
)

// Whatever is deleted in a checkout goes through package nofollow's deleter, and never through `git clean`,
// which empties a mounted folder and takes a nested repository.

// discard removes something that mam keeps inside a repository's own folder, or for git's use.
func discard(path string) error { return nofollow.RemoveAll(path, nofollow.AllOwn) }

// unregister removes the private folder.
func (l linked) unregister() error { return errors.Join(discard(l.decoy()), discard(l.private)) }

// own tells what mam put in the checkout, which now lies at top, from the repositories that someone made there.
func (l linked) own(ctx context.Context, top string) nofollow.Own {
	return l.ownBy(ctx, l.source.git().at(l.private, top), top)
}

// ownBy is own by the index that a git reads.
func (l linked) ownBy(ctx context.Context, g runner, top string) nofollow.Own {
	return func(rel string) bool {
		dir := filepath.Join(top, rel)
		info, err := os.Lstat(filepath.Join(dir, ".git"))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			// Some projects track a bare repository, for their tests.
			tracked := []string{"ls-files", "--error-unmatch", "--", ":(literal)" + filepath.Join(rel, "HEAD")}
			return g.run(ctx, tracked...) == nil
		case err != nil || !info.Mode().IsRegular():
			return false
		}
		private, _ := pointer(dir, ".git", "gitdir:")
		return rel == "." || strings.HasPrefix(private, l.private+"/")
	}
}

// remove deletes the checkout, which lies below base, and then its private folder.
func (l linked) remove(ctx context.Context, base string) error {
	if err := direct(base, l.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := l.claimable(); err != nil {
		return err
	}
	aside := l.aside()
	if err := nofollow.RemoveAll(aside, l.own(ctx, aside)); err != nil {
		return err
	}
	if err := l.checkUnobstructed(ctx); err != nil {
		return err
	}
	if err := os.Rename(l.path, aside); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := l.unmark(); err != nil {
		return err
	}
	if err := nofollow.RemoveAll(aside, l.own(ctx, aside)); err != nil {
		return fmt.Errorf("a part of it could not be removed, and now lies in %s: %w", aside, err)
	}
	return l.unregister()
}

// aside is where the checkout is deleted. It goes there in one step, so that no crash leaves half of it in its place.
func (l linked) aside() string {
	return filepath.Join(filepath.Dir(l.path), "."+filepath.Base(l.private)+".removed")
}

// obstacles returns the places in the checkout that the deleter would refuse.
func (l linked) obstacles(ctx context.Context) []nofollow.Obstacle {
	var found []nofollow.Obstacle
	parent, err := nofollow.Open(filepath.Dir(l.path))
	if err == nil {
		defer parent.Close()
		found = parent.Obstacles(filepath.Base(l.path), l.own(ctx, l.path))
	} else {
		found = []nofollow.Obstacle{{Rel: ".", Err: err}}
	}
	return slices.DeleteFunc(found, func(o nofollow.Obstacle) bool { return errors.Is(o.Err, fs.ErrNotExist) })
}

func (l linked) checkUnobstructed(ctx context.Context) error {
	if found := l.obstacles(ctx); len(found) > 0 {
		return obstructed(found[0])
	}
	return nil
}

func obstructed(o nofollow.Obstacle) error {
	at, ok := errors.AsType[*fs.PathError](o.Err)
	switch {
	case !ok:
		return o.Err
	case errors.Is(at, nofollow.ErrMount):
		return fmt.Errorf("%s %w, in which mam deletes nothing: unmount it", at.Path, at.Err)
	case errors.Is(at, nofollow.ErrCheckout):
		return fmt.Errorf("%s %w, which mam never deletes: move it away, or remove it yourself", at.Path, at.Err)
	}
	return fmt.Errorf("%s cannot be checked or emptied: %w", at.Path, at.Err)
}

// checkFillable fails if git, on its way from HEAD to a commit, would write or delete where the deleter would not.
func (l linked) checkFillable(ctx context.Context, commit Hash) error {
	found := l.obstacles(ctx)
	if len(found) == 0 {
		return nil
	}
	inTheWay := func(e entry) error {
		for _, o := range found {
			if o.Rel == "." || within(e.path, o.Rel) || within(o.Rel, e.path) && !e.submodule {
				return obstructed(o)
			}
		}
		return nil
	}
	if err := l.git().entries(ctx, "HEAD", inTheWay); err != nil && !refused(err) {
		return err
	}
	return l.git().entries(ctx, commit, inTheWay)
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// clean removes the untracked files and folders, but for those that the deleter refuses.
func (l linked) clean(ctx context.Context) error {
	return l.git().scan(ctx, func(path string) error {
		err := removeInside(l.path, filepath.Clean(path))
		if errors.Is(err, nofollow.ErrMount) || errors.Is(err, nofollow.ErrCheckout) ||
			errors.Is(err, fs.ErrPermission) {
			return nil
		}
		return err
	}, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
}

// removeInside removes a path below a checkout, through no link and no mount point.
func removeInside(checkout, rel string) error { return removeOwnInside(checkout, rel, nil) }

func removeOwnInside(checkout, rel string, own nofollow.Own) error {
	dir, err := nofollow.Open(checkout)
	if err != nil {
		return err
	}
	defer dir.Close()
	if above := filepath.Dir(rel); above != "." {
		dir, err = dir.Inside(above)
		if err != nil {
			return err
		}
		defer dir.Close()
	}
	return dir.RemoveOwn(filepath.Base(rel), own)
}
