package claude

import (
	"strings"
	"testing"
)

func TestFolderKeysAreClaudeCodes(t *testing.T) {
	for folder, want := range map[string]string{
		"/a.b_c/한 😀": "-a-b-c-----",
		"/home/dev/src/" + strings.Repeat("긴😀x", 25) + "/" + strings.Repeat("long.name", 14): "-home-dev-src-" +
			strings.Repeat("---x", 25) + "-" + strings.Repeat("long-name", 9) + "long-pi7oeo",
	} {
		if got := folderKey(folder); got != want {
			t.Errorf("%s: got %s, want %s", folder, got, want)
		}
	}
}
