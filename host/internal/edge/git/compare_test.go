package git_test

import (
	"fmt"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/git"
)

func TestACommitIsComparedAlikeWhateverTheUsersSettings(t *testing.T) {
	p := newProject(t)
	p.sh(`printf '[diff "up"]\ntextconv=tr a-z A-Z <\n[diff]\nrenames=false\ncontext=0\n' >> ~/.gitconfig
		printf 'a diff=up\n*.txt -diff\n' > .gitattributes; git add .; git commit -qm attributes
		echo more >> a; git mv '둘 b' ':(glob)*'; printf 'x\0y' > data; seq 400000 > huge; seq 9000 > long.txt
		git add .; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; git commit -qm work`)
	files := must(p.Compare(t.Context(), "HEAD^", "HEAD"))(t)
	succeeds(t, p.Weigh(t.Context(), files))
	var listed strings.Builder
	for _, f := range files {
		fmt.Fprintf(&listed, "%s>%s %d +%d -%d %t\n", f.Old.Path, f.New.Path, f.New.Size, f.Added, f.Removed, f.Opaque)
	}
	const want = "둘 b>:(glob)* 4 +0 -0 false\na>a 9 +1 -0 false\n>data 3 +0 -0 true\n>huge 2688895 +0 -0 true\n" +
		">long.txt 43893 +9000 -0 false\n>sub 0 +1 -0 false\n"
	if listed.String() != want {
		t.Fatalf("got\n%swant\n%s", &listed, want)
	}
	patch := func(limit int, files ...git.FileChange) string {
		return string(must(p.Patch(t.Context(), "HEAD^", "HEAD", files, 3, limit))(t))
	}
	if got := patch(1<<20, files[0]); strings.Count(got, "diff --git") != 1 {
		t.Errorf("a file's name was taken for a pattern:\n%.500s", got)
	}
	if got := patch(40_000, files[1], files[4]); !strings.HasSuffix(got, "+++ b/a\n@@ -1 +1,2 @@\n one\n+more\n") {
		t.Errorf("a patch past its limit does not end with the last whole file:\n%.500s", got)
	}
}
