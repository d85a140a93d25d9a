package hermes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/sqlite"
)

// Purge implements [sdk.Adapter]. Rows go by Hermes's own command, since triggers
// and tombstones depend on them, and last, since they prove which files belong.
func (Adapter) Purge(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.PurgePlan, error) {
	if !wellFormed(req.ID) {
		return sdk.PurgePlan{}, malformed(req.ID)
	}
	profiles, err := profilesOf(home)
	if err != nil {
		return sdk.PurgePlan{}, err
	}
	var plan sdk.PurgePlan
	var owners []string
	for _, p := range profiles {
		var e erasure
		if err := p.read(ctx, func(s store) (err error) { e, err = s.erasure(req.ID); return err }); err != nil {
			link := p.linkOnWayTo(database)
			if link == "" {
				return sdk.PurgePlan{}, err
			}
			plan.Residue = append(plan.Residue, sdk.Residue{
				Path: p.path(database), Reason: "it cannot be searched through the link " + link,
			})
			continue
		}
		files := p.files(append(e.others, req.ID), e.delegations)
		if files.failed != nil {
			return sdk.PurgePlan{}, files.failed
		}
		plan.Steps, plan.Residue = append(plan.Steps, files.steps...), append(plan.Residue, files.residue...)
		plan.Subagents, plan.Shared = append(plan.Subagents, e.others...), append(plan.Shared, p.shared()...)
		for _, id := range e.copies {
			plan.Copies = append(plan.Copies, sdk.Copy{ID: id, Path: p.path(database)})
		}
		if len(e.commands) == 0 {
			continue
		}
		owners = append(owners, p.name)
		// The command removes files in sessions too, and would follow a link there.
		if link := cmp.Or(p.linkOnWayTo("sessions"), p.linkOnWayTo(database)); link != "" {
			plan.Residue = append(plan.Residue, sdk.Residue{Path: p.path(database), Reason: fmt.Sprintf(
				"Hermes would delete through the link %s; to allow that, run: hermes %s", link,
				strings.Join(p.deleteCommand(req.ID), " "))})
			continue
		}
		plan.Steps = append(plan.Steps, e.commands...)
	}
	if len(owners) > 1 {
		return sdk.PurgePlan{}, fmt.Errorf("the profiles %s each have a conversation %s: "+
			"delete the one that you mean with `hermes --profile NAME sessions delete %[2]s`",
			strings.Join(owners, ", "), req.ID)
	}
	return plan, nil
}

func (p profile) deleteCommand(id sdk.ConversationID) []string {
	return append(p.flags(), "sessions", "delete", string(id), "--yes")
}

// erasure is what one database says about a conversation's removal.
type erasure struct {
	others, copies []sdk.ConversationID
	delegations    []string
	commands       []sdk.Step
}

func (s store) erasure(id sdk.ConversationID) (erasure, error) {
	// With no exact row, the command would take the id for a prefix of another.
	if r, err := s.row(id); r.id == "" {
		return erasure{}, err
	}
	f, err := s.family(id)
	if err != nil {
		return erasure{}, err
	}
	// The answer is InUse's affair. Asking checks that the gateway's tables are as documented.
	if _, err := s.busy(id); err != nil {
		return erasure{}, err
	}
	e := erasure{others: f.members[1:], copies: f.copies}
	// A delete cuts the links to the row's continuations, so those go first.
	for _, member := range slices.Backward(f.chain) {
		if !wellFormed(member) {
			return erasure{}, unrecognised(fmt.Errorf("it continues in %q", member))
		}
		e.commands = append(e.commands, sdk.Step{
			Root: homeRoot, Path: filepath.Join(s.folder, database), Command: s.deleteCommand(member),
			What: "messages of " + string(member),
		})
	}
	err = s.tx.QueryRow("SELECT coalesce(sum(length(CAST(content AS BLOB))), "+
		"0) FROM messages WHERE session_id IN (SELECT value FROM json_each(?))",
		list(f.members)).Scan(&e.commands[len(e.commands)-1].Bytes)
	columns, columnsErr := sqlite.Columns(s.tx, "async_delegations")
	err = errors.Join(err, columnsErr)
	if err == nil && slices.Contains(columns, "delegation_id") {
		e.delegations, err = sqlite.Column[string](s.tx,
			"SELECT delegation_id FROM async_delegations WHERE parent_session_id IN (SELECT value FROM json_each(?))",
			list(f.members))
	}
	return e, err
}
