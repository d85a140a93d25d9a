package nofollow

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Reasons to leave a tree alone. They come wrapped in an [fs.PathError].
var (
	ErrCheckout = errors.New("holds a git checkout")
	ErrMount    = errors.New("is another file system")
	ErrTooDeep  = errors.New("is nested too deeply")
)

// maxDepth bounds the descriptors that a walk holds.
const maxDepth = 200

// Measure returns the size of the files at and below a name. It fails where RemoveTree would refuse.
func (d *Dir) Measure(name string) (size int64, err error) {
	err = d.descend(name, "", 0, func(_ *Dir, _ string, e Entry) error {
		if !e.Folder {
			size += e.Size
		}
		return nil
	})
	return size, err
}

// RemoveTree removes what stands under a name: a link as a link, and a folder with
// all that it holds, the entry named last after the others. It removes nothing
// of a tree that holds a git checkout, which may be someone's only copy of their work.
func (d *Dir) RemoveTree(name, last string) error {
	if _, err := d.Measure(name); err != nil {
		return err
	}
	return d.descend(name, last, 0, func(parent *Dir, child string, _ Entry) error {
		err := parent.Remove(child)
		// Tools leave read-only folders, such as a module cache. Only those inside the tree are opened up.
		if errors.Is(err, fs.ErrPermission) && parent != d && unix.Fchmod(parent.fd, 0o700) == nil {
			err = parent.Remove(child)
		}
		return err
	})
}

// descend visits a tree from the leaves up. Every check is made again on each
// walk, on the open folder, since the tree may change between two of them.
func (d *Dir) descend(name, last string, depth int, visit func(*Dir, string, Entry) error) error {
	entry, err := d.Stat(name)
	if err == nil && entry.Folder {
		err = d.enter(name, last, depth, visit)
	}
	if err == nil {
		return visit(d, name, entry)
	}
	if depth > 0 && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d *Dir) enter(name, last string, depth int, visit func(*Dir, string, Entry) error) error {
	if depth > maxDepth {
		return d.fail("enter", name, ErrTooDeep)
	}
	sub, err := d.Sub(name)
	if err != nil {
		return err
	}
	defer sub.Close()
	var outer, inner unix.Stat_t
	if err := errors.Join(unix.Fstat(d.fd, &outer), unix.Fstat(sub.fd, &inner)); err != nil {
		return d.fail("enter", name, err)
	}
	if outer.Dev != inner.Dev {
		return d.fail("enter", name, ErrMount)
	}
	names, err := sub.Names()
	if err != nil {
		return err
	}
	has := func(wanted string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return strings.EqualFold(n, wanted) })
	}
	if bare := has("HEAD") && has("objects") && has("refs"); bare || has(".git") || strings.EqualFold(name, ".git") {
		return d.fail("enter", name, ErrCheckout)
	}
	if i := slices.Index(names, last); i >= 0 {
		names = append(slices.Delete(names, i, i+1), last)
	}
	for _, child := range names {
		if err := sub.descend(child, "", depth+1, visit); err != nil {
			return err
		}
	}
	return nil
}
