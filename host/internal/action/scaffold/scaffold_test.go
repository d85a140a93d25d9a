package scaffold_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/action/scaffold"
)

func TestANewAdapterOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "go.mod")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	refuses := func(folder, name, words string) {
		t.Helper()
		if err := scaffold.Write(folder, name); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: want %q, got %v", name, words, err)
		}
	}
	refuses(dir, "acme", "exists already")
	for _, name := range []string{"", "../up", "Acme", "two words", "acme-", strings.Repeat("a", 33)} {
		refuses(filepath.Join(dir, "other"), name, "cannot name an adapter")
	}
	entries, _ := os.ReadDir(dir)
	if content, _ := os.ReadFile(mine); len(entries) != 1 || string(content) != "mine" {
		t.Errorf("the folder has changed: %v, with %q", entries, content)
	}
}

func TestAProjectRequiresWhatTheSDKImportsAndNothingElse(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "acme")
	if err := scaffold.Write(folder, "acme"); err != nil {
		t.Fatal(err)
	}
	// A Mac needs no module that Linux does not.
	list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "mam.local/mam/sdk/...")
	list.Env = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=1")
	imported, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	want := slices.Compact(slices.Sorted(strings.FieldsSeq(string(imported))))
	for _, file := range []string{"go.mod", "third_party/mam/go.mod"} {
		content, err := os.ReadFile(filepath.Join(folder, file))
		if err != nil {
			t.Fatal(err)
		}
		got := []string{"mam.local/mam"}
		for _, required := range regexp.MustCompile(`(?m)^\t(\S+)`).FindAllStringSubmatch(string(content), -1) {
			got = append(got, required[1])
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%s requires %q: make sdkNeeds %q", file, got, want)
		}
	}
}
