package basic

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
)

// List implements [sdk.Adapter].
func (a Agent) List(_ context.Context, home sdk.Home, folder string) ([]sdk.Conversation, error) {
	if a.Records == nil {
		return nil, sdk.ErrUnsupported
	}
	s := a.Records.open(home)
	var list []sdk.Conversation
	for _, t := range s.transcripts("") {
		listed := slices.ContainsFunc(list, func(c sdk.Conversation) bool { return c.ID == t.id })
		if listed || t.Subagent || t.first.Prompt == "" || !folders.Same(t.Folder, folder) {
			continue
		}
		if info, err := os.Stat(filepath.Join(s.root, t.path)); err == nil {
			title := fmt.Sprintf("%.200s", t.first.Prompt)
			list = append(list, sdk.Conversation{ID: t.id, Folder: folder, Title: title, Updated: info.ModTime()})
		}
	}
	if len(list) == 0 {
		return nil, s.doubt()
	}
	slices.SortStableFunc(list, func(a, b sdk.Conversation) int { return b.Updated.Compare(a.Updated) })
	return list, nil
}

// Verify implements [sdk.Adapter].
func (a Agent) Verify(_ context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	if !a.wellFormed(req.ID) {
		return sdk.Verification{}, nil
	}
	v := sdk.Verification{WellFormed: true, ID: req.ID, Belongs: sdk.Unknown}
	if a.Records == nil {
		return v, nil
	}
	s := a.Records.open(home)
	for _, t := range s.transcripts(req.ID) {
		v.ID, v.Trace, v.Folder = t.id, true, cmp.Or(v.Folder, t.Folder)
		v.Exists = v.Exists || t.first.Prompt != ""
	}
	v.Trace = v.Trace || len(s.glob(s.Parts, req.ID)) > 0
	v.Belongs = folders.Compare(v.Folder, req.Folder)
	if v.Exists {
		return v, nil
	}
	return v, s.doubt()
}

// Transcript returns the absolute path of a stored conversation's transcript, or nothing.
func (r *Records) Transcript(home sdk.Home, id sdk.ConversationID) string {
	if id == "" {
		return ""
	}
	s := r.open(home)
	if t, stored := s.stored(id); stored {
		return filepath.Join(s.root, t.path)
	}
	return ""
}

// InUse implements [sdk.Adapter].
func (a Agent) InUse(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	if !a.wellFormed(req.ID) {
		return sdk.Use{}, a.malformed(req.ID)
	}
	search := holder.NewSearch(req, a.Records == nil || a.Records.ID == "")
	if a.Records == nil {
		return search.Use(), nil
	}
	v, err := a.Verify(ctx, home, sdk.VerifyRequest{ID: req.ID})
	if err != nil {
		return sdk.Use{}, err
	}
	parents, recorded := map[int]int{}, map[int]bool{}
	for _, p := range req.Processes {
		parents[p.PID] = p.Parent
	}
	for _, p := range req.Processes {
		ids, err := a.Records.heldBy(home, p)
		switch {
		case err != nil:
			search.Doubt(p.PID, fmt.Sprintf("the agent's record of it cannot be judged: %v", err))
		case slices.ContainsFunc(ids, search.Names):
			search.Hold(p.PID, "the agent's record of it names the conversation")
		}
		// The record speaks for the wrappers that started the process too.
		for pid := p.PID; len(ids) > 0 && !recorded[pid]; pid = parents[pid] {
			recorded[pid] = true
		}
	}
	if v.Trace {
		search.Unrecorded(v.Folder, func(p sdk.Process) bool { return holder.Runs(p, a.Command) && !recorded[p.PID] })
	}
	return search.Use(), nil
}

// Usage implements [sdk.Adapter]. It counts what the conversation's own transcripts record.
func (a Agent) Usage(_ context.Context, home sdk.Home, id sdk.ConversationID) (sdk.Usage, error) {
	switch {
	case a.Records == nil:
		return sdk.Usage{}, sdk.ErrUnsupported
	case !a.wellFormed(id):
		return sdk.Usage{}, a.malformed(id)
	}
	s := a.Records.open(home)
	var sum sdk.Usage
	counted := map[string]bool{}
	for _, t := range s.transcripts(id) {
		err := record.Forward(filepath.Join(s.root, t.path), func(text []byte) bool {
			line := s.Read(text)
			sum.LastReply = cmp.Or(line.Reply, sum.LastReply)
			if used := line.Tokens; used != (sdk.Usage{}) && !counted[line.Stamp] {
				counted[line.Stamp] = line.Stamp != ""
				sum.InputTokens += used.InputTokens
				sum.OutputTokens += used.OutputTokens
				sum.CacheReadTokens += used.CacheReadTokens
				sum.CacheWriteTokens += used.CacheWriteTokens
			}
			return true
		})
		if err != nil {
			return sdk.Usage{}, err
		}
	}
	return sum, nil
}
