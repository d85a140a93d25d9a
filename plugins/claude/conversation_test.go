package claude

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

const id sdk.ConversationID = "0a1b2c3d-1111-4111-8111-abcdefabcdef"

func upper(id sdk.ConversationID) sdk.ConversationID {
	return sdk.ConversationID(strings.ToUpper(string(id)))
}

func TestDiscoveryGivesAnOriginOnlyOnProof(t *testing.T) {
	for name, c := range map[string]struct {
		moment, flag string
		edit         [2]string
		origin       sdk.Origin
		stored       bool
	}{
		"assigned, before a prompt": {moment: "idle", flag: "--session-id=", origin: sdk.OriginHere},
		"assigned":                  {moment: "answered", flag: "--session-id=", origin: sdk.OriginHere, stored: true},
		"resumed":                   {moment: "answered", flag: "--resume=", origin: sdk.OriginElsewhere, stored: true},
		"not named":                 {moment: "answered", origin: sdk.OriginUnknown, stored: true},
		"older than the process": {
			moment: "answered", edit: [2]string{`"startedAt":1`, `"startedAt":2`}, origin: sdk.OriginElsewhere,
			stored: true,
		},
		"cleared": {moment: "cleared", origin: sdk.OriginHere, stored: true},
		"another process's /clear": {
			moment: "cleared", edit: [2]string{`"sessionSince":1`, `"sessionSince":2`}, origin: sdk.OriginUnknown,
			stored: true,
		},
	} {
		f := recorded(t, "tmux-80", c.moment)
		f.edit(c.edit[0], c.edit[1])
		f.pane.Conversation, f.pane.Processes[0].Argv = id, []string{"claude", "--session-id=" + string(id)}
		if c.flag != "" {
			f.pane.Processes[0].Argv[1] = c.flag + string(f.rec.SessionID)
		}
		got := must(adapter.Discover(t.Context(), f.home, []sdk.Pane{f.pane, {}}))
		if want := (sdk.Discovery{ID: f.rec.SessionID, Origin: c.origin, Stored: c.stored}); got[0] != want ||
			got[1].ID != "" {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestOwnershipComesFromTheTranscriptNotTheKey(t *testing.T) {
	f := emptyHome(t)
	f.write(f.transcriptIn("/a.b", upper(id)), `{"type":"mode"}
{"type":"user","cwd":"/a.b","message":{"content":"first\nline"}}
{"type":"user","cwd":"/a-b"}
`)
	for folder, belongs := range map[string]sdk.Answer{"/a.b": sdk.Yes, "/a-b": sdk.No, "": sdk.Unknown} {
		want := sdk.Verification{
			WellFormed: true, ID: upper(id), Exists: true, Trace: true, Folder: "/a.b", Belongs: belongs,
		}
		if got := must(adapter.Verify(t.Context(), f.home, sdk.VerifyRequest{ID: id, Folder: folder})); got != want {
			t.Errorf("in %q: %+v", folder, got)
		}
	}
	if list := must(adapter.List(t.Context(), f.home, "/a-b")); len(list) != 0 {
		t.Errorf("the look-alike folder lists %+v", list)
	}
	for _, title := range []string{"first", "Named"} {
		if list := must(adapter.List(t.Context(), f.home, "/a.b")); len(list) != 1 || list[0].Title != title {
			t.Errorf("got %+v, want the title %q", list, title)
		}
		f.write(f.transcriptIn("/a.b", upper(id)), `{"type":"custom-title","customTitle":"Named"}`+"\n")
	}
}

func TestATraceIsNotAConversation(t *testing.T) {
	names := fmt.Sprintf(`{"sessionId":%q}`, upper(id))
	for _, c := range []struct {
		path, text string
		trace      bool
	}{
		{"projects/-a/ID.jsonl", `{"type":"mode"}`, true},
		{"projects/-a/ID/subagents/agent-1.jsonl", `{"cwd":"/a"}`, true},
		{"session-env/ID/x", "", true},
		{"tmp/-a/ID/started", "", true},
		{"sessions/7.json", names, true},
		{"jobs/0a1b2c3d/state.json", names, true},
		{"jobs/0a1b2c3d/state.json", `{"sessionId":"0a1b2c3d-2222-4111-8111-abcdefabcdef"}`, false},
		{"projects/-a/ID0.jsonl", `{"cwd":"/a"}`, false},
		{"projects/.DS_Store", "", false},
	} {
		f := emptyHome(t)
		f.write(f.path(strings.Replace(c.path, "ID", string(id), 1)), c.text)
		if got := must(adapter.Verify(t.Context(), f.home, sdk.VerifyRequest{ID: id})); got.Exists ||
			got.Trace != c.trace {
			t.Errorf("%s holding %s: %+v", c.path, c.text, got)
		}
	}
}

func TestWhatCannotBeReadIsNotAbsent(t *testing.T) {
	f := emptyHome(t)
	must(0, os.Symlink(projects, f.path(projects)))
	if got, err := adapter.Verify(t.Context(), f.home, sdk.VerifyRequest{ID: id}); err == nil {
		t.Errorf("got %+v", got)
	}
}

func TestAMalformedIDNamesNothing(t *testing.T) {
	f := emptyHome(t)
	f.write(f.path(projects, "-a", "memory", "notes.md"), "")
	for _, bad := range []sdk.ConversationID{"memory", "..", "", "*", id[:8]} {
		_, err := adapter.InUse(t.Context(), f.home, sdk.ConversationRequest{ID: bad})
		if got := must(adapter.Verify(t.Context(), f.home, sdk.VerifyRequest{ID: bad})); got != (sdk.Verification{}) ||
			err == nil {
			t.Errorf("%q: %+v, %v", bad, got, err)
		}
	}
}

func TestAConversationIsInUseWhileItsProcessLives(t *testing.T) {
	f := recorded(t, "tmux-80", "idle")
	reused := sdk.Process{PID: pid, Started: f.now.Add(startUp)}
	for want, processes := range map[sdk.Answer][]sdk.Process{sdk.Yes: f.pane.Processes, sdk.No: {reused}} {
		if use := must(adapter.InUse(t.Context(), f.home, sdk.ConversationRequest{
			ID: upper(f.rec.SessionID), Processes: processes,
		})); use.InUse != want {
			t.Errorf("got %+v, want %s", use, want)
		}
	}
}
