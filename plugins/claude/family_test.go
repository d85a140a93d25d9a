package claude

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mam.local/mam/sdk"
)

// The recorded conversations.
const (
	foreground sdk.ConversationID = "6439329f-d431-4406-be70-1f467421e036"
	background sdk.ConversationID = "b2c2add1-da4f-4254-857e-2111aaa8e9bb"
	cleared    sdk.ConversationID = "f16bcfb6-9710-43aa-a4ee-549c8b19dc6c"
	original   sdk.ConversationID = "d21aa1a1-135f-443f-bebd-316ebf46c62f"
	branch     sdk.ConversationID = "6e741167-afd8-49e5-97d0-af4d3cdaeed7"
	fork       sdk.ConversationID = "9cbd8bed-d4c9-443d-a62f-1d95f1e13663"
	compacted  sdk.ConversationID = "39135880-d1a2-4fd3-94a7-95a7c937fcc7"
	lateFork   sdk.ConversationID = "fbf1abac-b1bb-4cc2-95af-12771e0d2685"
	oldLayout  sdk.ConversationID = "5045eb23-204c-4594-af9f-5eac20ddcbf3"
)

// withFamilies returns a home that holds them all, in one folder.
func withFamilies(t *testing.T) *fixture {
	f := emptyHome(t)
	for _, path := range must(filepath.Glob("testdata/families/*/*")) {
		f.write(f.path(projects, folderKey(folder), filepath.Base(path)), string(must(os.ReadFile(path))))
	}
	return f
}

// expectPurge checks the names of what is removed, in order, and the copies that stay.
func (f *fixture) expectPurge(id sdk.ConversationID, removed []string, copies ...sdk.ConversationID) {
	f.t.Helper()
	plan := must(adapter.Purge(f.t.Context(), f.home, sdk.ConversationRequest{ID: id}))
	var names []string
	for _, step := range plan.Steps {
		names = append(names, filepath.Base(step.Path))
	}
	named := func(c sdk.Copy, id sdk.ConversationID) bool { return c.ID == id }
	if !slices.Equal(names, removed) || !slices.EqualFunc(plan.Copies, copies, named) {
		f.t.Errorf("%s: removes %q and leaves %v\nwant %q and %v", id, names, plan.Copies, removed, copies)
	}
}

func (f *fixture) expectFound(pane sdk.Pane, id sdk.ConversationID, origin sdk.Origin) {
	f.t.Helper()
	pane.Folder = folder
	if got := f.discover(pane); got.ID != id || got.Origin != origin {
		f.t.Errorf("got %+v, want %q begun %s", got, id, origin)
	}
}

func jsonl(ids ...sdk.ConversationID) (names []string) {
	for _, id := range ids {
		names = append(names, string(id)+transcriptSuffix)
	}
	return names
}

func TestAConversationIsErasedUnderEachOfItsIDs(t *testing.T) {
	f := withFamilies(t)
	f.expectPurge(foreground, jsonl(background, foreground))
	f.expectPurge(background, jsonl(foreground, background))
	f.expectPurge(cleared, jsonl(cleared))

	f.write(f.transcriptIn(folder, foreground), `{"type":"user","uuid":"reopened"}`+"\n")
	f.expectPurge(foreground, jsonl(background, foreground))
	f.expectPurge(background, jsonl(background), foreground)
}

func TestAPaneIsFollowedIntoTheBackground(t *testing.T) {
	f := withFamilies(t)
	now := time.Now()
	const record = `{"sessionId":%q,"startedAt":%d,"cwd":%q,%s}`
	f.write(f.path(sessions, "1.json"),
		fmt.Sprintf(record, foreground, now.UnixMilli(), folder, `"status":"idle","parkedJobId":"b2c2add1"`))
	pane := sdk.Pane{Conversation: foreground, Processes: []sdk.Process{{PID: 1, Started: now}}}
	if got := f.discover(pane); got.ID != background {
		t.Errorf("with no worker: %+v", got)
	}
	f.write(f.path(sessions, "2.json"),
		fmt.Sprintf(record, background, now.UnixMilli(), folder, `"status":"busy","jobId":"b2c2add1"`))
	if rec, _, _ := f.agentOf(pane); rec.SessionID != background || rec.Status != statusBusy {
		t.Errorf("the pane speaks as %+v", rec)
	}
	held := sdk.ConversationRequest{ID: foreground, Processes: []sdk.Process{{PID: 2, Started: now}}}
	if use := must(adapter.InUse(t.Context(), f.home, held)); use.InUse != sdk.Yes {
		t.Errorf("while the worker lives: %+v", use)
	}
}

