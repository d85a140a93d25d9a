package claude

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/folders"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// List implements [sdk.Adapter]. The newest conversation comes first.
func (Adapter) List(ctx context.Context, home sdk.Home, folder string) ([]sdk.Conversation, error) {
	c, err := configOf(home)
	if err != nil {
		return nil, err
	}
	paths, err := c.transcriptsBelow(mayBeKeyOf(folder))
	if err != nil {
		return nil, err
	}
	var list []sdk.Conversation
	for _, path := range paths {
		id := transcriptID(path)
		// Keys that are spelled alike may be one folder.
		if ctx.Err() != nil || slices.ContainsFunc(list, func(row sdk.Conversation) bool { return row.ID == id }) {
			continue
		}
		start, err := readOpening(path)
		if _, notLink := os.Readlink(path); os.IsPermission(err) && notLink != nil {
			return nil, err // a link may just lead out of the sandbox, and must hide no other
		}
		if info, err := os.Stat(path); err == nil && folders.Same(start.folder, folder) {
			title, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(readTitle(path), start.prompt)), "\n")
			list = append(list, sdk.Conversation{
				ID: id, Folder: folder, Title: shorten(title, 200), Updated: info.ModTime(),
			})
		}
	}
	slices.SortFunc(list, func(a, b sdk.Conversation) int {
		return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(a.ID, b.ID))
	})
	return list, ctx.Err()
}

// Verify implements [sdk.Adapter].
func (Adapter) Verify(_ context.Context, home sdk.Home, req sdk.VerifyRequest) (sdk.Verification, error) {
	if !uuids.Valid(req.ID) {
		return sdk.Verification{}, nil
	}
	c, err := configOf(home)
	if err != nil {
		return sdk.Verification{}, err
	}
	found, err := belowKeys(c.path(projects), req.ID)
	if err != nil {
		return sdk.Verification{}, err
	}
	v := sdk.Verification{WellFormed: true, ID: req.ID, Trace: len(found) > 0, Belongs: sdk.Unknown}
	for _, path := range found {
		id, ok := uuids.FromName(filepath.Base(path), transcriptSuffix)
		if info, err := os.Stat(path); !ok || err == nil && !info.Mode().IsRegular() {
			continue
		}
		start, err := readOpening(path)
		if os.IsPermission(err) && !v.Exists {
			// It is there, behind a link that the sandbox does not follow.
			v.ID, v.Exists = id, true
		} else if err != nil && !record.Absent(err) && !os.IsPermission(err) {
			return sdk.Verification{}, err
		}
		// A transcript with no message cannot be resumed. Of several, the folder's own counts.
		if start.folder != "" && (!v.Exists || folders.Same(start.folder, req.Folder)) {
			v.ID, v.Exists, v.Folder = id, true, start.folder
		}
	}
	v.Belongs = folders.Compare(v.Folder, req.Folder)
	if !v.Trace {
		v.Trace, err = c.hasSideTrace(home, req.ID)
	}
	return v, err
}

// InUse implements [sdk.Adapter]. Claude Code takes no lock and keeps no
// transcript open, so its process records are the evidence.
func (Adapter) InUse(_ context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	if !uuids.Valid(req.ID) {
		return sdk.Use{}, malformed(req.ID)
	}
	c, err := configOf(home)
	if err != nil {
		return sdk.Use{}, err
	}
	search := holder.NewSearch(req, true)
	holder.Records[process](search, c.path(sessions))
	f, err := c.onward(req.ID)
	if err != nil {
		search.Doubt(0, err.Error())
		return search.Use(), nil
	}
	for _, req.ID = range f.ids()[1:] {
		later := holder.NewSearch(req, true)
		holder.Records[process](later, c.path(sessions))
		for _, h := range later.Use().Holders {
			search.Hold(h.PID, fmt.Sprintf("it holds %s, in which the conversation went on", req.ID))
		}
	}
	return search.Use(), nil
}
