package registry

import (
	"testing"

	"mam.local/mam/host/internal/rule/need"
)

func TestWhatWaitedInFormat7BecomesANeedThatFollowsItsWorkspaceAndIsNotToldAgain(t *testing.T) {
	dir := t.TempDir()
	_, err := openAtFormat7(t, dir).Exec(`
		INSERT INTO jobs (id, workspace, active, body) VALUES ('0000000a', '/w', 1,
			'{"id":"0000000a","workspace":"/w","status":"running","dialogue":{"asking":true,"question":"which?"}}');
		INSERT INTO loops (id, workspace, active, body, task) VALUES ('loop-1', '/w', 0,
			'{"id":"loop-1","workspace":"/w","status":"paused","version":1}', x'00')`)
	must(t, err)
	r := open(t, dir)
	waitsIn := func(workspace string) {
		t.Helper()
		needs, err := r.Needs(t.Context(), Everywhere)
		if len(needs) != 2 || needs[0].Detail != "which?" || needs[1].Kind != need.Paused ||
			needs[0].Workspace != workspace || needs[1].Workspace != workspace {
			t.Errorf("got %+v, %v", needs, err)
		}
		if n, taken, err := r.TakeNotice(t.Context()); taken || err != nil {
			t.Errorf("the person would be told %+v: %v", n, err)
		}
	}
	waitsIn("/w")
	must(t, r.Rehome(t.Context(), "/moved", func(string) bool { return true }))
	waitsIn("/moved")
}
