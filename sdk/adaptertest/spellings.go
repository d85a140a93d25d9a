package adaptertest

import (
	"os"
	"path/filepath"
	"slices"

	"mam.local/mam/sdk"
)

// recordedName and otherName differ in letter case, and in whether the accent is composed.
const recordedName, otherName = "Caf\u00e9", "cafe\u0301"

// expectSpellings asks about the target's folder by another name. That is one folder where the file
// system folds names. Elsewhere it is first a folder of its own, and then a link stands for the folding.
func (t *trial) expectSpellings() {
	recorded := t.folder
	t.folder = filepath.Join(filepath.Dir(recorded), otherName)
	expect := func(want sdk.Answer) {
		got := t.verify(t.id(target), t.folder).Belongs
		t.expect(got == want, "asked about another spelling of the folder, Verify says %s, not %s", got, want)
		if t.description.Can(sdk.CanList) {
			listed := slices.Contains(t.list(), t.id(target))
			t.expect(listed == (want == sdk.Yes), "under another spelling of the folder, listed is %v", listed)
		}
	}
	if os.Mkdir(t.folder, 0o700) == nil {
		expect(sdk.No)
		t.must(os.Remove(t.folder))
		t.must(os.Symlink(recorded, t.folder))
	}
	expect(sdk.Yes)
}
