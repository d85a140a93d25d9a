package codex

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/sdk"
)

func (s *scene) expectPlan(id sdk.ConversationID, residue int, want ...string) sdk.PurgePlan {
	s.t.Helper()
	plan := must(Adapter{}.Purge(s.t.Context(), s.home, sdk.ConversationRequest{ID: id}))
	var got []string
	for _, step := range plan.Steps {
		if step.Command != nil {
			got = append(got, strings.Join(step.Command, " "))
		} else {
			got = append(got, s.path(step.Path))
		}
	}
	if !slices.Equal(got, want) || len(plan.Residue) != residue {
		s.t.Errorf("got %q and %+v\nwant %q and %d left", got, plan.Residue, want, residue)
	}
	return plan
}

func TestAPurgePlansOneFamilyAndThenNothing(t *testing.T) {
	s := newScene(t)
	id, child, grandchild, neighbour := s.id(1), s.id(2), s.id(3), s.id(4)
	rollouts := []string{s.thread(grandchild, child), s.thread(child, id), s.thread(id, "")}
	s.thread(neighbour, "")
	s.lock(neighbour)
	s.write(rollouts[2]+".bak", "")
	s.write(s.path(snapshots, string(id)+".mine.sh"), "")
	history := s.write(s.path("history.jsonl"), "")
	side := []string{
		s.write(s.path(snapshots, string(child)+".17.sh"), ""),
		s.write(s.path(capabilities, string(upper(id))), ""), s.lock(id),
	}

	plan := s.expectPlan(upper(id), 0, side[0], side[1], "delete --force "+string(id), rollouts[0], rollouts[1],
		rollouts[2], side[2])
	if !slices.Equal(plan.Subagents, []sdk.ConversationID{child, grandchild}) ||
		!slices.Equal(plan.Shared, []string{history, s.path("state_5.sqlite")}) {
		t.Errorf("got %+v", plan)
	}
	for _, path := range side {
		s.check(os.Remove(path))
	}
	must(s.db.Exec("DELETE FROM thread_spawn_edges; DELETE FROM threads WHERE id != ?", neighbour))
	s.expectPlan(id, 0, rollouts...)
	for _, path := range rollouts {
		s.check(os.Remove(path))
	}
	s.expectPlan(id, 0)
}

func TestTheDeleteCommandIsNotLedOutOfTheHome(t *testing.T) {
	t.Run("by a linked folder", func(t *testing.T) {
		s, elsewhere := newScene(t), t.TempDir()
		s.check(os.Symlink(elsewhere, s.path(sessions)))
		s.thread(s.id(1), "")
		s.expectPlan(s.id(1), 2)
	})
	t.Run("by the database of a copied home", func(t *testing.T) {
		s := newScene(t)
		own := s.thread(s.id(1), "")
		must(s.db.Exec("UPDATE threads SET rollout_path = ?",
			s.write(filepath.Join(t.TempDir(), filepath.Base(own)), "")))
		s.expectPlan(s.id(1), 2, own)
	})
	t.Run("by a link at the leaf", func(t *testing.T) {
		s := newScene(t)
		link, target := s.thread(s.id(1), ""), filepath.Join(t.TempDir(), "kept")
		s.check(os.Rename(link, target))
		s.check(os.Symlink(target, link))
		s.expectPlan(s.id(1), 0, link, "delete --force "+string(s.id(1)))
	})
}

func TestWhatIsNotRecognisedIsRefused(t *testing.T) {
	s := newScene(t)
	refused := func(id sdk.ConversationID) {
		t.Helper()
		if plan, err := (Adapter{}).Purge(t.Context(), s.home, sdk.ConversationRequest{ID: id}); err == nil {
			t.Errorf("%q: got %+v", id, plan)
		}
	}
	s.thread(s.id(1), "")
	for _, id := range []sdk.ConversationID{"", "..", "*", "memory", s.id(1)[:8]} {
		refused(id)
	}
	s.write(s.thread(s.id(2), ""), "something else\n")
	refused(s.id(2))
	must(s.db.Exec("ALTER TABLE threads DROP COLUMN rollout_path"))
	refused(s.id(1))
}
