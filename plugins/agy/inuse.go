package agy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
)

// InUse implements [sdk.Adapter]. agy keeps its conversation's lock file open.
// The host's list of open files shows that on every system, where a trial lock
// could take the lock from an agy that is just starting.
func (Adapter) InUse(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	s, err := storeFor(home, req.ID)
	if err != nil {
		return sdk.Use{}, err
	}
	search := holder.NewSearch(req, true)
	x, listErr := s.index()
	f, err := x.family(ctx, lower(req.ID))
	if err := cmp.Or(listErr, err, x.unlisted[presence]); err != nil {
		search.Doubt(0, err.Error())
	}
	// A sub-agent takes no lock, and lives for as long as its parent does.
	related := f.ids
	for parent := f.parent; parent != "" && !slices.Contains(related, parent); {
		related = append(related, parent)
		m, err := x.metadata(ctx, parent)
		parent = m.parent
		if err != nil {
			search.Doubt(0, err.Error())
		}
	}
	for _, req.ID = range related[1:] {
		for _, h := range holder.NewSearch(req, true).Use().Holders {
			search.Hold(h.PID, fmt.Sprintf("it holds %s, a parent or sub-agent of the conversation", req.ID))
		}
	}
	for _, p := range req.Processes {
		for _, id := range append(s.opened(p, lockFile), s.opened(p, database)...) {
			if slices.Contains(related, id) {
				search.Hold(p.PID, fmt.Sprintf("it has the lock or the database of %s open", id))
			}
		}
		if holder.Runs(p, executable) && !p.FilesKnown && req.Held[p.PID] == "" {
			search.Doubt(p.PID, "it runs agy, and its open files cannot be seen")
		}
	}
	// The lock is advisory: a second agy on one conversation goes on without it, and old versions take none.
	lockless := func(p sdk.Process) bool {
		return holder.Runs(p, executable) && !slices.ContainsFunc(req.Processes, func(q sdk.Process) bool {
			return (q.PID == p.PID || q.Parent == p.PID && !native(p)) && len(s.opened(q, lockFile)) > 0
		})
	}
	if len(x.entries(f.ids[0], kinds...)) > 0 {
		search.Unrecorded(cmp.Or(f.folders...), lockless)
	}
	return search.Use(), nil
}
