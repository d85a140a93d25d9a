package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

func (r *run) sessions(ctx context.Context, old *nofollow.Dir, home string) {
	file, rows, err := readSessions(ctx, old)
	if len(rows) > maxSessions {
		err = fmt.Errorf("it has over %d sessions", maxSessions)
	}
	if !r.note(file, "", err) {
		return
	}
	for i, row := range rows {
		if ctx.Err() != nil {
			return
		}
		s, err := r.session(ctx, row, home)
		if r.note(file, cmp.Or(row.name, fmt.Sprintf("row %d", i+1)), err) {
			r.report.Sessions = append(r.report.Sessions, s)
		}
	}
}

// session takes a name, roles, a folder and a conversation from a row, and nothing that could be run.
func (r *run) session(ctx context.Context, row oldSession, home string) (s session.Session, err error) {
	if row.fault != nil {
		return s, row.fault
	}
	now := time.Now().UTC()
	s = session.Session{Workspace: r.workspace, Status: session.Stopped, Reason: "imported", Created: now, Changed: now}
	s.Name, err = session.ParseName(strings.TrimSpace(row.name))
	if err != nil {
		return s, err
	}
	req := launch.Request{Permissions: sdk.PermissionsAsk}
	var id sdk.ConversationID
	req.Agent, id, err = row.conversation()
	if err != nil {
		return s, err
	}
	if err := r.vacant(ctx, r.Registry.View, s.Name, id); err != nil {
		return s, err
	}
	req.Roles, err = row.roles()
	if err != nil {
		return s, err
	}
	req.Place, err = r.locate(cmp.Or(row.folder, home))
	if err != nil {
		return s, err
	}
	s.Spec, err = r.Specify(ctx, req)
	if err != nil {
		return s, fmt.Errorf("no adapter for its agent %s can be used: %w", req.Agent, err)
	}
	id, err = r.verify(ctx, s.Spec, id)
	if err != nil {
		return s, err
	}
	// A file in the workspace is no proof of where a conversation began, so no purge of the session may take it.
	s.Conversations = []session.Conversation{{ID: id, Stored: true, Seen: now}}
	if r.dryRun {
		return s, nil
	}
	err = r.Registry.Update(ctx, func(tx *registry.Tx) error {
		fenced := tx.Unfenced(ctx, registry.SessionFence(s.Workspace, s.Name))
		if err := cmp.Or(fenced, r.vacant(ctx, tx.View, s.Name, id)); err != nil {
			return err
		}
		return tx.AddSession(ctx, &s)
	})
	return s, err
}

// vacant refuses a name or a conversation that has a session, counting those that a dry run only planned.
func (r *run) vacant(ctx context.Context, v registry.View, name session.Name, id sdk.ConversationID) error {
	holders, err := v.SessionsThatHeld(ctx, id)
	if err != nil {
		return err
	}
	taken, err := v.SessionNames(ctx, r.workspace)
	if err != nil {
		return err
	}
	for _, s := range r.report.Sessions {
		taken = append(taken, s.Name)
		if strings.EqualFold(string(s.Conversation().ID), string(id)) {
			holders = append(holders, s)
		}
	}
	same := func(s session.Session) bool { return s.Name == name && s.Workspace == r.workspace }
	switch {
	case slices.ContainsFunc(holders, same):
		return errAlready
	case slices.Contains(taken, name):
		return errors.New("its name is taken by a session with another conversation")
	case len(holders) > 0:
		other := holders[0]
		return fmt.Errorf("conversation %s already belongs to session %s of %s", id, other.Name, other.Workspace)
	}
	return nil
}

func (r *run) locate(folder string) (git.Place, error) {
	if !filepath.IsAbs(folder) {
		return git.Place{}, fmt.Errorf("its folder %s is not an absolute path", folder)
	}
	place, err := git.Locate(folder)
	if err != nil {
		return place, fmt.Errorf("its folder cannot be used: %w", err)
	}
	if below, _ := filepath.Rel(r.workspace, place.Folder); place.Workspace != r.workspace && !filepath.IsLocal(below) {
		return place, fmt.Errorf("its folder %s is outside this workspace", place.Folder)
	}
	return place, nil
}

// verify returns the id as its agent spells it.
func (r *run) verify(ctx context.Context, spec session.Spec, id sdk.ConversationID) (sdk.ConversationID, error) {
	agent, err := r.Plugins.Open(ctx, pane.Target(spec))
	if err != nil {
		return "", err
	}
	found, err := agent.Verify(ctx, sdk.VerifyRequest{ID: id, Folder: spec.Folder})
	switch {
	case err != nil:
		return "", err
	case !found.WellFormed:
		return "", fmt.Errorf("%q is not a conversation id of %s", id, spec.Agent)
	case !found.Exists:
		return "", fmt.Errorf("conversation %s is no longer stored by %s", id, spec.Agent)
	case found.Belongs == sdk.No:
		return "", fmt.Errorf("conversation %s belongs to another folder: %s", id, found.Folder)
	case found.Belongs != sdk.Yes:
		return "", fmt.Errorf("%s has no record of the folder of conversation %s: "+
			"reopen it yourself, and use `mam adopt`", spec.Agent, id)
	}
	return found.ID, nil
}

// conversation finds the one key that names an agent and holds its conversation.
func (s oldSession) conversation() (agent string, id sdk.ConversationID, err error) {
	own := regexp.MustCompile(`^([a-z0-9][a-z0-9_-]*)_(?:session|conversation)_id_own$`)
	for key, value := range s.fields {
		match, held := own.FindStringSubmatch(strings.ToLower(key)), sdk.ConversationID(strings.TrimSpace(word(value)))
		if match == nil || held == "" {
			continue
		}
		if id != "" && (agent != match[1] || id != held) {
			return "", "", errors.New("it names more than one conversation")
		}
		agent, id = match[1], held
	}
	if id == "" {
		return "", "", errors.New("it records no conversation id, so there is nothing to resume")
	}
	return agent, id, nil
}

// roles reads a list, or words joined in any way.
func (s oldSession) roles() ([]session.Role, error) {
	return session.ParseRoles(strings.FieldsFunc(word(s.fields["role"]), func(r rune) bool {
		return r != '_' && !unicode.In(r, unicode.L, unicode.M, unicode.N)
	}))
}
