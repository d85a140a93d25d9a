package hermes

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/sqlite"
)

// recent is how many of the latest messages are searched for a pointer, besides
// those of the conversations that the panes are known to have held.
const recent = 20000

// Discover implements [sdk.Adapter]. A profile that cannot be read fails the call
// only if nothing is proven in the others.
func (Adapter) Discover(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	profiles, err := profilesOf(home)
	if err != nil {
		return nil, err
	}
	answers := slices.Repeat([]sdk.Discovery{{Origin: sdk.OriginUnknown}}, len(panes))
	disputed, proven := make([]bool, len(panes)), false
	var failed error
	for _, p := range profiles {
		found, err := p.discover(ctx, panes)
		if err != nil {
			failed = err
			continue
		}
		for i, d := range found {
			switch {
			case d.ID == "" || disputed[i]:
			case answers[i].ID == "":
				answers[i], proven = d, true
			case answers[i].ID != d.ID:
				answers[i], disputed[i] = sdk.Discovery{Origin: sdk.OriginUnknown}, true
			}
		}
	}
	if failed != nil && !proven {
		return nil, failed
	}
	return answers, nil
}

func (p profile) discover(ctx context.Context, panes []sdk.Pane) ([]sdk.Discovery, error) {
	found := make([]sdk.Discovery, len(panes))
	err := p.read(ctx, func(s store) error {
		prompts, err := s.prompts(panes)
		for i := 0; i < len(panes) && err == nil; i++ {
			found[i], err = s.discover(panes[i], prompts)
		}
		return err
	})
	return found, err
}

// prompt is the beginning of a user's message.
type prompt struct {
	conversation sdk.ConversationID
	text         string
	time         seconds
}

// prompts returns those that may be the panes' pointers, oldest first: a branch
// copies messages, and the original is the one that was typed. A sub-agent's
// prompts are the model's words.
func (s store) prompts(panes []sdk.Pane) ([]prompt, error) {
	known := []sdk.ConversationID{}
	for _, pane := range panes {
		if len(pane.Pointers) > 0 {
			known = append(known, pane.Conversation)
		}
	}
	if len(known) == 0 {
		return nil, nil
	}
	return sqlite.Rows(s.tx, func(rows *sql.Rows, p *prompt) error {
		return rows.Scan(&p.conversation, &p.text, &p.time)
	}, `SELECT m.session_id, coalesce(substr(m.content, 1, 200), ''), m.timestamp
		FROM messages m CROSS JOIN sessions s ON s.id = m.session_id
		WHERE m.id IN (SELECT id FROM messages WHERE id > (SELECT max(id) FROM messages) - ? AND role = 'user'
			UNION SELECT id FROM messages WHERE session_id IN (SELECT value FROM json_each(?)) AND role = 'user')
		AND s.source IS NOT 'subagent' AND NOT instr(coalesce(s.model_config, ''), '"_delegate_from"') ORDER BY m.id`,
		recent, list(known))
}

func (s store) discover(pane sdk.Pane, prompts []prompt) (sdk.Discovery, error) {
	if i := slices.IndexFunc(pane.Processes, isHermes); i >= 0 {
		agent := pane.Processes[i]
		if crumb, err := s.breadcrumb(agent); err == nil && wellFormed(crumb.Session) &&
			secondsOf(crumb.Written.Time()) >= secondsOf(agent.Started) {
			r, err := s.row(crumb.Session)
			r.id = crumb.Session
			if err != nil {
				return sdk.Discovery{}, err
			}
			return s.describe(pane, r)
		}
	}
	id, when := lastProof(pane, prompts)
	r, err := s.follow(id, when, len(pane.Processes) > 0)
	if err != nil || !wellFormed(r.id) {
		return sdk.Discovery{}, err
	}
	if slices.Contains(pane.Earlier, r.id) {
		// A return needs a proof that is later than the move. Hermes drops a row
		// that stayed empty, and then only a reopened row shows the return.
		current, err := s.row(pane.Conversation)
		reopened := !s.gateway && len(pane.Processes) > 0 && r.ended == 0
		if err != nil || when <= current.updated || current.id == "" && !reopened {
			return sdk.Discovery{}, err
		}
	}
	return s.describe(pane, r)
}

