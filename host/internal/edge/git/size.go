package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

// checkChanges looks at each new or changed file before git stores any.
func (s stage) checkChanges(ctx context.Context) error {
	var files []sizedFile
	var total int64
	count := func(path string) error {
		if name, ok := strings.CutSuffix(path, "/"); ok {
			return s.embedded(name)
		}
		if info, err := os.Lstat(filepath.Join(s.Dir, path)); err == nil {
			files, total = append(files, sizedFile{path, info.Size()}), total+info.Size()
		}
		if len(files) > maxWorkFiles {
			return fmt.Errorf("the work in %s has over %d new or changed files, such as %s: "+
				"have git ignore those that do not belong",
				s.Dir, maxWorkFiles, path)
		}
		return nil
	}
	var warnings strings.Builder
	listening := s.g
	listening.complaints = &warnings
	err := listening.scan(ctx, count,
		slices.Concat([]string{"ls-files", "-z", "--others", "--exclude-standard"}, workFiles)...)
	if err != nil {
		return err
	}
	for line := range strings.Lines(warnings.String()) {
		if _, folder, ok := strings.Cut(strings.TrimSpace(line), "could not open directory "); ok {
			return fmt.Errorf(
				"git cannot see into a folder in %s (%s): make it readable, or have git ignore it", s.Dir, folder)
		}
	}
	since := cmp.Or(s.From.Head, "HEAD")
	changed := []string{"diff-index", "-z", "--name-only", "--ignore-submodules=all", since}
	if err := s.g.scan(ctx, count, slices.Concat(changed, workFiles)...); err != nil || total <= maxWorkBytes {
		return err
	}
	slices.SortFunc(files, func(a, b sizedFile) int { return cmp.Compare(b.size, a.size) })
	var largest []string
	for _, f := range files[:min(len(files), 3)] {
		if len(largest) == 0 || f.size >= 1<<20 {
			largest = append(largest, fmt.Sprintf("%s (%d MiB)", f.path, mebibytes(f.size)))
		}
	}
	return fmt.Errorf("the new and changed files in %s come to %d MiB, over the limit of %d. Largest: %s. "+
		"Have git ignore them, or move them away", s.Dir, mebibytes(total), mebibytes(maxWorkBytes),
		strings.Join(largest, ", "))
}

// mebibytes rounds up, so that what is over a limit never reads as equal to it.
func mebibytes(size int64) int64 { return (size + 1<<20 - 1) >> 20 }
