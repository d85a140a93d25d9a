package adaptertest

import (
	"context"
	"os/exec"
	"path"
	"path/filepath"
	"testing"
	"time"
)

// Run builds a plugin's main package, such as "./mam-plugin-example", checks it
// with the fixture in a folder, and reports each check as a subtest.
func Run(t *testing.T, mainPackage, fixtureFolder string) {
	t.Helper()
	fixture, err := Load(fixtureFolder)
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(t.TempDir(), path.Base(mainPackage))
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	// Unlike go build, go run keeps the linked program in its cache.
	build := exec.CommandContext(ctx, "go", "run", "-buildvcs=false", "-exec", "cp", mainPackage, binary)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", mainPackage, err, out)
	}
	for _, result := range Check(ctx, binary, fixture) {
		t.Run(string(result.Name), func(t *testing.T) {
			switch result.Status {
			case Failed:
				t.Errorf("%s\nChange %s.", result.Detail, result.Change)
			case Skipped:
				t.Skip(result.Detail)
			case Passed:
			}
		})
	}
}
