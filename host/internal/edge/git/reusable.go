package git

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/ground/nofollow"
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
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = ErrClaimed
		}
		return nil, &fs.PathError{Op: "claim", Path: c.Path, Err: err}
	}
	c.source.claim = lock
	return c, nil
}

// Release gives the checkout up, and leaves it as it is. It may be repeated.
func (c *Reusable) Release() {
	// To close it is not enough: a daemon that git has started may have inherited it.
	_ = unix.Flock(int(c.source.claim.Fd()), unix.LOCK_UN) // it fails only if it is closed already
	c.source.claim.Close()
}

// beside names something that is kept about the checkout, where neither an agent's cleaning nor git's pruning goes.
func (c *Reusable) beside(what string) string {
	return filepath.Join(filepath.Dir(c.Path), "."+filepath.Base(c.Path)+"."+what)
}

// ownIndex holds the files of the last Reset.
func (c *Reusable) ownIndex() string { return filepath.Join(c.private, "mam-index") }

// trusted is the git that reads that index, which is never in git's sparse form.
func (c *Reusable) trusted() runner { return c.git().set("index.sparse=false").indexed(c.ownIndex()) }

// ledger is what mam knows of a reusable checkout.
type ledger struct {
	// Files is the commit or tree of the last Reset, or empty if that did not finish.
	Files Hash `json:"files,omitempty"`
	// Submodules is set if that has any, and Sparse if some of its files were left out.
	Submodules bool `json:"submodules,omitempty"`
	Sparse     bool `json:"sparse,omitempty"`
	// Prepared identifies the set-up that has succeeded here, for as long as its Inputs stay as they were.
	Prepared string   `json:"prepared,omitempty"`
	Inputs   []string `json:"inputs,omitempty"`
	// Standing is set from the start of a set-up until its teardown.
	Standing bool `json:"standing,omitempty"`
	// Made are the unignored files that a set-up has made, and Copied those that came from the source.
	Made   []string `json:"made,omitempty"`
	Copied []string `json:"copied,omitempty"`

	// at is when it was written, by the clock that stamps files.
	at time.Time
}

// ledger returns an empty one if it is lost or damaged, which only makes the next Reset and Prepare do more.
func (c *Reusable) ledger() ledger {
	var l ledger
	data, err := os.ReadFile(c.beside("json"))
	if err != nil || json.Unmarshal(data, &l) != nil {
		return ledger{}
	}
	if info, err := os.Stat(c.beside("json")); err == nil {
		l.at = info.ModTime()
	}
	return l
}

func (c *Reusable) record(l ledger) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	shelf, err := nofollow.Open(filepath.Dir(c.Path))
	if err != nil {
		return err
	}
	defer shelf.Close()
	return shelf.Replace(filepath.Base(c.beside("json")), data)
}

// filled returns the ledger of a checkout whose last Reset finished, and which is still there.
func (c *Reusable) filled() (ledger, error) {
	l := c.ledger()
	_, err := os.Lstat(c.ownIndex())
	if l.Files == "" || err != nil || direct(filepath.Dir(c.Path), c.Path) != nil {
		return l, fmt.Errorf("the checkout %s is only half made, or is no longer there", c.Path)
	}
	return l, nil
}

// links returns the submodules of the last Reset.
func (c *Reusable) links(ctx context.Context, l ledger) ([]entry, error) {
	if !l.Submodules {
		return nil, nil
	}
	return c.git().gitlinks(ctx, l.Files)
}
