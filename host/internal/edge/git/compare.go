package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// LargestCompared is the size past which [Repo.Compare] does not look for a file's lines.
const LargestCompared = 2 << 20

// Side is a file before or after a change. It is zero if there is none.
type Side struct {
	Path string
	Mode Mode
	Blob Hash
	Size int64
}

// Mode is a file's type and permission, in octal.
type Mode string

// The modes that git keeps, besides that of a plain file.
const (
	Executable Mode = "100755"
	Symlink    Mode = "120000"
	Submodule  Mode = gitlinkMode
)

// FileChange is what became of one file.
type FileChange struct {
	Old, New       Side
	Added, Removed int
	// Opaque is set if its lines were not compared, since it is binary or over [LargestCompared].
	Opaque bool
}

// Compare lists the files that differ from one commit to another, without reading any patch.
func (r Repo) Compare(ctx context.Context, from, to Hash) ([]FileChange, error) {
	var out strings.Builder
	if err := r.git().hasty().diffTree(ctx, &out, from, to, nil, "-z", "--raw", "--numstat"); err != nil {
		return nil, err
	}
	rest := out.String()
	next := func() (record string) {
		record, rest, _ = strings.Cut(rest, "\x00")
		return record
	}
	var files []FileChange
	for strings.HasPrefix(rest, ":") {
		about := strings.Fields(next()[1:])
		oldPath := next()
		newPath := oldPath
		if about[4][0] == 'R' {
			newPath = next()
		}
		before, after := side(oldPath, about[0], about[2]), side(newPath, about[1], about[3])
		files = append(files, FileChange{Old: before, New: after})
	}
	// The counts follow in the same order.
	for i := range files {
		added, record, _ := strings.Cut(next(), "\t")
		removed, path, _ := strings.Cut(record, "\t")
		if path == "" {
			next()
			next()
		}
		f := &files[i]
		f.Opaque = added == "-"
		f.Added, _ = strconv.Atoi(added)
		f.Removed, _ = strconv.Atoi(removed)
	}
	return files, nil
}

func side(path, mode, blob string) Side {
	if mode == "000000" {
		return Side{}
	}
	return Side{Path: path, Mode: Mode(mode), Blob: Hash(blob)}
}

// Weigh fills in the sizes of some files.
func (r Repo) Weigh(ctx context.Context, files []FileChange) error {
	var sides []*Side
	var blobs, sizes bytes.Buffer
	for i := range files {
		for _, s := range []*Side{&files[i].Old, &files[i].New} {
			if s.Blob != "" && s.Mode != Submodule {
				sides = append(sides, s)
				fmt.Fprintln(&blobs, s.Blob)
			}
		}
	}
	if err := r.git().stream(ctx, &blobs, &sizes, "cat-file", "--batch-check=%(objectsize)"); err != nil {
		return err
	}
	for _, s := range sides {
		if _, err := fmt.Fscanln(&sizes, &s.Size); err != nil {
			return fmt.Errorf("the repository %s lacks the content of %q: %w", r.Dir, s.Path, err)
		}
	}
	return nil
}

// Patch returns the changed lines of some files, with so many lines around them. It leaves out whole files from its
// end, to stay within a limit of bytes.
func (r Repo) Patch(ctx context.Context, from, to Hash, files []FileChange, around, limit int) ([]byte, error) {
	var paths []string
	for _, f := range files {
		for _, s := range []Side{f.Old, f.New} {
			if s.Path != "" {
				paths = append(paths, ":(literal)"+s.Path)
			}
		}
	}
	patch := capped{room: limit}
	err := r.git().hasty().diffTree(ctx, &patch, from, to, paths, "--full-index", "--unified="+strconv.Itoa(around))
	if patch.room < 0 {
		return patch.kept[:bytes.LastIndex(patch.kept, []byte("\ndiff --git "))+1], nil
	}
	return patch.kept, err
}

// capped keeps what is written to it, and fails once that is too much.
type capped struct {
	kept []byte
	room int
}

func (c *capped) Write(p []byte) (int, error) {
	c.kept = append(c.kept, p...)
	c.room -= len(p)
	if c.room < 0 {
		return 0, errors.New("too much output")
	}
	return len(p), nil
}

// hasty takes a file over [LargestCompared] for a binary one, without reading it.
func (g runner) hasty() runner {
	return g.set("core.bigFileThreshold=" + strconv.Itoa(LargestCompared))
}
