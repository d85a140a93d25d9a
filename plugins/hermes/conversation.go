package hermes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
	"mam.local/mam/sdk/sqlite"
)

// List implements [sdk.Adapter]. The newest conversation comes first. One that
// /new began has no folder, and so is in no listing.
func (Adapter) List(ctx context.Context, home sdk.Home, folder string) ([]sdk.Conversation, error) {
	profiles, err := profilesOf(home)
	if err != nil {
		return nil, err
	}
	var all []sdk.Conversation
	for _, p := range profiles {
		var rows []row
		if err := p.read(ctx, func(s store) error {
			spellings, err := sqlite.Spellings(s.tx, "SELECT DISTINCT cwd FROM sessions", folder)
			if err != nil {
				return err
			}
			rows, err = s.rows(`s.cwd IN (SELECT value FROM json_each(?)) AND s.source IS NOT 'subagent'
				AND NOT instr(coalesce(s.model_config, ''), '"_delegate_from"')`, spellings)
			return err
		}); err != nil {
			return nil, err
		}
		for _, r := range rows {
			if wellFormed(r.id) {
				all = append(all, sdk.Conversation{
					ID: r.id, Folder: r.folder, Title: shorten(r.title), Updated: r.updated.time(),
				})
			}
		}
	}
	slices.SortFunc(all, func(a, b sdk.Conversation) int {
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.ID, b.ID))
	})
	return slices.Compact(all), nil
}

// Verify implements [sdk.Adapter].
func (Adapter) Verify(ctx context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	if !wellFormed(req.ID) {
		return sdk.Verification{}, nil
	}
	profiles, err := profilesOf(home)
	if err != nil {
		return sdk.Verification{}, err
	}
	v := sdk.Verification{WellFormed: true, ID: req.ID, Belongs: sdk.Unknown}
	found, failed := locate(ctx, profiles, req.ID)
	if len(found) > 0 {
		v.Exists, v.Trace, v.Folder = true, true, found[0].row.folder
		v.Belongs = folders.Compare(v.Folder, req.Folder)
		return v, nil
	}
	for _, p := range profiles {
		files := p.files([]sdk.ConversationID{req.ID}, nil)
		v.Trace = v.Trace || len(files.steps) > 0 || files.behindLink
		failed = errors.Join(failed, files.failed)
	}
	return v, failed
}

// Usage implements [sdk.Adapter]. Side requests, such as the one for a title, are not in Hermes's totals.
func (Adapter) Usage(ctx context.Context, home sdk.Home, id sdk.ConversationID) (sdk.Usage, error) {
	if !wellFormed(id) {
		return sdk.Usage{}, malformed(id)
	}
	profiles, err := profilesOf(home)
	if err != nil {
		return sdk.Usage{}, err
	}
	found, err := locate(ctx, profiles, id)
	if len(found) == 0 {
		return sdk.Usage{}, cmp.Or(err, fmt.Errorf("conversation %s is in no profile of Hermes's", id))
	}
	var u sdk.Usage
	err = found[0].read(ctx, func(s store) error {
		f, err := s.family(id)
		if err != nil {
			return err
		}
		replies, err := sqlite.Column[string](s.tx,
			`SELECT content FROM messages WHERE session_id IN (SELECT value FROM json_each(?))
			AND role = 'assistant' AND finish_reason = 'stop' AND content != '' ORDER BY id DESC LIMIT 1`,
			list(f.chain))
		u.LastReply = cmp.Or(replies...)
		totals := s.tx.QueryRow(`SELECT coalesce(sum(input_tokens), 0), coalesce(sum(output_tokens), 0),
				coalesce(sum(cache_read_tokens), 0), coalesce(sum(cache_write_tokens), 0)
			FROM sessions WHERE id IN (SELECT value FROM json_each(?))`, list(f.members))
		return errors.Join(err, totals.Scan(&u.InputTokens, &u.OutputTokens, &u.CacheReadTokens, &u.CacheWriteTokens))
	})
	return u, err
}
