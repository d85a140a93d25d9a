package purge_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/test/rig/claudehome"
)

func TestLinksAreNeverFollowedBelowARoot(t *testing.T) {
	b := newBench(t)
	dotfiles := b.Dir + "/dotfiles"
	b.Link(dotfiles, b.Root)
	precious := filepath.Dir(b.Put(b.Dir+"/precious/"+victim+".jsonl", "behind a link"))
	b.Link(precious, dotfiles+"/projects/-linked")
	leaf := b.Link(precious, dotfiles+"/session-env/"+victim)
	before := b.Snapshot()

	for range 2 {
		// The second time the only trace is one that will not be removed, and it still chooses the adapter.
		done := b.erase()
		b.Expect(before.Without(leaf))
		if len(done.Residue) != 1 || !strings.Contains(done.Residue[0].Reason, "-linked is a link") {
			t.Errorf("got %+v", done)
		}
	}
}

func TestAForkBehindALinkIsNamedOrItsFolderIs(t *testing.T) {
	b := newBench(t)
	b.Plant(victim, claudehome.DeadPID)
	b.Put(b.Dir+"/elsewhere/"+neighbour+".jsonl", `{"uuid":"a","forkedFrom":{"sessionId":"`+victim+`"}}`+"\n")
	linked := b.Link(b.Dir+"/elsewhere", b.Root+"/projects/-linked")
	// Only where the system has no sandbox can the adapter read behind the link.
	done := b.erase()
	named := slices.ContainsFunc(done.Residue, func(r purge.Residue) bool {
		return strings.Contains(r.Reason, neighbour)
	})
	if len(done.Removed) == 0 || !named && !slices.Contains(done.Shared, linked) {
		t.Errorf("got %+v", done)
	}
}

func TestACheckoutABareRepositoryAndAnotherConversationsJobSurvive(t *testing.T) {
	b := newBench(t)
	own := b.Plant(victim, claudehome.DeadPID)
	b.PlantJob(neighbour)
	own, scratch := own[:len(own)-2], own[len(own)-2:]
	b.Put(scratch[0]+"/work/.git/HEAD", "ref: refs/heads/unpushed")
	git := exec.Command("git", "init", "-q", "--bare", "--template=", scratch[1]+"/work")
	git.Env = append([]string{"GIT_CONFIG_NOSYSTEM=1"}, b.Home.Environ...)
	b.must(git.Run())
	before := b.Snapshot()

	var left []string
	for _, residue := range b.erase().Residue {
		left = append(left, residue.Path)
	}
	if !slices.Equal(slices.Sorted(slices.Values(left)), slices.Sorted(slices.Values(scratch))) {
		t.Errorf("left %q", left)
	}
	b.Expect(before.Without(own...))

	for _, folder := range scratch {
		b.must(os.Rename(folder+"/work", t.TempDir()+"/rescued"))
	}
	if done := b.erase(); len(done.Removed) != 2 || len(done.Residue) > 0 {
		t.Errorf("the second run: %+v", done)
	}
}

func init() {
	// Each case runs a real purge, so there are a few large ones, and they are the same on every run.
	for name, value := range map[string]string{
		"rapid.seed": "20261225", "rapid.checks": "10", "rapid.nofailfile": "true",
	} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

func TestEverythingOutsideThePlanIsUnchanged(t *testing.T) {
	b := newBench(t)
	removed := 0
	rapid.Check(t, func(rt *rapid.T) {
		b.scatter(rt)
		before := b.Snapshot()
		found := b.find("claude")
		plan, err := b.Plan(t.Context(), found)
		if err != nil {
			rt.Fatal(err)
		}
		for _, item := range plan.Planned {
			before = before.Without(item.Path)
			if stem := strings.TrimSuffix(filepath.Base(item.Path), ".jsonl"); !strings.EqualFold(stem, victim) {
				rt.Fatalf("%s is planned", item.Path)
			}
		}
		done, err := b.Erase(t.Context(), found, nil)
		if differences := b.Differences(before); err != nil || differences != "" {
			rt.Fatal(err, differences)
		}
		removed += len(done.Removed)
	})
	if removed == 0 {
		t.Error("no case removed anything")
	}
}

// scatter fills a home anew with files and links that are, or look like, the victim's.
func (b bench) scatter(rt *rapid.T) {
	outside := b.Dir + "/outside"
	// The roots themselves stay, since the running plugin's sandbox knows them by their inodes.
	for _, root := range append([]string{b.Root, outside}, b.Temps...) {
		b.must(os.MkdirAll(root, 0o700))
		entries, err := os.ReadDir(root)
		b.must(err)
		for _, entry := range entries {
			b.must(os.RemoveAll(filepath.Join(root, entry.Name())))
		}
	}
	b.Put(outside+"/"+victim+"/file", "outside")
	b.Put(outside+"/"+victim+".jsonl", "outside")

	folders := []string{b.Root + "/file-history", b.Root + "/session-env", b.Root + "/jobs"}
	for _, key := range []string{"/-a", "/-b", "/-c", "/-d"} {
		folders = append(folders, b.Root+"/projects"+key, b.Temps[0]+key, b.Temps[2]+key)
	}
	places := rapid.SampledFrom(folders)
	names := rapid.SampledFrom([]string{
		victim, victim, victim, strings.ToUpper(victim),
		neighbour, victim[:8], victim[:35], victim + "0", "x" + victim, "memory",
	})
	suffixes := rapid.SampledFrom([]string{
		"", "", ".jsonl", ".jsonl", ".jsonl.bak", ".json", "/file", "/deep/.git/HEAD", "/state.json",
	})
	for _, place := range rapid.SliceOfNDistinct(places, 0, 5, rapid.ID).Draw(rt, "linked folders") {
		b.Link(outside, place)
	}
	for range 75 {
		path := places.Draw(rt, "place") + "/" + names.Draw(rt, "name") + suffixes.Draw(rt, "suffix")
		// A name that is taken is skipped.
		if os.MkdirAll(filepath.Dir(path), 0o700) == nil && rapid.IntRange(0, 3).Draw(rt, "link") == 0 {
			_ = os.Symlink(outside, path)
		} else {
			_ = os.WriteFile(path, fmt.Appendf(nil, `{"sessionId":%q}`, neighbour), 0o600)
		}
	}
}
