package hermes

import (
	"context"
	"database/sql"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/sqlite"
)

// lastMessages is how many of a conversation's messages a look reads, and jobsMessages how many a thorough one does.
const lastMessages, jobsMessages = 20, 2000

var (
	// refusal is the error of a call that Hermes would not make. It also says BLOCKED of a call that is only repeated.
	refusal = regexp.MustCompile(`^(?:BLOCKED|Write denied|Access denied|Refusing to write to )`)
	noRule  = regexp.MustCompile(`^BLOCKED: (?:You have|User denied)`)
)

// addActivity adds what a profile has recorded of the panes that have had a job. What cannot be read adds nothing.
func (p profile) addActivity(ctx context.Context, panes []sdk.Pane, seen []sdk.Observation) {
	if !slices.ContainsFunc(panes, func(pane sdk.Pane) bool { return len(pane.Pointers) > 0 }) {
		return
	}
	_ = p.read(ctx, func(s store) error {
		unknown := slices.DeleteFunc(slices.Clone(panes), func(pane sdk.Pane) bool { return pane.Conversation != "" })
		prompts, _ := s.prompts(unknown)
		for i, pane := range panes {
			id := pane.Conversation
			if id == "" {
				id, _ = lastProof(pane, prompts)
			}
			if denials, _ := s.denials(id, pane); len(denials) > 0 {
				seen[i].Denials = denials
			}
			// Ctrl-C would quit, since the prompt is at rest.
			if seen[i].State == sdk.StateIdle && s.delegating(pane) {
				seen[i].Halt = sdk.Stroke{Line: "/stop"}
			}
		}
		return nil
	})
}

// delegating reports whether a pane's process has sub-agents at work. Some versions have no such table.
func (s store) delegating(pane sdk.Pane) bool {
	i := slices.IndexFunc(pane.Processes, isHermes)
	if i < 0 {
		return false
	}
	running, _ := sqlite.Column[string](s.tx,
		"SELECT delegation_id FROM async_delegations WHERE state = 'running' AND owner_pid = ? AND dispatched_at >= ?",
		pane.Processes[i].PID, startOf(pane.Processes[i]))
	return len(running) > 0
}

// result is a tool's answer, with the calls of the message that it answers.
type result struct {
	call, tool     string
	content, calls []byte
	time           seconds
}

// denials reads those of a conversation, and of the sub-agents and continuations directly below it.
func (s store) denials(id sdk.ConversationID, pane sdk.Pane) ([]sdk.Denial, error) {
	messages := lastMessages
	if record.Thorough(pane) {
		messages = jobsMessages
	}
	results, err := sqlite.Rows(s.tx, func(rows *sql.Rows, r *result) error {
		return rows.Scan(&r.call, &r.tool, &r.content, &r.calls, &r.time)
	}, `SELECT coalesce(m.tool_call_id, m.id), coalesce(m.tool_name, 'a tool'), m.content,
			(SELECT tool_calls FROM messages WHERE session_id = m.session_id AND timestamp <= m.timestamp AND id < m.id
				AND role = 'assistant' ORDER BY timestamp DESC LIMIT 1), m.timestamp
		FROM messages m WHERE m.id IN (SELECT id FROM messages
			WHERE session_id IN (SELECT id FROM sessions WHERE id = ?1 OR parent_session_id = ?1)
			ORDER BY id DESC LIMIT ?2)
		AND m.role = 'tool'
		AND (instr(m.content, 'BLOCKED') OR instr(m.content, ' denied') OR instr(m.content, 'Refusing'))`,
		id, messages)
	var denials []sdk.Denial
	for _, r := range results {
		var answer struct{ Error string }
		// Advice to the model may follow the JSON.
		_ = json.NewDecoder(strings.NewReader(string(r.content))).Decode(&answer)
		if refusal.MatchString(answer.Error) && !noRule.MatchString(answer.Error) {
			reason, _, _ := strings.Cut(answer.Error, ". ")
			denials = append(denials, sdk.Denial{
				ID: r.call, At: r.time.time(), What: r.attempt(pane.Folder), Reason: reason,
			})
		}
	}
	return record.Latest(denials), err
}

func (r result) attempt(folder string) string {
	var calls []struct {
		ID       string
		Function struct{ Arguments string }
	}
	_ = json.Unmarshal(r.calls, &calls) // The tool's name will do.
	for _, call := range calls {
		if call.ID == r.call {
			return record.Attempt(r.tool, []byte(call.Function.Arguments), folder)
		}
	}
	return r.tool
}
