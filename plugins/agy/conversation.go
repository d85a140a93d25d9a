package agy

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

func indexFor(home sdk.Home, id sdk.ConversationID) (index, error) {
	s, err := storeFor(home, id)
	if err != nil {
		return index{}, err
	}
	return s.index()
}

// List implements [sdk.Adapter]. It asks each database, since the index misses
// some. One that cannot be read fails the listing only if nothing else is found.
func (Adapter) List(ctx context.Context, home sdk.Home, folder string) ([]sdk.Conversation, error) {
	s, err := storeOf(home)
	if err != nil {
		return nil, err
	}
	names, failed := record.Names(s.path(conversations))
	var list []sdk.Conversation
	for _, name := range names {
		id, ok := uuids.FromName(name, database.suffix)
		if !ok || ctx.Err() != nil {
			continue
		}
		m, err := readMetadata(ctx, s.file(database, id), id)
		failed = cmp.Or(failed, err)
		if err != nil || m.parent != "" || belongs(m, folder) != sdk.Yes {
			continue
		}
		title, _, _ := strings.Cut(s.firstPrompt(id).prompt(), "\n")
		row := sdk.Conversation{ID: lower(id), Folder: folder, Title: fmt.Sprintf("%.200s", title)}
		for _, k := range []kind{database, databaseLog} {
			if info, err := os.Stat(s.file(k, id)); err == nil && info.ModTime().After(row.Updated) {
				row.Updated = info.ModTime()
			}
		}
		list = append(list, row)
	}
	if len(list) == 0 && failed != nil {
		return nil, failed
	}
	slices.SortFunc(list, func(a, b sdk.Conversation) int {
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.ID, b.ID))
	})
	return list, ctx.Err()
}

// Verify implements [sdk.Adapter].
func (Adapter) Verify(ctx context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	if !uuids.Valid(req.ID) {
		return sdk.Verification{}, nil
	}
	id := lower(req.ID)
	x, err := indexFor(home, id)
	if err != nil {
		return sdk.Verification{}, err
	}
	m, err := x.metadata(ctx, id)
	if err != nil {
		return sdk.Verification{}, err
	}
	v := sdk.Verification{
		WellFormed: true, ID: id, Exists: x.resumable(id, m), Belongs: sdk.Unknown, Folder: cmp.Or(m.folders...),
	}
	v.Trace = len(x.entries(id, kinds...)) > 0 || v.Folder != "" || m.parent != ""
	for _, k := range kinds {
		if err := x.unlisted[k.folder]; err != nil && !v.Trace {
			return sdk.Verification{}, err
		}
	}
	v.Belongs = belongs(m, req.Folder)
	if v.Belongs == sdk.Yes {
		v.Folder = req.Folder
	}
	return v, nil
}

// belongs says whether a folder is one of a conversation's.
func belongs(m metadata, folder string) sdk.Answer {
	var answers []sdk.Answer
	for _, own := range m.folders {
		answers = append(answers, folders.Compare(own, folder))
	}
	switch {
	case slices.Contains(answers, sdk.Yes):
		return sdk.Yes
	case len(answers) == 0, slices.Contains(answers, sdk.Unknown):
		return sdk.Unknown
	}
	return sdk.No
}

// Usage implements [sdk.Adapter]. Only newer versions write tokens in the transcript.
func (Adapter) Usage(ctx context.Context, home sdk.Home, id sdk.ConversationID) (sdk.Usage, error) {
	x, err := indexFor(home, id)
	if err != nil {
		return sdk.Usage{}, err
	}
	f, err := x.family(ctx, lower(id))
	if err != nil {
		return sdk.Usage{}, err
	}
	var usage sdk.Usage
	for i, member := range f.ids {
		err := record.Forward(x.transcript(member), steps(func(s step) bool {
			usage.InputTokens += s.InputTokens
			usage.OutputTokens += s.OutputTokens
			usage.CacheReadTokens += s.CacheReadTokens
			if i == 0 && s.Type == response && s.Content != "" {
				usage.LastReply = s.Content
			}
			return true
		}))
		if err != nil && !record.Absent(err) {
			return sdk.Usage{}, err
		}
	}
	return usage, nil
}
