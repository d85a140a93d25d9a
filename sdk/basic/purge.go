package basic

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
)

// Purge implements [sdk.Adapter].
func (a Agent) Purge(_ context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	switch {
	case a.Records == nil || !a.Records.Erasable:
		return sdk.PurgePlan{}, sdk.ErrUnsupported
	case !a.wellFormed(req.ID):
		return sdk.PurgePlan{}, a.malformed(req.ID)
	}
	s := a.Records.open(home)
	family := []sdk.ConversationID{req.ID}
	for i := 0; i < len(family); i++ {
		for _, t := range s.transcripts(family[i]) {
			for _, child := range t.Subagents {
				if a.wellFormed(child) && !slices.Contains(family, child) {
					family = append(family, child)
				}
			}
		}
	}
	if live := s.live(home, req, family); len(live) > 0 {
		return sdk.PurgePlan{Residue: live}, nil
	}
	plan := sdk.PurgePlan{Subagents: family[1:]}
	// A parent's records prove whose its sub-agents are, so they go after those.
	for _, id := range slices.Backward(family) {
		plan.Steps = append(plan.Steps, s.steps(id)...)
	}
	if len(plan.Steps) == 0 {
		return sdk.PurgePlan{}, s.doubt()
	}
	for _, path := range slices.Sorted(maps.Keys(s.unread)) {
		plan.Residue = append(plan.Residue, sdk.Residue{
			Path: filepath.Join(s.root, path), Reason: "it cannot be read, and may hold a part of the conversation",
		})
	}
	for _, e := range s.glob(s.Shared, "") {
		plan.Shared = append(plan.Shared, filepath.Join(s.root, e.path))
	}
	plan.Copies = s.copies(req.ID)
	return plan, nil
}

// live returns the transcripts of a family that a process holds. The host has asked only about the first of them.
func (s *shelf) live(home sdk.Home, req sdk.ConversationRequest, family []sdk.ConversationID) (held []sdk.Residue) {
	for _, p := range req.Processes {
		ids, _ := s.heldBy(home, p) // InUse doubts a record that cannot be read
		for _, id := range ids {
			isHeld := func(own sdk.ConversationID) bool { return s.same(own, id) }
			if req.AssumeFree || !slices.ContainsFunc(family, isHeld) {
				continue
			}
			for _, t := range s.transcripts(id) {
				reason := fmt.Sprintf("process %d holds it", p.PID)
				held = append(held, sdk.Residue{Path: filepath.Join(s.root, t.path), Reason: reason})
			}
		}
	}
	return held
}

// steps leave a conversation's transcripts, which prove what it is, to the last.
func (s *shelf) steps(id sdk.ConversationID) []sdk.Step {
	var parts, last []sdk.Step
	for _, e := range s.glob(s.Parts, id) {
		parts = append(parts, sdk.Step{Root: Home, Path: e.path, What: "files of the conversation"})
	}
	for _, t := range s.transcripts(id) {
		holds := func(folder sdk.Step) bool { return strings.HasPrefix(t.path, folder.Path+"/") }
		if slices.ContainsFunc(last, holds) {
			continue
		}
		step := sdk.Step{Root: Home, Path: t.path, What: "transcript"}
		if i := slices.IndexFunc(parts, holds); i >= 0 {
			step.Path, step.What = parts[i].Path, "transcript and its folder"
			step.Evidence, _, _ = strings.Cut(t.path[len(step.Path)+1:], "/")
			parts = slices.Delete(parts, i, i+1)
		}
		last = append(last, step)
	}
	return append(parts, last...)
}

func (s *shelf) copies(id sdk.ConversationID) (copies []sdk.Copy) {
	own, stored := s.stored(id)
	if !stored {
		return nil
	}
	for _, t := range s.transcripts("") {
		if !t.Subagent && !s.same(t.id, id) && own.twin(t) {
			copies = append(copies, sdk.Copy{ID: t.id, Path: filepath.Join(s.root, t.path)})
		}
	}
	return copies
}
