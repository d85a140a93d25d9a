package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mam.local/mam/host/internal/ground/text"
)

// omissions says which of the creator's changes the user's own git settings keep out of the stage.
// The project's .gitignore files are another matter: they hold for everyone, and a change to them is reviewed.
func (s stage) omissions(ctx context.Context) (reasons []string, err error) {
	if s.From.Lenient || s.From.At.IsZero() {
		return nil, nil
	}
	for _, kind := range []struct {
		find   func(context.Context, *few) error
		reason string
	}{
		{
			s.privatelyIgnored,
			"your own git settings (info/exclude, core.excludesFile or core.ignoreCase) hide %s, " +
				"written during the loop: take that in with `git add -f`, or name it in the project's .gitignore",
		},
		{
			s.modesDropped,
			"core.fileMode is off, so git drops the change of mode of %s: record it with `git update-index --chmod`",
		},
		{
			s.filteredOut,
			"a git filter or core.autocrlf drops a part of %s, so a fresh checkout would differ from this one: " +
				"remove that part",
		},
	} {
		var paths few
		if err := kind.find(ctx, &paths); err != nil {
			return nil, err
		}
		if len(paths) > 0 {
			for i := range paths {
				paths[i] = filepath.Join(s.within, paths[i])
			}
			reasons = append(reasons, fmt.Sprintf(kind.reason, text.Some(paths)))
		}
	}
	inside, err := s.omissionsInSubmodules(ctx)
	return append(reasons, inside...), err
}

func (s stage) omissionsInSubmodules(ctx context.Context) (reasons []string, err error) {
	err = s.g.scan(ctx, func(record string) error {
		about, path, _ := strings.Cut(record, "\t")
		if !strings.HasPrefix(about, "160000 ") {
			return nil
		}
		sub, there := s.submodule(path)
		if !there {
			return nil
		}
		sub.From = Anchor{At: s.From.At, Gates: s.From.Gates}
		return sub.staged(ctx, func(inner stage) error {
			inner.within = filepath.Join(s.within, path)
			omitted, omitErr := inner.omissions(ctx)
			stashed, stashErr := sub.stashed(ctx, "HEAD", nil)
			reasons = append(reasons, omitted...)
			if stashed != "" {
				reasons = append(reasons, "in the submodule "+inner.within+", "+stashed)
			}
			return cmp.Or(omitErr, stashErr)
		})
	}, "ls-files", "-z", "--stage")
	return reasons, err
}

func (s stage) keepIfCreators(paths *few) func(string) error {
	return func(path string) error {
		if !s.byCreator(path) {
			return nil
		}
		return paths.add(path)
	}
}

// litter is what people's own ignore rules are for: editors, tools and agents write it all the
// time, and it is no one's work.
var litter = []string{
	".*", "*~", `\#*#`, "*.swp", "*.swo", "*.bak", "*.orig", "*.tmp", "*.log", "*.pyc", "*.iml", "Thumbs.db",
	"__pycache__/", "node_modules/",
}

func (s stage) privatelyIgnored(ctx context.Context, paths *few) error {
	args := []string{"ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"}
	for _, pattern := range litter {
		args = append(args, "--exclude="+pattern)
	}
	return s.g.set("core.ignoreCase=false").scan(ctx, s.keepIfCreators(paths), args...)
}

func (s stage) modesDropped(ctx context.Context, paths *few) error {
	// A file system that keeps no modes shows every file as executable, git's own too.
	if info, err := os.Stat(filepath.Join(s.private, "HEAD")); err != nil || info.Mode()&0o100 != 0 {
		return err
	}
	keep := s.keepIfCreators(paths)
	return s.g.set("core.fileMode=true").changes(ctx, func(c change) error {
		if c.status != "M" || c.oldMode == c.newMode {
			return nil
		}
		return keep(c.path)
	})
}

// filteredOut finds the files that do not come back whole from their filter, as those of LFS and git-crypt do.
func (s stage) filteredOut(ctx context.Context, paths *few) error {
	var written few
	keep := s.keepIfCreators(&written)
	if err := s.g.scan(ctx, keep, "ls-files", "-z", "--", ".", ":(exclude,attr:!filter)"); err != nil {
		return err
	}
	// This one value takes carriage returns out, and never puts them back. The project's own attributes overrule it.
	autocrlf, err := s.g.line(ctx, "config", "--default=false", "core.autocrlf")
	if err == nil && strings.EqualFold(autocrlf, "input") {
		err = s.g.scan(ctx, keep, "ls-files", "-z", "--", ":(attr:!filter !text !eol)")
	}
	if err != nil {
		return err
	}
	for _, path := range written {
		full := filepath.Join(s.Dir, path)
		if info, err := os.Lstat(full); err != nil || !info.Mode().IsRegular() {
			continue
		}
		here, back := sha256.New(), sha256.New()
		file, err := os.Open(full)
		if err != nil {
			return err
		}
		_, err = io.Copy(here, file)
		if err := errors.Join(err, file.Close(),
			s.g.stream(ctx, nil, back, "cat-file", "--filters", ":0:"+path)); err != nil {
			return err
		}
		if !bytes.Equal(here.Sum(nil), back.Sum(nil)) {
			*paths = append(*paths, path)
		}
	}
	return nil
}

// Ignored returns the first few ignored files and folders that were written during the work. No freeze holds them.
func (r Repo) Ignored(ctx context.Context) ([]string, error) {
	var paths few
	err := r.git().scan(ctx, func(record string) error {
		path, ignored := strings.CutPrefix(record, "!! ")
		own := strings.Contains("/"+path, "/.mam/") || strings.Contains("/"+path, "/.agents/reports/")
		if !ignored || own || !r.byCreator(path) {
			return nil
		}
		return paths.add(path)
	}, listExtras...)
	return paths, err
}

// listExtras enters no folder that is ignored as a whole.
var listExtras = []string{
	"status", "--porcelain", "-z", "--ignored=matching", "--untracked-files=all", "--no-renames",
	"--ignore-submodules=all",
}

// extras returns what is not tracked, or at least what of it lies in the folders given.
func (g runner) extras(ctx context.Context, folders ...string) (unignored, ignored []string, err error) {
	err = g.scan(ctx, func(record string) error {
		if path, ok := strings.CutPrefix(record, "?? "); ok {
			unignored = append(unignored, path)
		} else if path, ok := strings.CutPrefix(record, "!! "); ok {
			ignored = append(ignored, path)
		}
		return nil
	}, narrowed(folders, listExtras...)...)
	return unignored, ignored, err
}
