package folders

import (
	"os"
	"path/filepath"
	"testing"

	"mam.local/mam/sdk"
)

func TestOnlyTheFileSystemMakesTwoSpellingsOneFolder(t *testing.T) {
	const composed, decomposed = "\uc791\uc5c5", "\u110c\u1161\u11a8\u110b\u1165\u11b8"
	dir := t.TempDir()
	for _, name := range []string{"Projects/app", composed, "Twin/app", "twin/app", "Lone", "other/app"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	// Where the file system folds names, the second spellings are there already. Elsewhere links stand for them.
	twins := sdk.No
	for link, target := range map[string]string{"projects": "Projects", decomposed: composed} {
		if os.IsExist(os.Symlink(target, filepath.Join(dir, link))) && link == "projects" {
			twins = sdk.Yes
		}
	}
	for pair, want := range map[[2]string]sdk.Answer{
		{"Projects/app", "projects/app"}:   sdk.Yes,
		{composed, decomposed}:             sdk.Yes,
		{"Projects/gone", "projects/gone"}: sdk.Yes,
		{"Twin/app", "twin/app"}:           twins,
		{"Twin/gone", "twin/gone"}:         twins,
		{"Lone", "lone"}:                   twins,
		{"Projects/app", "other/app"}:      sdk.No,
		{"Projects/Gone", "other/gone"}:    sdk.No,
		{"Projects/Gone", "Projects/gone"}: sdk.Unknown,
	} {
		a, b := filepath.Join(dir, pair[0]), filepath.Join(dir, pair[1])
		if Compare(a, b) != want || Compare(b, a) != want {
			t.Errorf("%q: got %s and %s, want %s", pair, Compare(a, b), Compare(b, a), want)
		}
	}
}
