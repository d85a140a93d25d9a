package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
)

// linked is a checkout that mam makes. The name of its private folder in the repository follows from its path.
// So that folder, which is made first and removed last, proves whose the checkout is, whatever its .git file says.
type linked struct {
	// source is the checkout from which it takes submodules and ignored files.
	source  Repo
	path    string
	private string
}

func (r Repo) linked(ctx context.Context, path string) (linked, error) {
	if _, err := Version(ctx, r.Environ); err != nil {
		return linked{}, err
	}
	common, err := r.commonDir(ctx)
	if err != nil {
		return linked{}, err
	}
	return r.linkedIn(common, path)
}

func (r Repo) commonDir(ctx context.Context) (string, error) {
	return r.git().line(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// worktreeWait is how long a command waits for its turn: enough for a queue of others on a busy machine.
const worktreeWait = 30 * time.Second

// betweenWorktrees runs a command while mam makes no other worktree, since git fails on one that is half made.
// The lock's holder may be frozen, and some file systems have no locks, so the command runs without its turn too.
func betweenWorktrees(ctx context.Context, common string, run func() error) error {
	if unlock, err := proc.Lock(ctx, common, worktreeWait); err == nil {
		defer unlock()
	}
	return run()
}

func (r Repo) linkedIn(common, path string) (linked, error) {
	rel, err := filepath.Rel(common, path)
	return linked{r, path, filepath.Join(common, "worktrees", "mam-"+digest(rel))}, err
}

func digest(path string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))) }

func (l linked) git() runner { return l.source.git().at(l.private, l.path) }

func (l linked) made() bool {
	_, err := os.Lstat(l.private)
	return err == nil
}

// claimable refuses a path that holds someone else's files, and a checkout that the user has locked or taken elsewhere.
func (l linked) claimable() error {
	if _, err := os.Lstat(filepath.Join(l.private, "locked")); err == nil && l.registered() {
		why := cmp.Or(strings.TrimSpace(read(l.private, "locked")), "no reason given")
		return fmt.Errorf("%s is locked (%s): `git worktree unlock` frees it", l.path, text.Line(why, 200))
	}
	if back, ok := pointer(l.private, "gitdir", ""); ok {
		at := filepath.Dir(back)
		if private, _ := pointer(at, ".git", "gitdir:"); private == l.private && at != l.path && at != l.decoy() {
			return fmt.Errorf("%s was moved to %s, so mam leaves it alone", l.path, at)
		}
	}
	if !l.made() && !vacant(l.path) {
		return fmt.Errorf("%s is not a checkout that mam made, so mam leaves it alone: move it away", l.path)
	}
	return nil
}

// vacant reports whether a folder is known to be missing or empty.
func vacant(path string) bool {
	names, err := os.ReadDir(path)
	return len(names) == 0 && (err == nil || errors.Is(err, fs.ErrNotExist))
}

// register makes the private folder, with a detached HEAD, unless it is whole.
func (l linked) register(ctx context.Context, commit Hash) error {
	if l.registered() {
		return nil
	}
	// git names the private folder after the checkout, so it is shown one with the right name.
	if err := l.unregister(); err != nil {
		return err
	}
	g := l.source.git()
	g.options = []string{"-c", "core.sparseCheckout=false"}
	err := betweenWorktrees(ctx, filepath.Dir(l.decoy()), func() error {
		return g.run(ctx, "worktree", "add", "--quiet", "--detach", "--no-checkout", l.decoy(), string(commit))
	})
	if err != nil {
		return err
	}
	if err := discard(l.decoy()); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(l.private, "gitdir"), []byte(filepath.Join(l.path, ".git")+"\n"), 0o644)
}

// registered reports whether the private folder names this checkout. Until it does, a lock in it is git's own.
func (l linked) registered() bool {
	back := strings.TrimSuffix(read(l.private, "gitdir"), "\n")
	if !filepath.IsAbs(back) {
		back = filepath.Join(l.private, back)
	}
	return back == filepath.Join(l.path, ".git")
}

func (l linked) decoy() string {
	return filepath.Join(filepath.Dir(filepath.Dir(l.private)), filepath.Base(l.private))
}

// point makes the checkout's folder below base, and its .git file.
func (l linked) point(base string) error {
	dir, err := reach(base, l.path, (*nofollow.Dir).Make)
	if err != nil {
		return err
	}
	defer dir.Close()
	if e, err := dir.Stat(".git"); err == nil && e.Folder {
		if dir.Remove(".git") != nil {
			return fmt.Errorf("%s now has a git repository of its own, so mam leaves it alone: move it away", l.path)
		}
	}
	return dir.Replace(".git", []byte("gitdir: "+l.private+"\n"))
}

// reach opens a path below base, through no link.
func reach(base, path string, open func(*nofollow.Dir, string) (*nofollow.Dir, error)) (*nofollow.Dir, error) {
	rel, err := filepath.Rel(base, path)
	if err != nil {
		return nil, err
	}
	root, err := nofollow.Open(base)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return open(root, rel)
}

