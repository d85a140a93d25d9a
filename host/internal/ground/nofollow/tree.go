package nofollow

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Reasons to leave a tree alone. They come wrapped in an [fs.PathError].
var (
	ErrCheckout = errors.New("holds a git checkout or repository")
	ErrMount    = errors.New("is a mount point")
	ErrTooDeep  = errors.New("is nested too deeply")
)

// maxDepth bounds the descriptors that a walk holds.
const maxDepth = 200

// Own says whether a checkout or a repository in a tree is mam's own, and so may go with it.
// It is given the path from the top of the tree, which is ".". A nil Own says no to each.
type Own func(rel string) bool

// AllOwn is for a tree that mam alone writes in.
func AllOwn(string) bool { return true }

// Measure returns the size of the files at and below a name. It fails where RemoveTree would refuse.
func (d *Dir) Measure(name string) (size int64, err error) {
	err = walker{visit: func(_ *Dir, _ string, e Entry) error {
		if !e.Folder {
			size += e.Size
		}
		return nil
	}}.descend(d, name, ".")
	return size, err
}

// Obstacle is a place in a tree for whose sake the tree cannot be removed.
type Obstacle struct {
	// Rel is the path from the top of the tree.
	Rel string
	Err error
}

// Obstacles returns all of them at and below a name.
func (d *Dir) Obstacles(name string, own Own) []Obstacle {
	var found []Obstacle
	note := func(rel string, err error) { found = append(found, Obstacle{rel, err}) }
	_ = walker{own: own, note: note}.descend(d, name, ".") // every error is noted
	return found
}

// RemoveTree removes what stands under a name: a link as a link, and a folder with all that it holds, the entry
// named last after the others. It removes nothing of a tree that holds what may be someone's only copy: a git
// checkout or repository, a mount point, or a folder that it cannot read or empty.
func (d *Dir) RemoveTree(name, last string) error { return d.removeTree(name, walker{last: last}) }

// RemoveOwn is RemoveTree for a tree in which mam has checkouts of its own. A missing name is no error.
func (d *Dir) RemoveOwn(name string, own Own) error {
	return unlessMissing(d.removeTree(name, walker{own: own}))
}

// RemoveAll is RemoveOwn by path. Only the folders above its last name may be links.
func RemoveAll(path string, own Own) error {
	parent, err := Open(filepath.Dir(path))
	if err != nil {
		return unlessMissing(err)
	}
	defer parent.Close()
	return parent.RemoveOwn(filepath.Base(path), own)
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d *Dir) removeTree(name string, w walker) error {
	if err := w.descend(d, name, "."); err != nil {
		return err
	}
	w.visit = func(parent *Dir, child string, _ Entry) error {
		err := parent.Remove(child)
		// Tools leave read-only folders, such as a module cache. Only those inside the tree are opened up.
		if errors.Is(err, fs.ErrPermission) && parent != d && unix.Fchmod(parent.fd, 0o700) == nil {
			err = parent.Remove(child)
		}
		return err
	}
	return w.descend(d, name, ".")
}

// walker goes through a tree from the leaves up. Every check is made again on each
// walk, on the open folder, since the tree may change between two of them.
type walker struct {
	own   Own
	last  string
	visit func(parent *Dir, name string, e Entry) error
	// note, if set, takes each error, and the walk goes on.
	note func(rel string, err error)
}

func (w walker) descend(d *Dir, name, rel string) error {
	entry, err := d.Stat(name)
	if err == nil && entry.Folder {
		err = w.enter(d, name, rel)
	} else if err == nil && fileIsMounted(d.fd, name) {
		err = d.fail("remove", name, ErrMount)
	}
	switch {
	case err == nil && w.visit != nil:
		return w.visit(d, name, entry)
	case err == nil, rel != "." && errors.Is(err, fs.ErrNotExist):
		return nil
	case w.note != nil:
		w.note(rel, err)
		return nil
	}
	return err
}

func (w walker) enter(d *Dir, name, rel string) error {
	if strings.Count(rel, "/") >= maxDepth {
		return d.fail("enter", name, ErrTooDeep)
	}
	sub, err := d.Inside(name)
	if err != nil {
		return err
	}
	defer sub.Close()
	names, err := sub.Names()
	if err != nil {
		return err
	}
	if holdsGit(name, names) && (w.own == nil || !w.own(rel)) {
		return d.fail("enter", name, ErrCheckout)
	}
	if len(names) > 0 {
		if err := sub.checkEmptiable(); err != nil {
			return d.fail("empty", name, err)
		}
	}
	if i := slices.Index(names, w.last); i >= 0 && rel == "." {
		names = append(slices.Delete(names, i, i+1), w.last)
	}
	for _, child := range names {
		if err := w.descend(sub, child, path.Join(rel, child)); err != nil {
			return err
		}
	}
	return nil
}

func holdsGit(folder string, names []string) bool {
	has := func(wanted string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, wanted) })
	}
	bare := has("HEAD") && has("objects") && has("refs")
	return bare || has(".git") || strings.EqualFold(folder, ".git")
}

// checkEmptiable refuses another user's folder, as a container leaves, before half of the tree has gone.
func (d *Dir) checkEmptiable() error {
	var st unix.Stat_t
	if err := unix.Fstat(d.fd, &st); err != nil || int(st.Uid) == os.Geteuid() {
		return err
	}
	return unix.Faccessat(d.fd, ".", unix.W_OK, 0)
}

// checkSameMount refuses a folder on which anything is mounted.
func (d *Dir) checkSameMount(sub *Dir) error {
	var outer, inner unix.Stat_t
	if err := errors.Join(unix.Fstat(d.fd, &outer), unix.Fstat(sub.fd, &inner)); err != nil {
		return err
	}
	// A bind mount has its parent's device. Renaming "." always fails, and Linux looks for a change of mount first.
	if outer.Dev != inner.Dev || errors.Is(unix.Renameat(d.fd, ".", sub.fd, "."), unix.EXDEV) {
		return ErrMount
	}
	return nil
}
