package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Merged is the outcome of a merge. With conflicts, the tree holds markers wherever a file can hold them.
type Merged struct {
	Tree      Hash
	Conflicts []string
}

// The labels of the markers. git also makes them part of the name of a file that a folder displaces.
const oursLabel, theirsLabel = "already-merged", "this-task"

// mergeSettings are git's defaults, in place of the user's.
var mergeSettings = []string{
	"merge.conflictStyle=merge", "merge.renames=true", "merge.renameLimit=7000", "merge.directoryRenames=conflict",
	"merge.renormalize=false", "merge.default=text", "merge.verbosity=2", "core.attributesFile=/dev/null",
	"core.autocrlf=false", "index.sparse=false",
}

// Merge merges two commits by what each has changed since base, which is their own merge base if it is empty.
// It leaves the checkout's files as they are.
func (c *Reusable) Merge(ctx context.Context, base, ours, theirs Hash) (Merged, error) {
	bases := []string{string(base)}
	if base == "" {
		found, err := c.source.git().line(ctx, "merge-base", "--all", string(ours), string(theirs))
		if answeredNo(err) {
			return Merged{}, fmt.Errorf("%.12s has %w with %.12s: deepen a shallow clone", ours, ErrUnrelated, theirs)
		} else if err != nil {
			return Merged{}, err
		}
		bases = strings.Fields(found)
	}
	for _, sides := range [][2]Hash{{ours, theirs}, {theirs, ours}} {
		if ours == theirs || slices.Equal(bases, []string{string(sides[0])}) {
			tree, err := c.source.TreeOf(ctx, sides[1])
			return Merged{Tree: tree}, err
		}
	}
	if err := c.ensure(ctx, ours); err != nil {
		return Merged{}, err
	}
	return c.merge(ctx, bases, ours, theirs)
}

// merge works in an empty folder. git takes a missing file to be unchanged, and so writes only those that it merges.
func (l linked) merge(ctx context.Context, bases []string, ours, theirs Hash) (Merged, error) {
	g, dir, err := l.source.git().scratch()
	if err != nil {
		return Merged{}, err
	}
	defer dir.discard()
	files := filepath.Join(string(dir), "files")
	if err := os.Mkdir(files, 0o700); err != nil {
		return Merged{}, err
	}
	g = g.at(l.private, files).with("GITHEAD_"+string(ours)+"="+oursLabel, "GITHEAD_"+string(theirs)+"="+theirsLabel)
	for _, setting := range mergeSettings {
		g = g.set(setting)
	}
	if err := g.run(ctx, "read-tree", string(ours)); err != nil {
		return Merged{}, err
	}
	var m Merged
	err = g.run(ctx, slices.Concat([]string{"merge-recursive"}, bases, []string{"--", string(ours), string(theirs)})...)
	if answeredNo(err) {
		m.Conflicts, err = g.stageConflicts(ctx)
	}
	if err != nil {
		return Merged{}, err
	}
	m.Tree, err = g.hash(ctx, "write-tree")
	return m, err
}

// stageConflicts makes the index what a merge in a whole checkout would have left in its files.
func (g runner) stageConflicts(ctx context.Context) (conflicts []string, err error) {
	var removals, kept []string
	err = g.scan(ctx, func(record string) error {
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		conflicts = append(conflicts, path)
		removals = append(removals, "0 "+fields[1]+"\t"+path)
		info, err := os.Lstat(filepath.Join(g.dir, path))
		if fields[2] == "2" && (err != nil || !info.IsDir() || fields[0] == gitlinkMode) {
			kept = append(kept, fields[0]+" "+fields[1]+"\t"+path)
		}
		return nil
	}, "ls-files", "-z", "--unmerged")
	if err != nil {
		return nil, err
	}
	if len(conflicts) == 0 {
		return nil, fmt.Errorf("git's merge failed, and named no file")
	}
	if err := g.stream(ctx, records(append(removals, kept...)), nil, "update-index", "-z", "--index-info"); err != nil {
		return nil, err
	}
	return slices.Compact(conflicts), g.run(ctx, "add", "--force", "--ignore-removal", ".")
}

// Marked returns those of some files in a tree that still hold a marker that Merge wrote.
func (r Repo) Marked(ctx context.Context, tree Hash, paths []string) (marked []string, err error) {
	marker := "^(<+ " + oursLabel + "|>+ " + theirsLabel + ")(:|\r?$)"
	for some := range slices.Chunk(paths, 100) {
		err := r.git().scan(ctx, func(record string) error {
			marked = append(marked, strings.TrimPrefix(record, string(tree)+":"))
			return nil
		}, narrowed(some, "grep", "-z", "--files-with-matches", "--text", "--no-color", "--extended-regexp",
			"-e", marker, string(tree))...)
		if err != nil && !answeredNo(err) {
			return nil, err
		}
	}
	return marked, nil
}
