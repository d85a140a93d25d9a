// Package nofollow reads, writes and deletes files below a folder without ever
// passing through a link. It works by descriptor, one name at a time, so the
// promise holds while another process swaps folders for links.
package nofollow

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/ground/proc"
)

// Errors for what stands under a name. They come wrapped in an [fs.PathError].
var (
	ErrNotFolder = errors.New("is a link or a file where a folder should be")
	ErrNotFile   = errors.New("is not a regular file")
	ErrTooLarge  = errors.New("is too large")
	ErrBadName   = errors.New("is not a plain name")
)

// Dir is an open folder.
type Dir struct {
	fd   int
	path string
}

const folderFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC

// Open opens the folder from which to work. That path alone may hold links.
func Open(path string) (*Dir, error) {
	fd, err := retry(func() (int, error) { return unix.Open(path, folderFlags, 0) })
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return &Dir{fd, path}, nil
}

// Close releases the folder.
func (d *Dir) Close() error { return unix.Close(d.fd) }

// Path is the path by which the folder was reached.
func (d *Dir) Path() string { return d.path }

// Sub opens the folder at a relative path.
func (d *Dir) Sub(rel string) (*Dir, error) { return d.walk(rel, route{}) }

// Make opens the folder at a relative path, and creates what is missing of it for this user alone.
func (d *Dir) Make(rel string) (*Dir, error) { return d.walk(rel, route{create: true}) }

// Inside is Sub, and also passes no mount point.
func (d *Dir) Inside(rel string) (*Dir, error) { return d.walk(rel, route{inside: true}) }

// MakeInside is Make, and also passes no mount point.
func (d *Dir) MakeInside(rel string) (*Dir, error) {
	return d.walk(rel, route{create: true, inside: true})
}

type route struct{ create, inside bool }

func (d *Dir) walk(rel string, how route) (*Dir, error) {
	name, rest, deeper := strings.Cut(rel, "/")
	fd, err := d.open(name, folderFlags, 0)
	if how.create && errors.Is(err, unix.ENOENT) {
		err = unix.Mkdirat(d.fd, name, 0o700)
		if err == nil || errors.Is(err, unix.EEXIST) {
			fd, err = d.open(name, folderFlags, 0)
		}
	}
	if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOTDIR) {
		err = ErrNotFolder
	}
	if err != nil {
		return nil, d.fail("open", name, err)
	}
	next := &Dir{fd, filepath.Join(d.path, name)}
	if how.inside {
		if err := d.checkSameMount(next); err != nil {
			next.Close()
			return nil, d.fail("open", name, err)
		}
	}
	if !deeper {
		return next, nil
	}
	defer next.Close()
	return next.walk(rest, how)
}

// Names lists the folder.
func (d *Dir) Names() ([]string, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(d.fd, ".", folderFlags, 0) })
	if err != nil {
		return nil, d.fail("list", ".", err)
	}
	f := os.NewFile(uintptr(fd), d.path)
	defer f.Close()
	return f.Readdirnames(-1)
}

// Exclusively runs f while no other caller does so for this folder. Any process can
// hold the lock, and some file systems have none, so after a second f runs regardless.
func (d *Dir) Exclusively(f func()) {
	if fd, err := retry(func() (int, error) { return unix.Openat(d.fd, ".", folderFlags, 0) }); err == nil {
		defer unix.Close(fd)
		proc.Poll(context.Background(), time.Second, func() bool {
			return !errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
		})
	}
	f()
}

// Entry is what stands under a name. A link is a link, not its target.
type Entry struct {
	Folder bool
	Link   bool
	Size   int64
}

// Stat describes what stands under a name.
func (d *Dir) Stat(name string) (Entry, error) {
	var st unix.Stat_t
	err := checkName(name)
	if err == nil {
		err = unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return Entry{}, d.fail("stat", name, err)
	}
	kind := st.Mode & unix.S_IFMT
	return Entry{Folder: kind == unix.S_IFDIR, Link: kind == unix.S_IFLNK, Size: st.Size}, nil
}

// Remove removes a file, a link as a link, or an empty folder. A missing name is no error.
func (d *Dir) Remove(name string) error {
	entry, err := d.Stat(name)
	if err == nil {
		flags := 0
		if entry.Folder {
			flags = unix.AT_REMOVEDIR
		}
		err = d.fail("remove", name, unix.Unlinkat(d.fd, name, flags))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (d *Dir) open(name string, flags int, mode uint32) (int, error) {
	if err := checkName(name); err != nil {
		return -1, err
	}
	return retry(func() (int, error) { return unix.Openat(d.fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, mode) })
}

func checkName(name string) error {
	if name == "" || name == "." || name == ".." || strings.Contains(name, "/") {
		return ErrBadName
	}
	return nil
}

func (d *Dir) fail(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: d.path + "/" + name, Err: err}
}

func retry(open func() (int, error)) (int, error) {
	for {
		if fd, err := open(); !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}