// lastProof returns the conversation that the pane's process was last proven to hold, and when.
func lastProof(pane sdk.Pane, prompts []prompt) (sdk.ConversationID, seconds) {
	var typed prompt
	for _, pointer := range pane.Pointers {
		if i := slices.IndexFunc(prompts, func(p prompt) bool { return startsWith(p.text, pointer) }); i >= 0 {
			typed = prompts[i]
			break
		}
	}
	if len(pane.Processes) == 0 {
		return typed.conversation, typed.time
	}
	agent := pane.Processes[max(0, slices.IndexFunc(pane.Processes, isHermes))]
	resumed, started := sdk.ConversationID(flagValue(agent.Argv, "-r", "--resume")), secondsOf(agent.Started)
	if typed.conversation != "" && typed.time >= started {
		return typed.conversation, typed.time
	}
	return resumed, started
}

func startsWith(text, pointer string) bool { return pointer != "" && strings.HasPrefix(text, pointer) }

// follow goes from a conversation that was held at some time to the one that
// took its place. It returns no id where that is not certain.
func (s store) follow(id sdk.ConversationID, when seconds, live bool) (row, error) {
	const mostSteps = 100
	r, err := s.row(id)
	for range mostSteps {
		switch {
		case err != nil, r.ended == 0, r.ended < when:
			return r, err
		case r.endReason == endedByNew:
			r, err = s.afterNew(r)
		case r.endReason == endedByCompression:
			r, err = s.continuation(r)
		case r.endReason == endedByBranch:
			r, err = s.afterBranch(r)
		case live, r.endReason == "resumed_other":
			return row{}, nil
		default:
			return r, nil
		}
	}
	return row{}, err
}

// afterNew finds the row that /new made. Nothing links it to the old one, but it
// alone has no folder and begins in the instant in which that ended, unless
// another process did the same just then.
func (s store) afterNew(old row) (row, error) {
	const instant = 1
	alone, err := s.only("s.end_reason = ?1 AND s.ended_at BETWEEN ?2 - ?3 AND ?2 + ?3", endedByNew, old.ended, instant)
	if alone.id != old.id {
		return row{}, err
	}
	return s.only("s.started_at BETWEEN ?1 AND ?1 + ?2 AND s.cwd IS NULL AND s.parent_session_id IS NULL AND "+
		"s.source = ?3", old.ended, instant, old.source)
}

// afterBranch finds the row that /branch made, in the instant in which the old one ended.
func (s store) afterBranch(old row) (row, error) {
	return s.only(`s.parent_session_id = ?1 AND instr(s.model_config, '"_branched_from"')
		AND s.started_at BETWEEN ?2 - 1 AND ?2 + 1`, old.id, old.ended)
}

func (s store) continuation(old row) (row, error) {
	links, err := s.links()
	links = slices.DeleteFunc(links, func(l link) bool { return !l.continues(old.id) })
	if len(links) != 1 {
		return row{}, err
	}
	return s.row(links[0].id)
}

// describe takes a conversation to have begun in a pane only if that pane's pointer opens it, or it was branched there.
func (s store) describe(pane sdk.Pane, r row) (sdk.Discovery, error) {
	d := sdk.Discovery{ID: r.id, Stored: r.hasMessages, Origin: sdk.OriginUnknown}
	first, err := sqlite.Column[string](s.tx, "SELECT coalesce(substr(content, 1, 200), "+
		"'') FROM messages WHERE session_id = ? AND role = 'user' ORDER BY id LIMIT 1", r.id)
	switch {
	case len(first) == 0:
	case len(pane.Processes) > 0 && r.started < startOf(pane.Processes[0]):
		d.Origin = sdk.OriginElsewhere
	case r.parent == "" && slices.ContainsFunc(pane.Pointers, func(pointer string) bool {
		return startsWith(first[0], pointer)
	}):
		d.Origin = sdk.OriginHere
	case r.parent != "" && (r.parent == pane.Conversation || slices.Contains(pane.Earlier, r.parent)):
		return s.describeBranch(d, r)
	}
	return d, err
}

// describeBranch takes a row to have begun in a pane if it is the branch that ended a conversation of that pane's.
func (s store) describeBranch(d sdk.Discovery, r row) (sdk.Discovery, error) {
	parent, err := s.row(r.parent)
	if err != nil || parent.endReason != endedByBranch {
		return d, err
	}
	branch, err := s.afterBranch(parent)
	if branch.id == r.id {
		d.Origin = sdk.OriginHere
	}
	return d, err
}
