package example_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/uuids"
)

func TestAPlainTaskGetsAReceipt(t *testing.T) {
	const task = "파서를 고쳐라\r\n\x00!ls\n"
	p := start(t, task)
	p.await(sdk.StateIdle, "", "")
	p.submit(pointer)
	seen := p.await(sdk.StateIdle, "started completed", "")
	want := fmt.Sprintf("Task: 파서를 고쳐라\nBytes: %d\nSHA-256: %x\n", len(task), sha256.Sum256([]byte(task)))
	if got := p.read("result.md"); !strings.HasPrefix(got, "Scripted") || !strings.HasSuffix(got, want) ||
		!seen.TurnEnded {
		t.Errorf("result %q, seen %+v", got, seen)
	}
	if usage := must(adapter.Usage(t.Context(), p.home, p.Conversation)); usage.LastReply != p.read("result.md") ||
		usage.InputTokens != 13 {
		t.Errorf("usage %+v", usage)
	}
}

func TestEachReminderGoesOnFromTheLastDirective(t *testing.T) {
	p := start(t, "@ignore\n@say one\n@limit 1h\n@progress p\n@api-error\n@login\n@ask May I?\n"+
		"@sh basename \"$REPORT_BOX\"\n")
	p.await(sdk.StateIdle, "", "")
	p.submit(pointer)
	p.submit(pointer)
	if seen := p.await(sdk.StateLimited, "started", ""); seen.Until.Sub(seen.Since).Round(time.Minute) != time.Hour ||
		!seen.TurnEnded {
		t.Errorf("limit %+v", seen)
	}
	p.submit(pointer)
	p.await(sdk.StateAPIError, "started progress", "")
	p.submit(pointer)
	p.await(sdk.StateNeedsLogin, "started progress", "")
	p.submit("/login")
	p.await(sdk.StateIdle, "started progress", "")
	p.submit(pointer)
	if seen := p.await(sdk.StateBlocked, "started progress", ""); seen.Detail != "May I?" {
		t.Errorf("dialog %+v", seen)
	}
	p.tmux("send", "Enter")
	p.await(sdk.StateIdle, "started progress completed", "")
	if got := p.read("result.md"); !strings.HasSuffix(got, "\none\n0a1b2c3d\n") {
		t.Errorf("result %q", got)
	}
}

func TestTheAccountEndsTurnsUntilItIsMended(t *testing.T) {
	p := start(t, "@ask Go?\n@full\n@ask Go?\n")
	account := func(says string) { check(os.WriteFile(p.home.Roots["home"]+"/account", []byte(says), 0o600)) }
	p.await(sdk.StateIdle, "", "")
	account("needs_login\n")
	p.submit(pointer)
	p.await(sdk.StateNeedsLogin, "", "")
	account("limited 2001-01-01T00:00:00Z")
	p.submit(pointer)
	first := p.await(sdk.StateBlocked, "started", "").Dialog
	account("limited 2201-01-01T00:00:00Z")
	p.tmux("send", "y")
	if seen := p.await(sdk.StateLimited, "started", ""); seen.Until.UTC().Year() != 2201 {
		t.Errorf("limit %+v", seen)
	}
	account("")
	p.submit(pointer)
	if seen := p.await(sdk.StateAPIError, "started", ""); !seen.ContextFull {
		t.Errorf("full context %+v", seen)
	}
	p.submit(pointer)
	if second := p.await(sdk.StateBlocked, "started", "").Dialog; second.ID == first.ID || second.Text != "Go?" {
		t.Errorf("dialogs %+v and %+v", first, second)
	}
}

func TestQuirksOfRealAgents(t *testing.T) {
	p := start(t, "@until never\n@fail no", "--trust", "--lose-enter", "1", "--put-back")
	p.await(sdk.StateBlocked, "", "")
	p.tmux("send", "y")
	p.await(sdk.StateIdle, "", "")
	p.submit(pointer)
	p.await(sdk.StateIdle, "", pointer)
	p.tmux("send", "Enter")
	p.await(sdk.StateWorking, "started", "")
	p.tmux("send", "Escape")
	p.await(sdk.StateIdle, "started", pointer)
	p.tmux("send", "C-u")
	p.await(sdk.StateIdle, "started", "")
	p.submit(pointer)
	p.await(sdk.StateIdle, "started error", "")
}

func TestAConversationFromFirstPromptToPurge(t *testing.T) {
	p := start(t, "")
	p.await(sdk.StateIdle, "", "")
	if got := p.discover(); got != (sdk.Discovery{ID: p.Conversation, Origin: sdk.OriginHere}) {
		t.Errorf("before a prompt: %+v", got)
	}
	p.submit(pointer)
	p.await(sdk.StateIdle, "started completed", "")
	req := sdk.ConversationRequest{
		ID: sdk.ConversationID(strings.ToUpper(string(p.Conversation))), Processes: p.Processes,
	}
	want := sdk.Verification{
		WellFormed: true, ID: p.Conversation, Exists: true, Trace: true, Folder: p.Folder, Belongs: sdk.Yes,
	}
	if got := must(adapter.Verify(t.Context(), p.home, sdk.VerifyRequest{ID: req.ID, Folder: p.Folder})); got != want {
		t.Errorf("verify: %+v", got)
	}
	if list := must(adapter.List(t.Context(), p.home, p.Folder)); len(list) != 1 || list[0].Title != pointer {
		t.Errorf("list: %+v", list)
	}
	if use, plan := must(adapter.InUse(t.Context(), p.home, req)), must(adapter.Purge(t.Context(), p.home,
		req)); use.InUse != sdk.Yes || len(plan.Residue) != 1 {
		t.Errorf("while held: %+v, %+v", use, plan)
	}

	p.submit("/clear")
	p.until("a new conversation", func() bool { return p.discover().ID != p.Conversation })
	if use := must(adapter.InUse(t.Context(), p.home, req)); use.InUse != sdk.No {
		t.Errorf("after /clear: %+v", use)
	}
	for _, step := range must(adapter.Purge(t.Context(), p.home, req)).Steps {
		check(os.Remove(filepath.Join(p.home.Roots[step.Root], step.Path)))
	}
	if must(adapter.Verify(t.Context(), p.home, sdk.VerifyRequest{ID: req.ID})).Trace || p.discover().ID == "" {
		t.Error("the purge left a trace, or took another conversation's record")
	}
	p.submit("/exit")
	p.until("the record go", func() bool { return p.discover().ID == "" })
}

func TestABadStartSaysWhyAndExits2(t *testing.T) {
	for want, args := range map[string][]string{
		"no conversation": {"--resume", string(uuids.New())}, "-nonsense": {"--nonsense"},
	} {
		cmd := exec.Command(programs+"/mam-example-agent", args...)
		cmd.Env = []string{"HOME=" + t.TempDir()}
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), want) {
			t.Errorf("%q: exit %d, %s", args, cmd.ProcessState.ExitCode(), out)
		}
	}
}
