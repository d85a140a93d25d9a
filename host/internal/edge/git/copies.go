package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/ground/nofollow"
)

// renewCopies makes a reusable checkout's copies of the source's ignored files those that are wanted now.
func (c *Reusable) renewCopies(ctx context.Context, l *ledger, wanted []string) error {
	keep := setOf(wanted)
	changed := slices.DeleteFunc(c.existing(l.Copied), func(path string) bool { return keep[path] })
	// Should this be killed, no secret may pass for work, and no changed input go unnoticed.
	unsure := *l
	unsure.Prepared, unsure.Copied = "", slices.Concat(changed, wanted)
	if err := c.record(unsure); err != nil {
		return err
	}
	for _, path := range changed {
		if err := removeInside(c.Path, path); err != nil && !errors.Is(err, nofollow.ErrNotFolder) {
			return err
		}
	}
	before := stamps(c.Path, wanted)
	if err := c.copyIn(ctx, wanted); err != nil {
		return err
	}
	for path, now := range stamps(c.Path, wanted) {
		if now != before[path] {
			changed = append(changed, path)
		}
	}
	l.Copied = wanted
	l.doubt(changed)
	if l.Altered {
		l.Prepared = ""
	}
	return nil
}

// seal changes whenever one of some copies does, or its original.
func (c *Reusable) seal(copies []string) string {
	return digest(fmt.Sprint(copies, stamps(c.source.Dir, copies), stamps(c.Path, copies)))
}

// stamp changes whenever a file is written.
type stamp struct {
	changed, modified unix.Timespec
	size              int64
}

func stamps(dir string, paths []string) map[string]stamp {
	stamps := map[string]stamp{}
	for _, path := range paths {
		// A link is copied anew each time, so it is known by what it leads to.
		var st unix.Stat_t
		if unix.Stat(filepath.Join(dir, path), &st) == nil {
			stamps[path] = stamp{st.Ctim, st.Mtim, st.Size}
		}
	}
	return stamps
}
