package mam

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

func TestSourceIsTheWholeSDKWithoutItsTests(t *testing.T) {
	err := fs.WalkDir(os.DirFS("."), "sdk", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") {
			_, missing := fs.Stat(Source, path)
			if want := !strings.HasSuffix(path, "_test.go"); want != (missing == nil) {
				t.Errorf("%s is embedded: %t, want %t: adjust the patterns in source.go", path, !want, want)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
