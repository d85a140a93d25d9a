package example

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example/store"
	"mam.local/mam/sdk/folders"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// List implements [sdk.Adapter].
func (Adapter) List(_ context.Context, home sdk.Home, folder string) ([]sdk.Conversation, error) {
	ids, err := stored(home)
	if err != nil {
		return nil, err
	}
	var list []sdk.Conversation
	for _, id := range ids {
		first, err := firstEntry(home, id)
		if err != nil || !folders.Same(first.Folder, folder) {
			continue
		}
		if info, err := os.Stat(transcript(home, id)); err == nil {
			list = append(list, sdk.Conversation{ID: id, Folder: folder, Title: first.Text, Updated: info.ModTime()})
		}
	}
	slices.SortFunc(list, func(a, b sdk.Conversation) int { return b.Updated.Compare(a.Updated) })
	return list, nil
}

// Verify implements [sdk.Adapter].
func (Adapter) Verify(_ context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	if !uuids.Valid(req.ID) {
		return sdk.Verification{}, nil
	}
	found, err := artifactsOf(home, req.ID)
	if err != nil {
		return sdk.Verification{}, err
	}
	v := sdk.Verification{WellFormed: true, ID: req.ID, Trace: len(found.records) > 0, Belongs: sdk.Unknown}
	if len(found.spellings) == 0 {
		return v, nil
	}
	v.ID, v.Trace = found.spellings[0], true
	first, err := firstEntry(home, v.ID)
	if err != nil && !record.Absent(err) {
		return sdk.Verification{}, err
	}
	v.Exists, v.Folder = err == nil, first.Folder
	v.Belongs = folders.Compare(v.Folder, req.Folder)
	return v, nil
}

// InUse implements [sdk.Adapter].
func (Adapter) InUse(_ context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	if !uuids.Valid(req.ID) {
		return sdk.Use{}, malformed(req.ID)
	}
	search := holder.NewSearch(req, true)
	holder.Records[store.Process](search, filepath.Join(home.Roots[homeRoot], store.Processes))
	return search.Use(), nil
}

// Purge implements [sdk.Adapter]. It only names paths: the host removes them,
// and follows no link on the way.
func (Adapter) Purge(_ context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	if !uuids.Valid(req.ID) {
		return sdk.PurgePlan{}, malformed(req.ID)
	}
	found, err := artifactsOf(home, req.ID)
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	var plan sdk.PurgePlan
	for _, process := range found.records {
		path := filepath.Join(store.Processes, holder.RecordName(process.PID))
		if slices.ContainsFunc(req.Processes, func(p sdk.Process) bool {
			return p.PID == process.PID && !process.Claim().Stale(p)
		}) {
			plan.Residue = append(plan.Residue, sdk.Residue{
				Path: filepath.Join(home.Roots[homeRoot], path), Reason: "its process is alive",
			})
			continue
		}
		plan.Steps = append(plan.Steps, sdk.Step{Root: homeRoot, Path: path, What: "process record"})
	}
	// The transcript proves whose conversation this is, so it goes last.
	for _, id := range found.spellings {
		plan.Steps = append(plan.Steps, sdk.Step{Root: homeRoot, Path: store.Transcript(id), What: "transcript"})
	}
	return plan, nil
}

// Usage implements [sdk.Adapter]. With no model, a word counts as a token.
func (Adapter) Usage(_ context.Context, home sdk.Home, id sdk.ConversationID) (sdk.Usage, error) {
	if !uuids.Valid(id) {
		return sdk.Usage{}, malformed(id)
	}
	var usage sdk.Usage
	found, err := artifactsOf(home, id)
	if err != nil || len(found.spellings) == 0 {
		return usage, err
	}
	err = entries(home, found.spellings[0], func(entry store.Entry) bool {
		switch words := int64(len(strings.Fields(entry.Text))); entry.Kind {
		case store.Prompt:
			usage.InputTokens += words
		case store.Reply:
			usage.OutputTokens += words
			usage.LastReply = entry.Text
		default:
		}
		return true
	})
	return usage, err
}
