package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Checkout gives a reviewer a detached worktree of a commit at folder/rel, and returns its physical path.
// One that is already there loses its edits and keeps its ignored files. It may be repeated, also after it was killed.
func (r Repo) Checkout(ctx context.Context, folder, rel string, commit Hash, setup Setup) (path string, err error) {
	l, base, err := r.below(ctx, folder, rel)
	if err != nil {
		return "", err
	}
	if err := l.make(ctx, base, commit); err != nil {
		return "", fmt.Errorf("make the checkout %s: %w", l.path, err)
	}
	if err := l.prepare(ctx, commit, setup); err != nil {
		return "", err
	}
	if setup.Command == "" {
		return l.path, nil
	}
	changed, err := l.changed(ctx, commit)
	if err == nil && len(changed) > 0 {
		err = l.spoiled(changed)
	}
	return l.path, err
}

func (r Repo) below(ctx context.Context, folder, rel string) (l linked, base string, err error) {
	if !filepath.IsLocal(rel) || filepath.Clean(rel) == "." {
		return l, "", fmt.Errorf("%q is not a path below %s", rel, folder)
	}
	base, err = filepath.EvalSymlinks(folder)
	if err != nil {
		return l, "", err
	}
	l, err = r.linked(ctx, filepath.Join(base, rel))
	return l, base, err
}

func (l linked) make(ctx context.Context, base string, commit Hash) error {
	if err := l.attach(ctx, base, commit); err != nil {
		return err
	}
	return l.fill(ctx, commit)
}

// attach makes all of the checkout but its files.
func (l linked) attach(ctx context.Context, base string, commit Hash) error {
	if err := direct(base, l.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := l.claimable(); err != nil {
		return err
	}
	if err := l.register(ctx, commit); err != nil {
		return err
	}
	if err := l.point(base); err != nil {
		return err
	}
	return l.lendKeys()
}

// Changed returns the files of a commit that differ in a checkout that Checkout made.
// It believes neither that checkout's .git file, nor its index, nor its HEAD.
func (r Repo) Changed(ctx context.Context, path string, commit Hash) ([]string, error) {
	l, err := r.linked(ctx, path)
	if err != nil {
		return nil, err
	}
	if physical, err := filepath.EvalSymlinks(path); err != nil || physical != path || !l.made() {
		return nil, fmt.Errorf("%s is not a checkout that mam made, or is no longer there", path)
	}
	return l.changed(ctx, commit)
}

func (l linked) changed(ctx context.Context, commit Hash) ([]string, error) {
	g, dir, err := l.git().scratch()
	if err != nil {
		return nil, err
	}
	defer dir.discard()
	if err := l.readTree(ctx, g, dir.index(), commit); err != nil {
		return nil, err
	}
	if err := g.run(ctx, refresh...); err != nil {
		return nil, err
	}
	var changed []string
	skipped, err := l.outsideCone(ctx)
	if err != nil {
		return nil, err
	}
	err = g.changes(ctx, func(c change) error {
		neverThere := c.status == "D" && skipped[c.path]
		if !neverThere && !l.sameBytes(c) {
			changed = append(changed, c.path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	subs, err := l.submodules(ctx, commit)
	if err != nil {
		return nil, err
	}
	return l.withChangesIn(ctx, subs, changed)
}

// withChangesIn adds the files that differ in some submodules to the checkout's own, and sorts them.
func (l linked) withChangesIn(ctx context.Context, subs []linkedSubmodule, changed []string) ([]string, error) {
	for _, sub := range subs {
		if !sub.made() {
			continue
		}
		if direct(l.path, sub.path) != nil {
			changed = append(changed, sub.name)
			continue
		}
		inside, err := sub.changed(ctx, sub.hash)
		if err != nil {
			return nil, err
		}
		for _, path := range inside {
			changed = append(changed, sub.name+"/"+path)
		}
	}
	slices.Sort(changed)
	return changed, nil
}

// sameBytes spares a file that was only touched, or was committed with line ends that its attributes forbid, which
// git always calls modified. It runs no git, since there may be thousands.
func (l linked) sameBytes(c change) bool {
	path := filepath.Join(l.path, c.path)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || c.oldMode != c.newMode {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	sum := sha1.New()
	if len(c.old) == 2*sha256.Size {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.Copy(sum, file)
	return err == nil && Hash(hex.EncodeToString(sum.Sum(nil))) == c.old
}

// RemoveCheckout removes what Checkout made at folder/rel, or began to make. With nothing there it does nothing.
func (r Repo) RemoveCheckout(ctx context.Context, folder, rel string) error {
	l, base, err := r.below(ctx, folder, rel)
	if err != nil {
		return err
	}
	return l.remove(ctx, base)
}
