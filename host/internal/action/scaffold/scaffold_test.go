package scaffold_test

import (
	"os"
	"path/filepath"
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
