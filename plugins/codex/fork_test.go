package codex

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"mam.local/mam/sdk"
)

// rewind goes on in a new segment, so many days later.
func (s *scene) rewind(id sdk.ConversationID, days int, events string) (sdk.ConversationID, string) {
	segment := s.id(days*24*60*60 + 30)
	name := born(segment).Format("2006/01/02/rollout-2006-01-02T15-04-05-") + string(id+"_"+segment) + ".jsonl"
	const head = `{"type":"session_meta","payload":{"id":%q,"cwd":%q,"history_base":{"thread_id":%[1]q}}}` + "\n"
	path := s.write(s.path(sessions, name), fmt.Sprintf(head, id, folder)+events)
	must(s.db.Exec("UPDATE threads SET rollout_path = ? WHERE id = ?", path, id))
	return segment, path
}

func (s *scene) compress(path string) string {
	packed := must(zstd.NewWriter(nil)).EncodeAll(must(os.ReadFile(path)), nil)
	s.check(os.Remove(path))
	return s.write(path+".zst", string(packed))
}

func TestARewoundThreadIsReadInItsLastSegmentAndErasedInAll(t *testing.T) {
	for _, age := range []int{0, 9, 90} {
		s := newScene(t)
		s.start = s.start.AddDate(0, 0, -age)
		id := s.id(1)
		first := s.thread(id, "", s.exchange(2, firstJob, "undone"))
		_, live := s.rewind(id, age, s.exchange(40, secondJob, "redone"))
		if got := must(s.finder().rollout(id)); got != live {
			t.Errorf("after %d days it is read in %s", age, got)
		}
		ended := sdk.Pane{Folder: folder, Pointers: []string{secondJob, firstJob}}
		s.expect("by its last job", ended, id, sdk.OriginHere, true)
		s.expectPlan(id, 0, "delete --force "+string(id), live, first)

		s.expectPlan(id, 0, "delete --force "+string(id), s.compress(live), s.compress(first))
		found := must(Adapter{}.Verify(t.Context(), s.home, sdk.VerifyRequest{ID: id, Folder: folder}))
		usage := must(Adapter{}.Usage(t.Context(), s.home, id))
		if found.Belongs != sdk.Yes || usage.LastReply != "redone" {
			t.Errorf("compressed: %+v, %+v", found, usage)
		}
	}
}

func TestAForkIsNamedAndBeganWhereItWasMade(t *testing.T) {
	s := newScene(t)
	id, dependent, whole := s.id(1), s.id(50), s.id(60)
	s.thread(id, "")
	segment, _ := s.rewind(id, 0, "")
	const head = `{"type":"session_meta","payload":{"id":%q,"forked_from_id":%q,"history_base":{"thread_id":%q}}}`
	path := s.write(s.thread(dependent, ""), fmt.Sprintf(head, dependent, id, segment))
	want := []sdk.Copy{
		{ID: dependent, Path: path, Dependent: true},
		{ID: whole, Path: s.compress(s.write(s.thread(whole, ""), fmt.Sprintf(head, whole, id, "")))},
	}
	plan := must(Adapter{}.Purge(t.Context(), s.home, sdk.ConversationRequest{ID: id}))
	if !slices.Equal(plan.Copies, want) {
		t.Errorf("got %+v, want %+v", plan.Copies, want)
	}

	pane := s.pane(dependent)
	s.expect("forked from a stranger", pane, dependent, sdk.OriginUnknown, true)
	pane.Conversation = id
	s.expect("forked in the pane", pane, dependent, sdk.OriginHere, true)
	s.check(os.Chtimes(s.lock(dependent), s.at(55), s.at(55)))
	s.expect("forked elsewhere, and resumed here", pane, dependent, sdk.OriginUnknown, true)
}

func TestAReviewAndASideChatGoWithTheirThread(t *testing.T) {
	s := newScene(t)
	id, review, side := s.id(1), s.id(2), s.id(3)
	rollouts := []string{s.thread(side, ""), s.thread(review, id), s.thread(id, "")}
	const head = `{"type":"session_meta","payload":{"id":%q,"forked_from_id":%q,"thread_source":"tui_side_chat"}}`
	s.write(rollouts[0], fmt.Sprintf(head, side, id))
	must(s.db.Exec(`DELETE FROM thread_spawn_edges; ALTER TABLE threads ADD thread_source;
		UPDATE threads SET thread_source = 'tui_side_chat' WHERE id = ?`, side))
	var commands []string
	for _, member := range []sdk.ConversationID{side, review, id} {
		commands = append(commands, "delete --force "+string(member))
	}
	if plan := s.expectPlan(id, 0, append(commands, rollouts...)...); len(plan.Copies) > 0 {
		t.Errorf("left %+v", plan.Copies)
	}
	s.expect("beside a side chat", s.pane(id, side), id, sdk.OriginUnknown, true)
}
