package hermes

import (
	"context"
	"fmt"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
)

// InUse implements [sdk.Adapter]. Hermes's records can show a holder but never
// rule one out, and it deletes a live conversation without a word.
func (Adapter) InUse(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	if !wellFormed(req.ID) {
		return sdk.Use{}, malformed(req.ID)
	}
	profiles, err := profilesOf(home)
	if err != nil {
		return sdk.Use{}, err
	}
	search := holder.NewSearch(req, false)
	var anywhere bool
	for _, p := range profiles {
		var (
			r       row
			related = []sdk.ConversationID{req.ID}
			busy    bool
		)
		if err := p.read(ctx, func(s store) error {
			f, err := s.family(req.ID)
			if err != nil {
				return err
			}
			related = slices.Concat(f.members, f.above)
			r, err = s.row(req.ID)
			if err == nil {
				busy, err = s.busy(related...)
			}
			return err
		}); err != nil {
			search.Doubt(0, err.Error())
		}
		if busy {
			search.Hold(0, "Hermes's gateway has work for it")
		}
		for _, id := range related[1:] {
			for _, h := range holder.NewSearch(sdk.ConversationRequest{
				ID: id, Processes: req.Processes, Held: req.Held,
			}, false).Use().Holders {
				search.Hold(h.PID, fmt.Sprintf("it holds the linked conversation %s", id))
			}
		}
		p.searchRecords(search, req.Processes, related)
		if r.id != "" {
			anywhere = true
			// A gateway outlives every pane, and its work for one is in the database.
			fromPane := r.source == "cli" || r.source == "local"
			search.Unrecorded(r.folder, func(p sdk.Process) bool {
				// With no folder to go by, open files tell this home's Hermes from another's: it keeps
				// its database and logs open.
				otherHome := r.folder == "" && p.FilesKnown && len(p.OpenFiles) == 0
				return isHermes(p) && !otherHome && (!fromPane || !isGateway(p))
			})
		}
	}
	// A process can have files under an id before it has a row.
	if !anywhere && slices.ContainsFunc(profiles, func(p profile) bool {
		return len(p.files([]sdk.ConversationID{req.ID}, nil).steps) > 0
	}) {
		search.Unrecorded("", isHermes)
	}
	return search.Use(), nil
}

func (p profile) searchRecords(search *holder.Search, processes []sdk.Process, ids []sdk.ConversationID) {
	path := p.path("runtime", "active_sessions.json")
	active, err := record.Read[leases](path)
	if err != nil && !record.Absent(err) {
		search.Doubt(0, fmt.Sprintf("Hermes's leases in %s cannot be judged: %v", path, err))
	}
	for _, process := range processes {
		for _, lease := range active.Entries {
			if lease.PID == process.PID && (lease.Session == "" || slices.Contains(ids, lease.Session)) &&
				!(holder.Claim{Started: lease.Started.Time()}).Stale(process) {
				search.Hold(process.PID, "it has a lease in "+path)
			}
		}
		if !isHermes(process) {
			continue
		}
		if crumb, err := p.breadcrumb(process); err != nil {
			search.Hold(process.PID, fmt.Sprintf("its terminal's record cannot be judged: %v", err))
		} else if slices.Contains(ids, crumb.Session) {
			search.Hold(process.PID, "its terminal's record names the conversation")
		}
	}
}
