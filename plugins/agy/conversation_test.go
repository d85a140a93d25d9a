package agy

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func TestAPurgeTakesDescendantsFirstAndSparesForks(t *testing.T) {
	f := newFixture(t)
	root, child, grandchild, fork, unproven := id(1), id(2), id(3), id(4), id(5)
	f.plant(root, "")
	f.plant(child, root)
	f.plant(grandchild, child)
	f.plant(fork, "")
	f.listChild(fork, child)
	f.listChild(root, unproven)
	f.write(f.file(legacyFile, unproven), "opaque")
	shouted := "annotations/" + strings.ToUpper(string(root)) + ".pbtxt"
	f.write(f.path(shouted), "")
	f.write(f.file(database, root)+".bak", "")
	// The grandchild is known to the index alone, which also gives the fork a parent.
	check(os.RemoveAll(f.path(brain, string(child), generated, "subagents")))
	f.exec(f.path(summaries),
		`CREATE TABLE conversation_summaries (conversation_id, parent_conversation_id, nesting_depth, workspace_uris);
		INSERT INTO conversation_summaries VALUES (?, ?, 2, NULL), (?, ?, 0, '[]')`, grandchild, child, fork, root)

	plan := must(adapter.Purge(t.Context(), f.home, sdk.ConversationRequest{ID: root}))
	var got, want []string
	for _, step := range plan.Steps {
		got = append(got, step.Path)
	}
	for _, id := range []sdk.ConversationID{grandchild, child, root} {
		want = append(want, "brain/"+string(id), "conversations/"+string(id)+".db")
	}
	want = slices.Insert(want, 4, shouted)
	if !slices.Equal(got, want) {
		t.Errorf("steps %q, want %q", got, want)
	}
	if len(plan.Residue) != 1 || plan.Residue[0].Path != f.file(legacyFile, unproven) {
		t.Errorf("residue %+v", plan.Residue)
	}
	copies := must(adapter.Purge(t.Context(), f.home, sdk.ConversationRequest{ID: root})).Copies
	if len(copies) != 1 || copies[0].ID != fork {
		t.Errorf("the copies are %+v", copies)
	}
	if plan := must(adapter.Purge(t.Context(), f.home, sdk.ConversationRequest{ID: fork})); len(plan.Subagents) > 0 {
		t.Errorf("the fork takes the original's sub-agents %v", plan.Subagents)
	}
}

func TestAnUnrecognisedDatabaseIsRefused(t *testing.T) {
	for _, change := range []string{
		"PRAGMA user_version = 2",
		"DROP TABLE trajectory_meta",
		"UPDATE trajectory_meta SET cascade_id = '" + string(id(2)) + "'",
		"UPDATE trajectory_metadata_blob SET data = x'0aff'",
	} {
		f := newFixture(t)
		f.plant(id(1), "")
		f.exec(f.file(database, id(1)), change)
		req := sdk.ConversationRequest{ID: id(1)}
		if _, err := adapter.Purge(t.Context(), f.home, req); err == nil ||
			!strings.Contains(err.Error(), "does not recognise") {
			t.Errorf("%s: Purge says %v", change, err)
		}
		if use := must(adapter.InUse(t.Context(), f.home, req)); use.InUse != sdk.Unknown {
			t.Errorf("%s: InUse says %+v", change, use)
		}
	}
}

func TestOnlyAWholeConversationIsResumed(t *testing.T) {
	f := newFixture(t)
	f.plant(id(1), "")
	f.plant(id(2), "")
	check(os.RemoveAll(f.file(brainFolder, id(2))))
	f.write(f.file(database, id(3)), "")
	f.write(f.transcript(id(3)), "")
	if v := must(adapter.Verify(t.Context(), f.home,
		sdk.VerifyRequest{ID: id(1), Folder: folder})); v.Belongs != sdk.Yes {
		t.Errorf("an encoded folder: %+v", v)
	}
	for n, whole := range map[int]bool{1: true, 2: false, 3: false, 4: false} {
		if _, err := adapter.Launch(t.Context(), f.home,
			sdk.LaunchRequest{Resume: true, Conversation: id(n)}); (err == nil) != whole {
			t.Errorf("conversation %d: %v", n, err)
		}
	}
}

func TestLaunchSkipsPermissionsOnlyInAutoAndRefusesAnotherConversation(t *testing.T) {
	for level, want := range map[sdk.Permissions]string{
		sdk.PermissionsAsk: "", sdk.PermissionsAuto: "--dangerously-skip-permissions",
	} {
		if plan := must(adapter.Launch(t.Context(), sdk.Home{},
			sdk.LaunchRequest{Permissions: level})); strings.Join(plan.Args, " ") != want {
			t.Errorf("%s: %q", level, plan.Args)
		}
	}
	for _, arg := range []string{"-c", "--conversation=x", "-conversation", "-p", "--gemini_dir=/x"} {
		if _, err := adapter.Launch(t.Context(), sdk.Home{}, sdk.LaunchRequest{Args: []string{arg}}); err == nil {
			t.Errorf("%s is accepted", arg)
		}
	}
}

func TestAnAgyThatCannotBeRuledOutBlocks(t *testing.T) {
	f := newFixture(t)
	f.plant(id(1), "")
	f.plant(id(2), id(1))
	away, hidden, wrapper := f.agy(10), f.agy(10), f.agy(9)
	away.Folder, hidden.Folder, hidden.FilesKnown, wrapper.Argv = "/srv", "/srv", false, []string{"sh", "/usr/bin/agy"}
	for name, c := range map[string]struct {
		id        sdk.ConversationID
		processes []sdk.Process
		want      sdk.Answer
	}{
		"no lock, in the folder":     {id(1), []sdk.Process{f.agy(10)}, sdk.Unknown},
		"no lock, elsewhere":         {id(1), []sdk.Process{away}, sdk.No},
		"files out of sight":         {id(1), []sdk.Process{hidden}, sdk.Unknown},
		"another lock, in a wrapper": {id(1), []sdk.Process{wrapper, f.agy(10, id(3))}, sdk.No},
		"the sub-agent's lock":       {id(1), []sdk.Process{f.agy(10, id(2))}, sdk.Yes},
		"the parent's lock":          {id(2), []sdk.Process{f.agy(10, id(1))}, sdk.Yes},
	} {
		if use := must(adapter.InUse(t.Context(), f.home,
			sdk.ConversationRequest{ID: c.id, Processes: c.processes})); use.InUse != c.want {
			t.Errorf("%s: %+v, want %s", name, use, c.want)
		}
	}
}

func TestUsageCountsSubagentsButQuotesTheParent(t *testing.T) {
	f := newFixture(t)
	f.plant(id(1), "")
	f.plant(id(2), id(1))
	f.add(id(1), step{Type: response, Content: "parent", InputTokens: 10, OutputTokens: 1})
	f.add(id(2), step{Type: response, Content: "child", InputTokens: 20, CacheReadTokens: 5})
	want := sdk.Usage{InputTokens: 30, OutputTokens: 1, CacheReadTokens: 5, LastReply: "parent"}
	if got := must(adapter.Usage(t.Context(), f.home, id(1))); got != want {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkPurgeAmongTenThousand(b *testing.B) {
	f := newFixture(b)
	f.plant(id(0), "")
	for n := 1; n < 10000; n++ {
		for _, k := range []kind{database, brainFolder, lockFile} {
			f.write(f.file(k, id(n)), "")
		}
	}
	for b.Loop() {
		must(adapter.Purge(b.Context(), f.home, sdk.ConversationRequest{ID: id(0)}))
	}
}
