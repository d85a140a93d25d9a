package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// ErrClaimed is Claim's error for a checkout that someone else holds.
var ErrClaimed = errors.New("is in use")

// Reusable is a detached checkout of mam's own, which serves one task after another. It is for one goroutine.
//
// Beside the index that an agent sees it has one that only mam writes, and a ledger. By them
// it knows what has changed without reading every file, and without taking the agent's word.
type Reusable struct {
	Path string
	linked
}

// Claim takes the checkout shelf/name until Release, whether or not it has been made.
// If this process dies, the claim lasts until the last git that it started there has ended.
func (r Repo) Claim(_ context.Context, shelf, name string) (*Reusable, error) {
	if name == "" || strings.HasPrefix(name, ".") || strings.Contains(name, "/") {
		return nil, fmt.Errorf("%q is not a name for a checkout", name)
	}
	_, common, err := r.folders()
	if err != nil {
		return nil, err
	}
	l, err := r.at(r.Dir).linkedIn(common, filepath.Join(shelf, name))
	if err := errors.Join(err, os.MkdirAll(shelf, 0o700)); err != nil {
		return nil, err
	}
	c := &Reusable{l.path, l}
	lock, err := os.OpenFile(c.beside("lock"), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err := take(lock); err != nil {
		lock.Close()
		return nil, &fs.PathError{Op: "claim", Path: c.Path, Err: err}
	}
	c.source.claim = lock
	return c, nil
}

// take locks a file, unless whoever held it when it was opened has deleted it.
func take(lock *os.File) error {
	err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrClaimed
	}
	held, statErr := lock.Stat()
	if err := cmp.Or(err, statErr); err != nil {
		return err
	}
	if now, err := os.Lstat(lock.Name()); err != nil || !os.SameFile(held, now) {
		return ErrClaimed
	}
	return nil
}

// Release gives the checkout up, and leaves it as it is. It may be repeated.
func (c *Reusable) Release() {
	// The lock's time tells what was written in the checkout for mam from what was written later.
	_ = unix.Futimes(int(c.source.claim.Fd()), nil) // without it, the checkout is only kept for longer
	c.Leave()
}

// Leave is Release for one who has not used the checkout.
func (c *Reusable) Leave() {
	// To close it is not enough: a daemon that git has started may have inherited it.
	_ = unix.Flock(int(c.source.claim.Fd()), unix.LOCK_UN) // it fails only if it is closed already
	c.source.claim.Close()
}

// beside names something that is kept about the checkout, where neither an agent's cleaning nor git's pruning goes.
func (c *Reusable) beside(what string) string {
	return filepath.Join(filepath.Dir(c.Path), "."+filepath.Base(c.Path)+"."+what)
}

// trusted is the git that reads mam's own index.
func (c *Reusable) trusted() runner { return c.owning(c.git()) }

func (c *Reusable) owning(g runner) runner {
	// The user's core.fileMode is about their own checkout's disk. One that keeps no modes shows all as executable.
	if info, err := os.Lstat(c.beside("lock")); err == nil && info.Mode()&0o100 == 0 {
		g = g.set("core.fileMode=true")
	}
	return g.set("index.sparse=false").indexed(c.ownIndex())
}

func (c *Reusable) stage(g runner) stage { return stage{Repo: c.source.at(c.Path), g: g} }

// links returns the submodules of the last Reset.
func (c *Reusable) links(ctx context.Context, l ledger) ([]entry, error) {
	if !l.Submodules {
		return nil, nil
	}
	return c.git().gitlinks(ctx, l.Files)
}

// Refuge is the folder below which [Reusable.Rescue] puts files.
func (c *Reusable) Refuge() string { return c.beside("kept") }
