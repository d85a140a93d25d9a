package codex

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// List implements [sdk.Adapter]. The newest conversation comes first.
func (Adapter) List(ctx context.Context, home sdk.Home, folder string) ([]sdk.Conversation, error) {
	s, err := storeOf(home)
	if err != nil {
		return nil, err
	}
	rows, _, err := s.threadsOf(ctx, folder)
	var list []sdk.Conversation
	for _, r := range rows {
		title, _, _ := strings.Cut(strings.TrimSpace(r.Title), "\n")
		r.Title = fmt.Sprintf("%.200s", title)
		list = append(list, r.Conversation)
	}
	return list, err
}

// open begins each call about one conversation.
func open(ctx context.Context, home sdk.Home, id sdk.ConversationID) (store, family, error) {
	if !uuids.Valid(id) {
		return store{}, family{}, malformed(id)
	}
	s, err := storeOf(home)
	if err != nil {
		return store{}, family{}, err
	}
	f, err := s.family(ctx, lower(id))
	return s, f, err
}

// Verify implements [sdk.Adapter].
func (Adapter) Verify(ctx context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	if !uuids.Valid(req.ID) {
		return sdk.Verification{}, nil
	}
	s, f, err := open(ctx, home, req.ID)
	if err != nil {
		return sdk.Verification{}, err
	}
	id, unseen := f.ids[0], f.unlisted
	r, indexed := f.rows[id]
	v := sdk.Verification{
		WellFormed: true, ID: id, Trace: indexed || len(f.files[id]) > 0, Folder: r.Folder, Belongs: sdk.Unknown,
	}
	for _, path := range f.files[id] {
		switch h, err := readHeader(path); {
		case err == nil && h.ID == id:
			if !v.Exists {
				v.Exists, v.Folder = true, h.Cwd
			}
		case err == nil, record.Absent(err), errors.Is(err, errNoHeader):
		case indexed: // The sandbox denies a link out of the home, which Codex would follow.
			v.Exists = true
		default:
			return sdk.Verification{}, err
		}
	}
	if v.Exists {
		v.Belongs = folders.Compare(v.Folder, req.Folder)
	}
	v.Exists = v.Exists || indexed && unseen != nil && !modified(r.rollout).IsZero()
	for _, side := range sideFolders {
		if !v.Trace {
			paths, err := s.sideFiles(side, id)
			v.Trace, unseen = len(paths) > 0, errors.Join(unseen, err)
		}
	}
	if !v.Trace {
		return v, unseen
	}
	return v, nil
}

// Usage implements [sdk.Adapter].
func (Adapter) Usage(ctx context.Context, home sdk.Home, id sdk.ConversationID) (sdk.Usage, error) {
	_, f, err := open(ctx, home, id)
	err = errors.Join(err, f.unlisted)
	if err != nil {
		return sdk.Usage{}, err
	}
	var u sdk.Usage
	for i, member := range f.ids {
		count, reply, err := lastWords(ctx, f.files[member], i == 0)
		if err != nil {
			return sdk.Usage{}, err
		}
		if i == 0 {
			u.LastReply = reply
		}
		if count.Info != nil {
			// The totals are cumulative, and the input includes the cache's share.
			total := count.Info.Total
			u.InputTokens += max(0, total.Input-total.CacheRead-total.CacheWrite)
			u.CacheReadTokens += total.CacheRead
			u.CacheWriteTokens += total.CacheWrite
			u.OutputTokens += total.Output
		}
	}
	return u, ctx.Err()
}

// lastWords returns a thread's latest count of tokens, and reads back as far as its latest reply if that is wanted.
func lastWords(ctx context.Context, segments []string, wantReply bool) (count event, reply string, err error) {
	wanting := func() bool { return ctx.Err() == nil && (count.Info == nil || wantReply && reply == "") }
	for _, path := range slices.Backward(segments) {
		if !wanting() {
			break
		}
		err = backward(path, []eventType{tokenCount, turnCompleted}, func(e event) bool {
			switch {
			case e.Type == tokenCount && count.Info == nil:
				count = e
			case e.Type == turnCompleted && reply == "":
				reply = e.LastReply
			}
			return wanting()
		})
		if err != nil {
			break
		}
	}
	return count, reply, err
}
