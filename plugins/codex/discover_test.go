package codex

import (
	"testing"

	"mam.local/mam/sdk"
)

const firstJob, secondJob = "Job 0a1b2c3d from mam:", "Job 4e5f6a7b from mam:"

func (s *scene) expect(what string, pane sdk.Pane, id sdk.ConversationID, origin sdk.Origin, stored bool) {
	s.t.Helper()
	want := sdk.Discovery{ID: id, Origin: origin, Stored: stored}
	if got := must(Adapter{}.Discover(s.t.Context(), s.home, []sdk.Pane{pane}))[0]; got != want {
		s.t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestLocksNameThePanesOwnThread(t *testing.T) {
	s := newScene(t)
	old, first, child, fresh, busy := s.id(-60), s.id(1), s.id(20), s.id(30), s.id(5)
	s.thread(old, "", s.exchange(40, "resumed", "yes"))
	s.thread(first, "", s.exchange(10, firstJob, "done"))
	s.thread(child, first)
	s.thread(busy, "", s.event(6, `"type":"task_started"`))

	s.expect("no lock", s.pane(), "", sdk.OriginUnknown, false)
	s.expect("before a prompt", s.pane(fresh), fresh, sdk.OriginHere, false)
	s.expect("perhaps resumed from a neighbour", s.pane(first, child), first, sdk.OriginUnknown, true)
	pane := s.pane(first, child)
	pane.Pointers = []string{firstJob}
	s.expect("opened by a job", pane, first, sdk.OriginHere, true)
	pane.Processes = s.pane(first, child, fresh).Processes
	s.expect("after /new", pane, fresh, sdk.OriginHere, false)
	s.expect("after /resume", s.pane(fresh, old), old, sdk.OriginElsewhere, true)
	s.expect("as a sub-agent starts", s.pane(busy, fresh), busy, sdk.OriginUnknown, true)
}

func TestAPointerProvesOnlyTheThreadThatReceivedIt(t *testing.T) {
	s := newScene(t)
	mine := s.id(1)
	s.thread(mine, "", s.exchange(2, firstJob+" read", "done"))
	s.thread(s.id(3), "", s.exchange(4, "review "+firstJob, firstJob))
	s.thread(s.id(5), mine, s.exchange(6, firstJob, "done"))
	pane := sdk.Pane{Folder: folder, Pointers: []string{secondJob, firstJob}}
	s.expect("among quotations", pane, mine, sdk.OriginHere, true)

	moved := pane
	moved.Conversation, moved.Earlier = s.id(9), []sdk.ConversationID{mine}
	s.expect("once the pane has moved on", moved, "", sdk.OriginUnknown, false)
	s.thread(s.id(7), "", s.exchange(8, firstJob+" read", "done"))
	s.expect("beside a fork", pane, "", sdk.OriginUnknown, false)
}
