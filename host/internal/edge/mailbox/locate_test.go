package mailbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"mam.local/mam/host/internal/edge/mailbox"
)

func TestAMailboxIsFoundFromASubfolder(t *testing.T) {
	const box = ".mam/jobs/0a1b2c3d"
	top := t.TempDir()
	for _, folder := range []string{box, "other", "sub/.mam/jobs/ffffffff", "sub/deep"} {
		if err := os.MkdirAll(filepath.Join(top, folder), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(filepath.Join(top, "sub/deep"))
	for path, want := range map[string]string{
		box: filepath.Join(top, box), "./" + box + "/": filepath.Join(top, box),
		".mam/jobs/00000000": ".mam/jobs/00000000", "other": "other", "/" + box: "/" + box,
	} {
		if got := mailbox.Locate(path); got != want {
			t.Errorf("%s: got %s", path, got)
		}
	}
}
