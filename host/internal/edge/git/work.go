package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Changed returns the tracked files that differ from those of the last Reset or Show, whichever process made that.
// It believes neither the checkout's .git file, nor its index, nor its HEAD.
func (c *Reusable) Changed(ctx context.Context) ([]string, error) {
	l, err := c.filled()
	if err != nil {
		return nil, err
	}
	g, dir, err := c.draft(ctx, l)
	if err != nil {
		return nil, err
	}
	defer dir.discard()
	changes, err := c.differing(ctx, g, "all")
	if err == nil && len(changes) > 0 {
		// Only git can tell whether a file that passes through a filter was more than touched.
		if err := g.run(ctx, refresh...); err != nil {
			return nil, err
		}
		changes, err = c.differing(ctx, g, "all")
	}
	if err != nil {
		return nil, err
	}
	links, err := c.links(ctx, l)
	if err != nil {
		return nil, err
	}
	return c.withChangesIn(ctx, c.borrowed(links), pathsOf(changes))
}

// draft gives git a copy of mam's own index, in a folder that the caller removes.
func (c *Reusable) draft(ctx context.Context, l ledger) (runner, scratchDir, error) {
	g, dir, err := c.trusted().scratch()
	if err != nil {
		return g, dir, err
	}
	err = copyIndex(c.ownIndex(), dir.index())
	if err == nil {
		err = c.unskip(ctx, g, l)
	}
	if err != nil {
		dir.discard()
	}
	return g, dir, err
}

// differing returns the files whose bytes or modes are not the index's. ignored is what to overlook in submodules.
func (c *Reusable) differing(ctx context.Context, g runner, ignored string) ([]change, error) {
	changes, err := g.differences(ctx, "diff-files", "--ignore-submodules="+ignored)
	return slices.DeleteFunc(changes, c.sameBytes), err
}

// Freeze commits the files as they stand on top of parent, under a ref below refs/mam/. It leaves out new
// files that are ignored, mam's own or the set-up's. The error is an [UnfitError] if the work is at fault.
func (c *Reusable) Freeze(ctx context.Context, ref, message string, parent Hash) (Snapshot, error) {
	if !isOwnRef(ref) {
		return Snapshot{}, notOwnRef(ref)
	}
	l, err := c.filled()
	if err != nil {
		return Snapshot{}, err
	}
	g, dir, err := c.draft(ctx, l)
	if err != nil {
		return Snapshot{}, err
	}
	defer dir.discard()
	if err := c.addWork(ctx, g, l, parent); err != nil {
		return Snapshot{}, err
	}
	tree, err := g.hash(ctx, writeTree...)
	if err != nil {
		return Snapshot{}, err
	}
	if l.Submodules {
		here := c.stage(g)
		if err := here.checkSubmodules(ctx, tree); err != nil {
			return Snapshot{}, err
		}
		links, err := g.gitlinks(ctx, tree)
		if err == nil {
			err = here.share(ctx, links, c.source)
		}
		if err != nil {
			return Snapshot{}, err
		}
	}
	frozen, err := c.source.pin(ctx, ref, message, tree, parent)
	if err == nil {
		_ = copyIndex(dir.index(), c.frozenIndex()) // without it, the files only count as unsaved
	}
	return frozen, err
}

// Ignored returns the first few ignored files and folders that were written since the checkout was prepared.
func (c *Reusable) Ignored(ctx context.Context) ([]string, error) {
	found, err := c.trusted().list(ctx, slices.Concat(listOthers, []string{"--ignored", "--directory"}, workFiles)...)
	found = slices.DeleteFunc(c.written(found, c.ledger().at), func(path string) bool { return within(path, ".mam") })
	return found[:min(len(found), mostPaths)], err
}

// addWork stages what has changed since the last Reset, if the work since parent is fit to be stored.
func (c *Reusable) addWork(ctx context.Context, g runner, l ledger, parent Hash) error {
	changes, err := c.differing(ctx, g, "dirty")
	if err != nil {
		return err
	}
	earlier, err := g.between(ctx, parent, l.Files)
	if err != nil {
		return err
	}
	weighed := scale{dir: c.Path}
	for path := range setOf(pathsOf(changes), pathsOf(earlier)) {
		if err := weighed.add(path); err != nil {
			return err
		}
	}
	var deleted, written []string
	for _, change := range changes {
		switch {
		case change.status == "D":
			deleted = append(deleted, change.path)
		case change.newMode == gitlinkMode && change.oldMode != gitlinkMode:
			return c.embedded(change.path)
		default:
			written = append(written, change.path)
		}
	}
	foreign := setOf(l.Made, l.Copied)
	err = g.untracked(ctx, func(path string) error {
		if foreign[path] {
			return nil
		}
		if strings.HasSuffix(path, "/") {
			return c.embedded(path)
		}
		written = append(written, path)
		return weighed.add(path)
	}, workFiles...)
	if err := cmp.Or(err, weighed.check()); err != nil {
		return err
	}
	if err := g.feed(ctx, deleted, "update-index", "--force-remove"); err != nil {
		return err
	}
	return g.store(ctx, written)
}

// store adds files to the index. git passes over a name that it forbids, such as .GIT, with no more than a warning.
func (g runner) store(ctx context.Context, paths []string) error {
	var complaints strings.Builder
	g.complaints = &complaints
	err := g.feed(ctx, paths, "update-index", "--add", "--remove", "--replace")
	for line := range strings.Lines(complaints.String()) {
		for _, sign := range []string{
			"Ignoring path ", "Invalid path ", "unsupported file type", `"): Permission denied`,
		} {
			if strings.Contains(line, sign) {
				return unfit("git cannot store a file in %s (%s): make it a plain, "+
					"readable file with an ordinary name, "+
					"or remove it", g.dir, strings.TrimSpace(line))
			}
		}
	}
	return err
}

// embedded does not advise a submodule, since mam's other checkouts can only have those that the source has.
func (c *Reusable) embedded(path string) error {
	return &UnfitError{fmt.Sprintf("%s in %s is an embedded git repository, whose files no commit here can hold: "+
		"remove its .git, ignore it or move it away", filepath.Clean(path), c.Path)}
}
