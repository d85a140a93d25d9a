package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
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
	"merge.conflictStyle=merge", "merge.renameLimit=7000", "merge.directoryRenames=conflict",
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
	if _, err := c.asSparseAsSource(ctx); err != nil {
		return Merged{}, err
	}
	changes, err := c.source.git().between(ctx, Hash(bases[0]), theirs)
	if err != nil {
		return Merged{}, err
	}
	attributes := slices.DeleteFunc(changes, func(c change) bool { return !isAttributes(c.path) })
	if len(attributes) == 0 {
		return c.merge(ctx, bases, ours, theirs)
	}
	return c.mergeAttributesLast(ctx, bases, ours, theirs, attributes)
}

// mergeAttributesLast keeps theirs from choosing how its own changes are merged, as by merge=union.
func (l linked) mergeAttributesLast(ctx context.Context, bases []string, ours, theirs Hash, attributes []change) (
	Merged, error,
) {
	undo := make([]change, len(attributes))
	for i, c := range attributes {
		undo[i] = change{path: c.path, newMode: c.oldMode, new: c.old}
	}
	without, withoutErr := l.amended(ctx, theirs, undo)
	only, onlyErr := l.amended(ctx, Hash(bases[0]), attributes)
	if err := cmp.Or(withoutErr, onlyErr); err != nil {
		return Merged{}, err
	}
	first, err := l.merge(ctx, bases, ours, without)
	if err != nil {
		return Merged{}, err
	}
	m, err := l.merge(ctx, bases[:1], first.Tree, only)
	m.Conflicts = slices.Sorted(maps.Keys(setOf(first.Conflicts, m.Conflicts)))
	return m, err
}

// amended returns a tree with some changes made in it.
func (l linked) amended(ctx context.Context, tree Hash, changes []change) (Hash, error) {
	g, dir, err := l.git().set("index.sparse=false").scratch()
	if err != nil {
		return "", err
	}
	defer dir.discard()
	if err := g.load(ctx, tree, l.sparse()); err != nil {
		return "", err
	}
	if err := g.apply(ctx, changes); err != nil {
		return "", err
	}
	return g.hash(ctx, writeTree...)
}

func (l linked) merge(ctx context.Context, bases []string, ours, theirs Hash) (Merged, error) {
	m, err := l.mergeApart(ctx, "merge.renames=true", bases, ours, theirs)
	// Old and new gits alike abort on some renames between files and folders. A kill is no reason to overlook renames.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && crashed(exit) {
		return l.mergeApart(ctx, "merge.renames=false", bases, ours, theirs)
	}
	return m, err
}

func crashed(exit *exec.ExitError) bool {
	status, _ := exit.Sys().(syscall.WaitStatus)
	return status.Signal() == syscall.SIGABRT || status.Signal() == syscall.SIGSEGV
}

// mergeApart works in an empty folder. git takes a missing file to be unchanged, and writes only those that it merges.
func (l linked) mergeApart(ctx context.Context, renames string, bases []string, ours, theirs Hash) (Merged, error) {
	g, dir, err := l.source.git().scratch()
	if err != nil {
		return Merged{}, err
	}
	defer dir.discard()
	files := filepath.Join(string(dir), "files")
	if err := os.Mkdir(files, 0o700); err != nil {
		return Merged{}, err
	}
	g = g.at(l.private, files).set(renames)
	g = g.with("GITHEAD_"+string(ours)+"="+oursLabel, "GITHEAD_"+string(theirs)+"="+theirsLabel)
	for _, setting := range mergeSettings {
		g = g.set(setting)
	}
	if err := l.setScene(ctx, g, ours); err != nil {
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
	m.Tree, err = g.hash(ctx, writeTree...)
	return m, err
}

// setScene gives an empty index and an empty folder as much of a commit as a merge needs.
func (l linked) setScene(ctx context.Context, g runner, ours Hash) error {
	if err := g.load(ctx, ours, l.sparse()); err != nil {
		return err
	}
	paths, err := g.list(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	// A newer git reads these from the folder alone.
	attributes := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !isAttributes(path) })
	if err := g.feed(ctx, attributes, "checkout-index", "--index"); err != nil || !l.sparse() {
		return err
	}
	// In a partial clone, git would fetch every file that the index expects to be there.
	return g.feed(ctx, slices.DeleteFunc(paths, isAttributes), "update-index", "--skip-worktree")
}

// load fills an empty index. In a partial clone, an older git's read-tree would fetch every file.
func (g runner) load(ctx context.Context, tree Hash, partial bool) error {
	if !partial {
		return g.run(ctx, "read-tree", string(tree))
	}
	var listing bytes.Buffer
	if err := g.stream(ctx, nil, &listing, "ls-tree", "-r", "-z", "--full-tree", string(tree)); err != nil {
		return err
	}
	return g.stream(ctx, &listing, nil, "update-index", "-z", "--index-info")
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
		return nil, errors.New("git's merge failed, and named no file")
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
