package nofollow_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"mam.local/mam/host/internal/ground/nofollow"
)

func plant(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700),
			os.WriteFile(path, []byte("12345"), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func openTemp(t *testing.T) (*nofollow.Dir, string) {
	t.Helper()
	root := t.TempDir()
	d, err := nofollow.Open(root)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { d.Close() })
	return d, root
}

func TestATreeWithACheckoutIsLeftWhole(t *testing.T) {
	for _, mark := range []string{"deep/repo/.git/HEAD", "worktree/.git", ".GIT/HEAD"} {
		d, root := openTemp(t)
		plant(t, root+"/tree/a", root+"/tree/z", root+"/tree/"+mark)
		if err := d.RemoveTree("tree", ""); !errors.Is(err, nofollow.ErrCheckout) {
			t.Errorf("%s: got %v", mark, err)
		}
		if left, _ := os.ReadDir(root + "/tree"); len(left) != 3 {
			t.Errorf("%s: left %v", mark, left)
		}
	}
}

func TestAReadOnlyFolderInATreeIsRemovedToo(t *testing.T) {
	d, root := openTemp(t)
	plant(t, root+"/tree/cache/file", root+"/tree/state.json")
	if err := os.Chmod(root+"/tree/cache", 0o500); err != nil {
		t.Fatal(err)
	}
	if size, err := d.Measure("tree"); size != 10 || err != nil {
		t.Errorf("measured %d, %v", size, err)
	}
	if err := d.RemoveTree("tree", "state.json"); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(root); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestSwappingFoldersForLinksDuringARemovalReachesNothingOutside(t *testing.T) {
	d, root := openTemp(t)
	const files = 20
	precious := t.TempDir()
	for i := range files {
		plant(t, fmt.Sprintf("%s/%d", precious, i))
	}
	for round := range 60 {
		tree := fmt.Sprint("tree", round)
		sub := filepath.Join(root, tree, "sub")
		for i := range files {
			plant(t, fmt.Sprintf("%s/%d", sub, i))
		}
		done := make(chan struct{})
		var swapper sync.WaitGroup
		swapper.Go(func() {
			for {
				_, _ = os.Rename(sub, root+"/aside"), os.Symlink(precious, sub)
				_, _ = os.Remove(sub), os.Rename(root+"/aside", sub)
				select {
				case <-done:
					return
				default:
				}
			}
		})
		for range 20 {
			_ = d.RemoveTree(tree, "") // it may well fail: what counts is what it leaves
		}
		close(done)
		swapper.Wait()
		os.RemoveAll(root + "/aside")
	}
	if left, _ := os.ReadDir(precious); len(left) != files {
		t.Errorf("%d of %d files are left behind the link", len(left), files)
	}
}
