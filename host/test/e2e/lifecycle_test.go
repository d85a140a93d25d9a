//go:build e2e

package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// testLifecycle takes an agent through create, job, stop, resume, job, in-use and purge,
// beside a second session that is started at the same moment in the same folder, with any variables of its own.
func testLifecycle(t *testing.T, w *world, agent string, variables ...string) {
	const phrase, neighboursPhrase = "quokka-7f3a91-marmalade", "axolotl-55c2e0-trombone"
	creating := []*rig.Command{
		w.Start("create", "one", "--agent", agent, "--permissions", "auto"),
		w.With(variables...).Start("create", "two", "--agent", agent, "--permissions", "auto"),
	}
	for _, c := range creating {
		c.Result().Exits(0)
	}
	first, neighbours := w.Submit("one", "@say "+phrase), w.Submit("two", "@say "+neighboursPhrase)
	w.Run("job", "wait", first, neighbours).Exits(0, phrase, neighboursPhrase)
	id, other := string(w.Session("one").ConversationID), string(w.Session("two").ConversationID)
	if id == other || slices.Contains([]string{id, other}, string(view.PendingDiscovery)) {
		t.Fatalf("the conversations are %s and %s", id, other)
	}

	w.OK("stop", "one")
	w.Run("resume", "one").Exits(0, id)
	w.Do("one", "@say again").Exits(0, "again")
	if remembered := strings.Join(w.model.Prompts(), "\n"); !strings.Contains(remembered, first) ||
		strings.Contains(remembered, neighbours) {
		t.Errorf("the resumed conversation holds %q", remembered)
	}
	w.Run("conversation", "list", "--agent", agent).Exits(0, id, other)
	w.OK("conversation", "verify", id)
	w.Run("conversation", "in-use", id).Exits(4, "session one")
	w.Run("conversation", "purge", id, "--yes").Exits(4, "session one")

	w.OK("stop", "one")
	w.OK("conversation", "in-use", id)
	purged := rig.Decode[view.Purge](w.OK("conversation", "purge", id, "--yes"))
	w.Run("conversation", "verify", id, "--agent", agent).Exits(1)
	w.Run("resume", "one").Exits(1, "no longer stored")
	for _, hit := range filesHolding(w, phrase) {
		if !slices.ContainsFunc(purged.Shared, func(shared string) bool {
			return hit == shared || strings.HasPrefix(hit, shared+"/")
		}) {
			t.Errorf("%s still holds the phrase, and is not among %q", hit, purged.Shared)
		}
	}

	w.OK("conversation", "verify", other)
	w.Do("two", "@say unharmed").Exits(0, "unharmed")
	w.Run("stop", "two", "--purge-conversation", "--yes").Exits(0, other)
	w.Run("resume", "two").Exits(1, "not found")
}

// filesHolding searches the whole world: the home, the temporary folders and the workspace.
func filesHolding(w *world, phrase string) []string {
	var hits []string
	w.Must(filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(phrase)) {
				hits = append(hits, path)
			}
		}
		return nil
	}))
	return hits
}
