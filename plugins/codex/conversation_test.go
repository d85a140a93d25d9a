package codex

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/sdk"
)

func TestVerifyListAndUsage(t *testing.T) {
	s := newScene(t)
	id, unindexed := s.id(1), s.id(3)
	tokens := s.event(2, `"type":"token_count",`+
		`"info":{"total_token_usage":{"input_tokens":111,"cached_input_tokens":33,"output_tokens":44}}`)
	s.thread(id, "", tokens, tokens, s.exchange(2, "hello", "mine"))
	s.thread(s.id(2), id, tokens, s.exchange(3, "help", "the child's"))
	s.thread(unindexed, "", s.exchange(4, "first line\nsecond", "fine"))
	must(s.db.Exec("DELETE FROM threads WHERE id = ?", unindexed))

	want := sdk.Verification{WellFormed: true, ID: id, Exists: true, Trace: true, Folder: folder, Belongs: sdk.No}
	if got := must(Adapter{}.Verify(t.Context(), s.home,
		sdk.VerifyRequest{ID: upper(id), Folder: "/other"})); got != want {
		t.Errorf("got %+v", got)
	}
	if got := must(Adapter{}.List(t.Context(), s.home, folder)); len(got) != 2 || got[0].Title != "first line" ||
		got[1].ID != id {
		t.Errorf("got %+v", got)
	}
	if got := must(Adapter{}.Usage(t.Context(), s.home, id)); got != (sdk.Usage{
		InputTokens: 156, CacheReadTokens: 66, OutputTokens: 88, LastReply: "mine",
	}) {
		t.Errorf("got %+v", got)
	}
}

func TestAHeldLockIsInUseAndAStaleOneIsNot(t *testing.T) {
	s := newScene(t)
	id, child := s.id(1), s.id(2)
	s.thread(id, "")
	s.thread(child, id)
	use := func(processes ...sdk.Process) sdk.Use {
		return must(Adapter{}.InUse(t.Context(), s.home, sdk.ConversationRequest{ID: upper(id), Processes: processes}))
	}
	lock := s.lock(id)
	if got := use(s.pane(s.id(3)).Processes...); got.InUse != sdk.No {
		t.Errorf("with a stale lock and a neighbour: %+v", got)
	}
	if got := use(sdk.Process{
		PID: 7, Argv: []string{"codex", "app-server"}, OpenFiles: []string{lock},
	}); got.InUse != sdk.Yes || got.Holders[0].PID != 7 || !strings.Contains(got.Holders[0].Reason, "daemon") {
		t.Errorf("on the daemon: %+v", got)
	}
	if got := use(s.pane(child).Processes...); got.InUse != sdk.Yes {
		t.Errorf("with its sub-agent open: %+v", got)
	}
	file := must(os.Open(lock))
	s.check(syscall.Flock(int(file.Fd()), syscall.LOCK_EX))
	if got := use(); got.InUse != sdk.Yes {
		t.Errorf("with an unseen holder: %+v", got)
	}
	s.check(file.Close())
	must(s.db.Exec("DROP TABLE thread_spawn_edges"))
	if got := use(); got.InUse != sdk.Unknown {
		t.Errorf("with an unknown schema: %+v", got)
	}
}
