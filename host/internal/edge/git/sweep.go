package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/ground/nofollow"
)

// What mam never deletes must neither stop a reusable checkout for good, nor pass into the next task's work.
// So it is moved to a folder beside the checkout. Only a mount point, which cannot be, is an error.

// setAside moves something out of the checkout.
func (c *Reusable) setAside(rel string) error {
	to, err := c.newRefuge()
	if err != nil {
		return err
	}
	from := filepath.Join(c.Path, rel)
	// A folder can be moved only by one who may write in it.
	if info, err := os.Lstat(from); err == nil && info.IsDir() {
		_ = os.Chmod(from, info.Mode().Perm()|0o700) // the move says if that mattered
	}
	if err := os.Rename(from, filepath.Join(to, filepath.Base(rel))); err != nil {
		_ = os.Remove(to) // it is empty
		return fmt.Errorf("%s can be neither deleted nor moved, so remove it yourself: %w", from, err)
	}
	return nil
}

// evict deletes something in the checkout, or sets it aside if the deleter refuses.
func (c *Reusable) evict(ctx context.Context, rel string) error {
	own := c.ownBelow(ctx, rel)
	err := removeOwnInside(c.Path, rel, own)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	parent, reachErr := c.folder(filepath.Dir(rel))
	if reachErr != nil {
		return obstructed(nofollow.Obstacle{Err: reachErr})
	}
	defer parent.Close()
	for _, o := range parent.Obstacles(filepath.Base(rel), own) {
		if errors.Is(o.Err, nofollow.ErrMount) {
			return obstructed(o)
		}
	}
	return c.setAside(rel)
}

// ownBelow tells mam's submodules from other repositories, in a tree that begins somewhere in the checkout.
func (c *Reusable) ownBelow(ctx context.Context, top string) nofollow.Own {
	own := c.ownBy(ctx, c.trusted(), c.Path)
	return func(rel string) bool { return own(filepath.Join(top, rel)) }
}

// folder opens one in the checkout, through no link and no mount point.
func (c *Reusable) folder(rel string) (*nofollow.Dir, error) {
	return reach(filepath.Dir(c.Path), filepath.Join(c.Path, rel), (*nofollow.Dir).Inside)
}

// clearWay removes what stands at the paths of some changes, so that git has only to write, and
// nowhere that the deleter would not go. It reports whether other tracked files may have gone too.
func (c *Reusable) clearWay(ctx context.Context, changes []change) (displaced bool, err error) {
	top, err := c.folder(".")
	if err != nil {
		return false, obstructed(nofollow.Obstacle{Err: err})
	}
	top.Close()
	w := way{Reusable: c, there: map[string]bool{".": true}}
	for _, change := range changes {
		there, err := w.clear(ctx, filepath.Dir(change.path))
		if err != nil {
			return false, err
		}
		if !there {
			continue
		}
		info, err := os.Lstat(filepath.Join(c.Path, change.path))
		if err != nil || info.IsDir() && change.oldMode == gitlinkMode {
			continue
		}
		if err := c.evict(ctx, change.path); err != nil {
			return false, err
		}
		// What was a folder is gone, with the paths below it.
		if info.IsDir() {
			maps.DeleteFunc(w.there, func(dir string, _ bool) bool { return within(dir, change.path) })
		}
	}
	return w.displaced, nil
}

// way is the folders that lead to some paths.
type way struct {
	*Reusable
	there     map[string]bool
	displaced bool
}

// clear makes a folder fit to write in, and reports whether it is there. git replaces a link or a file in its place.
func (w *way) clear(ctx context.Context, rel string) (there bool, err error) {
	if there, done := w.there[rel]; done {
		return there, nil
	}
	defer func() { w.there[rel] = there }()
	if there, err := w.clear(ctx, filepath.Dir(rel)); err != nil || !there {
		return false, err
	}
	path := filepath.Join(w.Path, rel)
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return false, nil
	}
	dir, err := w.folder(rel)
	if err == nil {
		dir.Close()
	} else if !errors.Is(err, fs.ErrPermission) {
		return false, obstructed(nofollow.Obstacle{Err: err})
	}
	if unix.Access(path, unix.R_OK|unix.W_OK|unix.X_OK) == nil && !holdsRepository(path) {
		return true, nil
	}
	if holdsRepository(path) && w.ownBelow(ctx, rel)(".") {
		return true, nil
	}
	w.displaced = true
	return false, w.evict(ctx, rel)
}