func TestAnEndedPaneIsFoundWhereItsLastJobWent(t *testing.T) {
	f := withFamilies(t)
	ended := func(last sdk.ConversationID, job string) sdk.Pane {
		return sdk.Pane{Conversation: last, Pointers: []string{"Job " + job + " from mam:"}}
	}
	f.expectFound(ended(foreground, "b17df89b"), background, sdk.OriginUnknown)
	f.expectFound(ended(foreground, "c958825d"), cleared, sdk.OriginHere)
	f.expectFound(ended(original, "8529629f"), "", sdk.OriginUnknown)
	f.expectFound(ended(original, "00000000"), "", sdk.OriginUnknown)
	// With the original gone, its fork is the only receiver, and still not the pane's own.
	must(0, os.Remove(f.transcriptIn(folder, original)))
	f.expectFound(ended(original, "8529629f"), fork, sdk.OriginUnknown)
}

func TestForksAreCopiesOfTheirOriginalAlone(t *testing.T) {
	f := withFamilies(t)
	worktree := f.transcriptIn(folder+"/.claude/worktrees/wt", branch)
	must(0, os.MkdirAll(filepath.Dir(worktree), 0o700))
	must(0, os.Rename(f.transcriptIn(folder, branch), worktree))
	// After /cd, a fork lies with another folder's conversations.
	elsewhere := f.transcriptIn("/zone", fork)
	must(0, os.MkdirAll(filepath.Dir(elsewhere), 0o700))
	must(0, os.Rename(f.transcriptIn(folder, fork), elsewhere))
	f.expectPurge(original, jsonl(original), branch, fork)
	f.expectPurge(branch, jsonl(branch))
	f.expectPurge(fork, jsonl(fork))
	list := must(adapter.List(t.Context(), f.home, folder))
	if !slices.ContainsFunc(list, func(c sdk.Conversation) bool { return c.ID == branch }) {
		t.Errorf("the conversation that moved into a worktree is not among %+v", list)
	}
}

func TestAForkThatBeginsAtACompactionIsACopy(t *testing.T) {
	f := withFamilies(t)
	f.expectPurge(compacted, jsonl(compacted), lateFork)
	f.expectPurge(lateFork, jsonl(lateFork))
}

func TestOlderAndRarerFilesGoWithTheirConversation(t *testing.T) {
	f := withFamilies(t)
	id, transcript := string(oldLayout), f.transcriptIn(folder, oldLayout)
	f.write(transcript, `{"uuid":"a","slug":"calm-red-owl","message":{"content":"see plans/calm-red-owl.md"}}`+"\n")
	for _, path := range []string{
		f.path(plans, "calm-red-owl.md"), f.path(plans, "calm-red-owls.md"), f.path(images, id, "1.png"),
		transcript + ".superseded-17", filepath.Dir(transcript) + "/" + id + ".orphaned-17-ab.jsonl",
		transcript + ".bak", filepath.Dir(transcript) + "/agent-0.jsonl",
	} {
		f.write(path, fmt.Sprintf(`{"sessionId":%q}`, original))
	}
	rest := []string{
		id, "agent-1e11a7a0.jsonl", "agent-bf4f6ceb.jsonl", "agent-fb65a9b7.jsonl",
		id + ".jsonl.superseded-17", id + ".orphaned-17-ab.jsonl", id + ".jsonl",
	}
	f.expectPurge(oldLayout, append([]string{"calm-red-owl.md"}, rest...))

	f.write(f.transcriptIn(folder, cleared), `{"uuid":"b","slug":"calm-red-owl"}`+"\n")
	f.expectPurge(oldLayout, rest)
}

func TestAForkOfAPastIDIsACopyInAnyFolder(t *testing.T) {
	for _, where := range []string{folder, "/elsewhere"} {
		f := emptyHome(t)
		f.write(f.transcriptIn(folder, foreground), fmt.Sprintf(`{"parentUuid":null,"uuid":"first"}
{"parentUuid":null,"uuid":"compacted"}
{"continuedInSessionId":%q}
`, background))
		f.write(f.transcriptIn(folder, background), `{"parentUuid":null,"uuid":"compacted"}`+"\n")
		f.write(f.transcriptIn(where, fork), fmt.Sprintf(`{"parentUuid":null,"uuid":"first"}
{"uuid":"reply","requestSessionId":%q}
`, foreground))
		plan := must(adapter.Purge(t.Context(), f.home, sdk.ConversationRequest{ID: background}))
		if len(plan.Copies) != 1 || plan.Copies[0].ID != fork {
			t.Errorf("with the fork in %s, the copies are %+v", where, plan.Copies)
		}
	}
}
