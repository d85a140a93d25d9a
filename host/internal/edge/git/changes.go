package git

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Between returns the first few files that differ from one tree to another.
func (r Repo) Between(ctx context.Context, from, to Hash) ([]string, error) {
	var paths few
	err := r.git().scan(ctx, paths.add, "diff-tree", "-r", "-z", "--name-only", string(from), string(to))
	return paths, err
}

// Undone returns the first few files that changed between two trees, and in a third are back as they were.
func (r Repo) Undone(ctx context.Context, from, to, now Hash) ([]string, error) {
	compare := []string{"diff-tree", "-r", "-z", "--name-only", string(from)}
	changed := map[string]bool{}
	err := r.git().scan(ctx, func(path string) error {
		changed[path] = true
		return nil
	}, append(compare, string(to))...)
	if err != nil {
		return nil, err
	}
	err = r.git().scan(ctx, func(path string) error {
		delete(changed, path)
		return nil
	}, append(compare, string(now))...)
	return slices.Sorted(maps.Keys(changed))[:min(len(changed), mostPaths)], err
}

// Written returns the first few files of a tree, its submodules' included, that have been written since a time.
// That shows a change that was undone again, which no comparison of contents can.
func (r Repo) Written(ctx context.Context, tree Hash, since time.Time) ([]string, error) {
	var paths few
	err := r.git().entries(ctx, tree, func(e entry) error {
		if !e.submodule {
			if r.writtenAt(e.path).Before(since) {
				return nil
			}
			return paths.add(e.path)
		}
		sub, there := r.submodule(e.path)
		if !there {
			return nil
		}
		inside, err := sub.Written(ctx, e.hash, since)
		for _, path := range inside {
			err = cmp.Or(err, paths.add(e.path+"/"+path))
		}
		return err
	})
	return paths, err
}

// writtenAt is when a file last changed, or came to its place inside a folder that was moved.
func (r Repo) writtenAt(path string) time.Time {
	at := r.changedAt(path)
	for folder := filepath.Dir(filepath.Clean(path)); folder != "."; folder = filepath.Dir(folder) {
		// A move sets only the first of a folder's two times, and a change of its entries sets both.
		var st unix.Stat_t
		if unix.Lstat(filepath.Join(r.Dir, folder), &st) != nil || st.Ctim == st.Mtim {
			continue
		}
		if moved := time.Unix(st.Ctim.Unix()); moved.After(at) {
			at = moved
		}
	}
	return at
}

// changedAt is when a file or its metadata last changed, which no program can set. For a missing file it is zero.
func (r Repo) changedAt(path string) time.Time {
	var st unix.Stat_t
	if unix.Lstat(filepath.Join(r.Dir, path), &st) != nil {
		return time.Time{}
	}
	return time.Unix(st.Ctim.Unix())
}

// few keeps the first paths that it is given.
type few []string

const mostPaths = 1000

func (f *few) add(path string) error {
	if len(*f) < mostPaths {
		*f = append(*f, path)
	}
	return nil
}
