package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The most that one piece of work may add or change. More is as a rule a dump or a build that nobody meant to commit.
const (
	maxWorkBytes = 64 << 20
	maxWorkFiles = 50_000
)

type sizedFile struct {
	path string
	size int64
}

// scale weighs the new and changed files in a checkout.
type scale struct {
	dir   string
	files []sizedFile
	total int64
}

func (s *scale) add(path string) error {
	if info, err := os.Lstat(filepath.Join(s.dir, path)); err == nil {
		s.files, s.total = append(s.files, sizedFile{path, info.Size()}), s.total+info.Size()
	}
	if len(s.files) > maxWorkFiles {
		return unfit("the work in %s has over %d new or changed files, such as %s: "+
			"have git ignore those that do not belong", s.dir, maxWorkFiles, path)
	}
	return nil
}

// checkChanges looks at each new or changed file before git stores any.
func (s stage) checkChanges(ctx context.Context) error {
	weighed := scale{dir: s.Dir}
	err := s.g.untracked(ctx, func(path string) error {
		if name, ok := strings.CutSuffix(path, "/"); ok {
			return s.embedded(name)
		}
		return weighed.add(path)
	}, workFiles...)
	if err != nil {
		return err
	}
	since := cmp.Or(s.From.Head, "HEAD")
	changed := []string{"diff-index", "-z", "--name-only", "--ignore-submodules=all", since}
	if err := s.g.scan(ctx, weighed.add, slices.Concat(changed, workFiles)...); err != nil {
		return err
	}
	return weighed.check()
}

// untracked visits each file that is neither in the index nor ignored. A repository comes whole, and ends in a slash.
func (g runner) untracked(ctx context.Context, visit func(path string) error, args ...string) error {
	var warnings strings.Builder
	g.complaints = &warnings
	err := g.scan(ctx, visit, slices.Concat(listOthers, args)...)
	if err != nil {
		return err
	}
	for line := range strings.Lines(warnings.String()) {
		if _, folder, ok := strings.Cut(strings.TrimSpace(line), "could not open directory "); ok {
			return unfit("git cannot see into a folder in %s (%s): make it readable, or have git ignore it",
				g.dir, folder)
		}
	}
	return nil
}

func (s *scale) check() error {
	if s.total <= maxWorkBytes {
		return nil
	}
	files := s.files
	slices.SortFunc(files, func(a, b sizedFile) int { return cmp.Compare(b.size, a.size) })
	var largest []string
	for _, f := range files[:min(len(files), 3)] {
		if len(largest) == 0 || f.size >= 1<<20 {
			largest = append(largest, fmt.Sprintf("%s (%d MiB)", f.path, mebibytes(f.size)))
		}
	}
	return unfit("the new and changed files in %s come to %d MiB, over the limit of %d. Largest: %s. "+
		"Have git ignore them, or move them away", s.dir, mebibytes(s.total), mebibytes(maxWorkBytes),
		strings.Join(largest, ", "))
}

// mebibytes rounds up, so that what is over a limit never reads as equal to it.
func mebibytes(size int64) int64 { return (size + 1<<20 - 1) >> 20 }

// Size returns about how many bytes a checkout of a commit takes. What a partial clone lacks is not counted.
func (r Repo) Size(ctx context.Context, commit Hash) (int64, error) {
	g := r.git()
	present, err := g.line(ctx, "rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=allow-any",
		string(commit), "--")
	if err != nil {
		return 0, err
	}
	var sizes strings.Builder
	err = g.stream(ctx, strings.NewReader(present+"\n"), &sizes, "cat-file", "--buffer", "--batch-check=%(objectsize)")
	if err != nil {
		return 0, err
	}
	const block = 4096
	var total int64
	for field := range strings.FieldsSeq(sizes.String()) {
		size, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return 0, fmt.Errorf("measure the commit %.12s in %s: %w", commit, r.Dir, err)
		}
		total += (size + block - 1) / block * block
	}
	return total, nil
}
