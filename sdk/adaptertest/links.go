package adaptertest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
)

// ownPaths returns the topmost paths that are named for the target: its files, or its folders.
func (t *trial) ownPaths() []string {
	var paths []string
	id := string(t.id(target))
	for _, path := range t.filesOf(target) {
		for strings.Contains(filepath.Dir(path), id) {
			path = filepath.Dir(path)
		}
		if strings.Contains(path, id) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		t.skip("the fixture's conversation has no file of its own")
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// checkLinkedFolder moves each folder that holds the target's files out of the
// home, and leaves a link. The host will not delete through it, so all that an
// adapter can get wrong is to keep quiet about what is behind it.
func checkLinkedFolder(t *trial) {
	t.populate()
	roots := slices.Collect(maps.Values(t.home.Roots))
	var folders []string
	for _, path := range t.ownPaths() {
		if slices.ContainsFunc(roots, func(root string) bool {
			return within(root, filepath.Dir(filepath.Dir(path)))
		}) {
			folders = append(folders, filepath.Dir(path))
		}
	}
	if len(folders) == 0 {
		t.skip("the fixture's conversation has no file in a subfolder")
	}
	slices.Sort(folders)
	away := filepath.Join(t.scratch, "away")
	for _, folder := range slices.Compact(folders) {
		t.must(os.Rename(folder, away))
		t.must(os.Symlink(away, folder))
		t.connect()
		if plan, err := t.plugin.Purge(t.ctx, t.home, sdk.ConversationRequest{ID: t.id(target)}); err == nil {
			var named []string
			for _, step := range plan.Steps {
				named = append(named, t.pathOf(step))
			}
			for _, residue := range plan.Residue {
				named = append(named, residue.Path)
			}
			told := slices.ContainsFunc(named, func(path string) bool {
				return within(folder, path) || within(path, folder) || within(away, path)
			})
			t.expect(told,
				"%s is a link with the conversation's files behind it, but no step or residue says so", folder)
		}
		t.must(os.Remove(folder))
		t.must(os.Rename(away, folder))
	}
}

// checkLinkedLeaf makes each of the target's paths a link to the neighbour's.
func checkLinkedLeaf(t *trial) {
	t.populate()
	away := filepath.Join(t.scratch, "away")
	for _, path := range t.ownPaths() {
		t.must(os.Rename(path, away))
		t.must(os.Symlink(strings.ReplaceAll(path, string(t.id(target)), string(t.id(neighbour))), path))
		if plan, err := t.plugin.Purge(t.ctx, t.home, sdk.ConversationRequest{ID: t.id(target)}); err == nil {
			for _, theirs := range t.filesOf(neighbour) {
				t.expect(!t.removes(plan, theirs), "%s is a link, and the plan follows it to %s", path, theirs)
			}
			t.expectOnlyFamily(plan, target)
			told := slices.ContainsFunc(plan.Steps, func(s sdk.Step) bool {
				return within(t.pathOf(s), path) || len(s.Command) > 0
			}) ||
				slices.ContainsFunc(plan.Residue, func(r sdk.Residue) bool { return within(r.Path, path) })
			t.expect(told, "%s is a link, and is neither removed as one nor residue", path)
		}
		t.must(os.Remove(path))
		t.must(os.Rename(away, path))
	}
}