// direct fails unless a path is a folder that is reached from base through no link.
func direct(base, path string) error {
	dir, err := reach(base, path, (*nofollow.Dir).Sub)
	if err != nil {
		return err
	}
	return dir.Close()
}

// fill makes the files, the index and a detached HEAD those of a commit.
// It rewrites only files that differ, so builds stay warm.
func (l linked) fill(ctx context.Context, commit Hash) error {
	if err := l.checkFillable(ctx, commit); err != nil {
		return err
	}
	if err := l.abandon(); err != nil {
		return err
	}
	g, err := l.asSparseAsSource(ctx)
	if err != nil {
		return err
	}
	index := filepath.Join(l.private, "index")
	if err := l.readTree(ctx, g, index, "HEAD"); err != nil && !refused(err) {
		return err
	}
	err = g.each(ctx, refresh,
		[]string{"read-tree", "--reset", "-u", string(commit)},
		[]string{"update-ref", "--no-deref", "HEAD", string(commit)})
	if err != nil {
		return err
	}
	if err := l.keepIndex(index); err != nil {
		return err
	}
	if err := l.clean(ctx); err != nil {
		return err
	}
	subs, err := l.submodules(ctx, commit)
	if err != nil {
		return err
	}
	return l.fillSubmodules(ctx, subs)
}

// ownIndex is the index as mam last left it, which nobody else writes.
func (l linked) ownIndex() string { return filepath.Join(l.private, "mam-index") }

// keepIndex keeps no index that overlooks a file, as a sparse checkout's does.
func (l linked) keepIndex(index string) error {
	if err := discard(l.ownIndex()); err != nil || l.sparse() {
		return err
	}
	return copyIndex(index, l.ownIndex())
}

// readTree makes a new index of a commit, which knows from mam's own what files need not be read again.
func (l linked) readTree(ctx context.Context, g runner, index string, commit Hash) error {
	if copyIndex(l.ownIndex(), index) == nil && g.run(ctx, "read-tree", "--reset", string(commit)) == nil {
		return nil
	}
	if err := discard(index); err != nil {
		return err
	}
	return g.run(ctx, "read-tree", string(commit))
}

// abandon forgets whatever git was in the middle of. The index goes too, because it can be told to overlook a file.
func (l linked) abandon() error {
	for _, name := range []string{
		"index", "index.lock", "HEAD.lock", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "MERGE_AUTOSTASH",
		"SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "rebase-merge", "rebase-apply", "sequencer",
		"BISECT_LOG", "BISECT_START", "refs/bisect",
	} {
		if err := discard(filepath.Join(l.private, name)); err != nil {
			return err
		}
	}
	return nil
}

func (l linked) fillSubmodules(ctx context.Context, subs []linkedSubmodule) error {
	for _, sub := range subs {
		if err := sub.borrow(ctx, l.path); err != nil {
			return err
		}
		if err := sub.fill(ctx, sub.hash); err != nil {
			return err
		}
	}
	return nil
}

var refresh = []string{"update-index", "-q", "--ignore-submodules", "--refresh"}

type linkedSubmodule struct {
	linked
	name string
	hash Hash
}

// submodules returns those of a commit that the source has checked out. The others stay empty, as they are there.
func (l linked) submodules(ctx context.Context, commit Hash) ([]linkedSubmodule, error) {
	links, err := l.git().gitlinks(ctx, commit)
	return l.borrowed(links), err
}

func (l linked) borrowed(links []entry) (subs []linkedSubmodule) {
	for _, e := range links {
		if source, ok := l.source.submodule(e.path); ok {
			at := linked{source, filepath.Join(l.path, e.path), filepath.Join(l.private, "modules", digest(e.path))}
			subs = append(subs, linkedSubmodule{at, e.path, e.hash})
		}
	}
	return subs
}

// borrow makes a submodule's repository, which reads the source's objects and so fetches nothing.
func (s linkedSubmodule) borrow(ctx context.Context, base string) error {
	if err := errors.Join(os.MkdirAll(s.private, 0o755), s.point(base)); err != nil {
		return err
	}
	for _, lock := range []string{"config.lock", "HEAD.lock"} {
		_ = os.Remove(filepath.Join(s.private, lock)) // git names one that stays
	}
	from := s.source.git()
	format, err := from.line(ctx, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	objects, err := from.path(ctx, "objects")
	if err != nil {
		return err
	}
	if err := s.git().run(ctx, "init", "--quiet", "--template=", "--object-format="+format); err != nil {
		return err
	}
	if url, err := from.line(ctx, "remote", "get-url", "origin"); err == nil {
		err := s.git().each(ctx, []string{"config", "--", "remote.origin.url", url},
			[]string{"config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"})
		if err != nil {
			return err
		}
	}
	if shallow := read(filepath.Dir(objects), "shallow"); shallow != "" {
		if err := os.WriteFile(filepath.Join(s.private, "shallow"), []byte(shallow), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(s.private, "objects", "info", "alternates"), []byte(objects+"\n"), 0o644)
}
