package holder_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
)

type process struct {
	ID    sdk.ConversationID
	Start holder.Millis
}

func (p process) Claim() holder.Claim {
	return holder.Claim{Conversation: p.ID, Started: p.Start.Time()}
}

var started = time.UnixMilli(1800000010000)

func records(t *testing.T, byPID map[int]string) string {
	t.Helper()
	folder := t.TempDir()
	for pid, text := range byPID {
		if err := os.WriteFile(filepath.Join(folder, holder.RecordName(pid)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestARecordHoldsUnlessItsPIDIsDeadOrReused(t *testing.T) {
	for text, want := range map[string]sdk.Answer{
		`{"id":"abc","start":1800000010500}`: sdk.Yes,
		`{"id":"ABC","start":1800000008000}`: sdk.Yes,
		`{"id":"abc","start":1800000007999}`: sdk.No,
		`{"id":"xyz","start":1800000010500}`: sdk.No,
		`{"id":"abc","start":NaN}`:           sdk.Yes,
		`{"id":"abc","start":-Infinity}`:     sdk.Yes,
		`{"id":"abc","start":true}`:          sdk.Yes,
		`{"id":"abc","start":-5}`:            sdk.Yes,
		`{"id":"abc","start":1e400}`:         sdk.Yes,
		`{"id":"abc","start":1800000010}`:    sdk.Yes,
		`{"id":"abc"}`:                       sdk.Yes,
		`{"id":"x`:                           sdk.Yes,
		`null`:                               sdk.Yes,
		``:                                   sdk.Yes,
	} {
		search := holder.NewSearch(sdk.ConversationRequest{
			ID: "abc", Processes: []sdk.Process{{PID: 7, Started: started, Caller: true}},
		}, true)
		holder.Records[process](search, records(t, map[int]string{7: text, 8: `{"id":"abc"}`}))
		if use := search.Use(); use.InUse != want || want == sdk.Yes && use.Holders[0].PID != 7 {
			t.Errorf("%s: got %+v, want %s", text, use, want)
		}
	}
}

func TestACommandLineHoldsUnlessItIsTheCallers(t *testing.T) {
	req := sdk.ConversationRequest{ID: "abc", Held: map[int]sdk.ConversationID{3: "abc", 9: "abc"},
		Processes: []sdk.Process{
			{PID: 1, Argv: []string{"mam", "abc"}, Caller: true}, {PID: 2, Argv: []string{"agent", "--resume=ABC"}},
			{PID: 3}, {PID: 4},
		}}
	if got := holder.NewSearch(req, true).Use().Holders; len(got) != 2 || got[0].PID != 2 || got[1].PID != 3 {
		t.Errorf("in any case: %+v", got)
	}
	if got := holder.NewSearch(req, false).Use().Holders; len(got) != 1 || got[0].PID != 3 {
		t.Errorf("in one case: %+v", got)
	}
}

func TestRecordsOutOfReachAreUnknown(t *testing.T) {
	loop := filepath.Join(t.TempDir(), "loop")
	if err := os.Symlink(loop, loop); err != nil {
		t.Fatal(err)
	}
	search := holder.NewSearch(sdk.ConversationRequest{ID: "abc"}, true)
	holder.Records[process](search, loop)
	if use := search.Use(); use.InUse != sdk.Unknown {
		t.Fatalf("got %+v", use)
	}
}

func TestTheAgentIsTheTopmostProcessWithItsOwnRecord(t *testing.T) {
	pane := []sdk.Process{{PID: 1, Started: started}, {PID: 2, Started: started}, {PID: 3, Started: started}}
	stale, child := `{"id":"old","start":1700000000000}`, `{"id":"child"}`
	if rec, p, _ := holder.Agent[process](pane,
		records(t, map[int]string{1: stale, 2: `{"id":"abc"}`, 3: child})); rec.ID != "abc" || p.PID != 2 {
		t.Errorf("below a wrapper: %+v of %+v", rec, p)
	}
	if rec, _, found := holder.Agent[process](pane, records(t, map[int]string{2: `{"id":`, 3: child})); found {
		t.Errorf("past a half-written record: %+v", rec)
	}
}
