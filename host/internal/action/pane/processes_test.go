package pane

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"

	"mam.local/mam/sdk"
)

func TestOpenFilesAreFoundUnderAnySpellingOfARoot(t *testing.T) {
	dir := t.TempDir()
	// A link stands in for a disk that ignores letter case. On such a disk, its name is taken.
	if err := os.Mkdir(dir+"/agent", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("agent", dir+"/Agent"); err != nil && !errors.Is(err, fs.ErrExist) {
		t.Fatal(err)
	}
	home := sdk.Home{Roots: map[sdk.RootName]string{"home": dir + "/Agent"}}
	got := below(home, []string{dir + "/agent/locks/one", dir + "/agent", dir + "/agents/two", "/three"})
	if !slices.Equal(got, []string{dir + "/Agent/locks/one"}) {
		t.Errorf("got %q", got)
	}
}
