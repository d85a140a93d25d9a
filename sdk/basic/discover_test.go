package basic_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/basic"
)

// record writes a conversation of the agent late, with an answer to each prompt.
func record(t *testing.T, home sdk.Home, id string, prompts ...string) {
	var lines []byte
	for i, prompt := range prompts {
		lines = fmt.Appendf(lines, "{\"dir\":\"/w\",\"user\":%q,\"at\":\"%d\"}\r\n{\"model\":\"ok\"}\n\n", prompt, i)
	}
	path := filepath.Join(home.Roots[basic.Home], "chats/w", id+".log")
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, lines, 0o600))
}

func TestAConversationIsKnownByMamsLineAndIsTheSessionsOwnOnlyIfThatBeganIt(t *testing.T) {
	home := sdk.Home{Roots: map[sdk.RootName]string{basic.Home: t.TempDir()}}
	pane := sdk.Pane{Pointers: []string{"Job 1"}}
	expect := func(situation string, id sdk.ConversationID, origin sdk.Origin) {
		t.Helper()
		found, err := late.Discover(t.Context(), home, []sdk.Pane{pane})
		if want := (sdk.Discovery{ID: id, Origin: origin, Stored: id != ""}); err != nil || found[0] != want {
			t.Errorf("%s: got %+v, %v", situation, found, err)
		}
	}
	record(t, home, "chat-9", "the user quotes Job 1")
	expect("before the first answer", "", sdk.OriginUnknown)
	record(t, home, "chat-1", "Job 1: go")
	expect("after it", "chat-1", sdk.OriginHere)

	record(t, home, "chat-2", "Job 1: go", "a fork's own words")
	expect("with a fork that holds the line too", "", sdk.OriginUnknown)
	pane.Conversation = "chat-1"
	expect("with that fork, once known", "chat-1", sdk.OriginHere)

	pane.Pointers = []string{"Job 2", "Job 1"}
	record(t, home, "chat-2", "Job 1: go", "a fork's own words", "Job 2: go")
	expect("after the user has opened the fork", "chat-2", sdk.OriginUnknown)
	pane.Pointers = []string{"Job 3", "Job 2", "Job 1"}
	record(t, home, "chat-9", "the user quotes Job 1", "Job 3: go")
	expect("after the user has opened their own", "chat-9", sdk.OriginUnknown)

	plan, err := late.Purge(t.Context(), home, sdk.ConversationRequest{ID: "chat-1"})
	if err != nil || len(plan.Steps) != 1 || len(plan.Copies) != 1 || plan.Copies[0].ID != "chat-2" {
		t.Errorf("the plan is %+v, %v", plan, err)
	}
	if used, err := late.Usage(t.Context(), home, "chat-2"); used != (sdk.Usage{OutputTokens: 6, LastReply: "ok"}) {
		t.Errorf("it has used %+v, %v", used, err)
	}
}

func TestAnAgentThatMamHasNotStartedMayHoldAnyConversationOfItsFolder(t *testing.T) {
	home := sdk.Home{Roots: map[sdk.RootName]string{basic.Home: t.TempDir()}}
	record(t, home, "chat-1", "Job 1: go")
	for folder, want := range map[string]sdk.Answer{"/w": sdk.Unknown, "/elsewhere": sdk.No} {
		use, err := late.InUse(t.Context(), home, sdk.ConversationRequest{
			ID: "chat-1", Processes: []sdk.Process{{PID: 7, Argv: []string{"node", "/bin/acme"}, Folder: folder}},
		})
		if use.InUse != want {
			t.Errorf("in %s: got %+v, %v", folder, use, err)
		}
	}
}

func TestAFolderThatHoldsTranscriptsAtAnyDepthIsOneStep(t *testing.T) {
	a, records := late, *late.Records
	records.Transcripts, records.Parts = []string{"chats/{id}/agents/*/log"}, []string{"chats/{id}", "blobs/{id}"}
	a.Records = &records
	root := t.TempDir()
	for _, path := range []string{"chats/chat-1/agents/a/log", "chats/chat-1/agents/b/log", "blobs/chat-1/x"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, path), []byte(`{"user":"hi"}`), 0o600))
	}
	home := sdk.Home{Roots: map[sdk.RootName]string{basic.Home: root}}
	plan, err := a.Purge(t.Context(), home, sdk.ConversationRequest{ID: "chat-1"})
	must(t, err)
	if len(plan.Steps) != 2 || plan.Steps[1].Path != "chats/chat-1" || plan.Steps[1].Evidence != "agents" {
		t.Errorf("the steps: %+v", plan.Steps)
	}
}