func holdsRepository(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return has(".git") || has("HEAD") && has("objects") && has("refs")
}

// sweep removes the untracked files and folders, but for those that are ignored or that a set-up has made.
func (c *Reusable) sweep(ctx context.Context, l *ledger) error {
	for {
		strays, err := c.strays(ctx, l.Made)
		if err != nil || len(strays) == 0 {
			return err
		}
		if l.notice(c.allIn(strays)) {
			if err := c.record(*l); err != nil {
				return err
			}
		}
		for _, path := range strays {
			if err := c.evict(ctx, path); err != nil {
				return err
			}
		}
		// Files that one of those hid are untracked now.
		if !slices.ContainsFunc(strays, func(path string) bool { return filepath.Base(path) == ".gitignore" }) {
			return nil
		}
	}
}

// allIn returns all that is at and below some paths, as far as it can be read.
func (c *Reusable) allIn(paths []string) (all []string) {
	for _, path := range paths {
		_ = filepath.WalkDir(filepath.Join(c.Path, path), func(found string, _ fs.DirEntry, _ error) error {
			all = append(all, strings.TrimPrefix(found, c.Path+"/"))
			return nil
		})
	}
	return all
}

// strays returns what sweep has to remove. A folder comes whole if nothing in it is to be spared.
func (c *Reusable) strays(ctx context.Context, made []string) (strays []string, err error) {
	found, err := c.trusted().list(ctx, slices.Concat(listOthers, []string{"--directory"})...)
	if err != nil {
		return nil, err
	}
	var ignored []string
	folders := slices.DeleteFunc(slices.Clone(found), func(path string) bool { return !strings.HasSuffix(path, "/") })
	if len(folders) > 0 {
		_, ignored, err = c.trusted().extras(ctx, folders...)
		if err != nil {
			return nil, err
		}
	}
	spared, above := map[string]bool{}, map[string]bool{}
	for _, path := range slices.Concat(made, ignored) {
		path = filepath.Clean(path)
		spared[path] = true
		for dir := filepath.Dir(path); !above[dir]; dir = filepath.Dir(dir) {
			above[dir] = true
		}
	}
	for len(found) > 0 {
		path := filepath.Clean(found[0])
		found = found[1:]
		if spared[path] {
			continue
		}
		names, mixed := c.namesIn(path, above[path])
		if !mixed {
			strays = append(strays, path)
		}
		for _, name := range names {
			found = append(found, filepath.Join(path, name))
		}
	}
	return strays, nil
}

// namesIn lists a folder that holds something to be spared, unless it is no plain folder.
func (c *Reusable) namesIn(rel string, holdsSpared bool) (names []string, ok bool) {
	if !holdsSpared || holdsRepository(filepath.Join(c.Path, rel)) {
		return nil, false
	}
	dir, err := c.folder(rel)
	if err != nil {
		return nil, false
	}
	defer dir.Close()
	names, err = dir.Names()
	return names, err == nil
}

// Rescue moves the new and changed files out of the way of the next Reset, and returns the folder that now has them.
// It is for work that Freeze refuses.
func (c *Reusable) Rescue(ctx context.Context) (string, error) {
	written := []string{"ls-files", "-z", "--modified", "--others", "--exclude-standard"}
	paths, err := c.trusted().list(ctx, slices.Concat(written, workFiles)...)
	if err != nil {
		return "", err
	}
	to, err := c.newRefuge()
	if err != nil {
		return "", err
	}
	for _, path := range c.existing(paths) {
		path = filepath.Clean(path)
		// What lies behind a link is not the checkout's.
		dir, err := c.folder(filepath.Dir(path))
		if err != nil {
			continue
		}
		dir.Close()
		if err := os.MkdirAll(filepath.Join(to, filepath.Dir(path)), 0o700); err != nil {
			return "", err
		}
		_ = os.Rename(filepath.Join(c.Path, path), filepath.Join(to, path)) // a mount point stays, and Reset names it
	}
	return to, nil
}

// newRefuge makes a folder for what is moved out.
func (c *Reusable) newRefuge() (string, error) {
	if err := os.MkdirAll(c.Refuge(), 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(c.Refuge(), "")
}
