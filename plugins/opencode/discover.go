package opencode

import (
	"context"
	"database/sql"
	"regexp"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/sqlite"
)

// Discover implements [sdk.Adapter]. Nothing ties a process to a conversation, so
// the proof is where mam's latest pointer arrived, or before that the id that the
// process was started on. After /new, the next pointer shows the new conversation.
func (Adapter) Discover(ctx context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	found := slices.Repeat([]sdk.Discovery{{Origin: sdk.OriginUnknown}}, len(panes))
	err := read(ctx, home, func(tx *sql.Tx) (err error) {
		for i := 0; i < len(panes) && err == nil; i++ {
			found[i], err = discover(tx, panes[i])
		}
		return err
	})
	return found, err
}

func discover(tx *sql.Tx, pane sdk.Pane) (sdk.Discovery, error) {
	nothing := sdk.Discovery{Origin: sdk.OriginUnknown}
	arrived, err := latestPointer(tx, pane)
	if err != nil {
		return nothing, err
	}
	found := sdk.Discovery{ID: arrived.conversation, Origin: sdk.OriginUnknown}
	resumed := resumedID(pane)
	switch {
	case found.ID == "" && resumed == "":
		return nothing, nil
	case found.ID == "", found.ID == resumed:
		found.ID, found.Origin = resumed, sdk.OriginElsewhere
	default:
		found.Origin, err = origin(tx, pane, found.ID)
		if err != nil {
			return nothing, err
		}
	}
	if slices.Contains(pane.Earlier, found.ID) {
		// The pane has left that conversation, and only a later pointer can show that it is back.
		left, err := lastPrompt(tx, pane.Conversation)
		if err != nil || left.at == 0 || arrived.at <= left.at {
			return nothing, err
		}
	}
	_, found.Stored, err = folderOf(tx, found.ID)
	return found, err
}

// prompt is the start of a user's message.
type prompt struct {
	conversation sdk.ConversationID
	// at is in milliseconds since the epoch, as are all of OpenCode's times.
	at   int64
	text string
}

var pointerShape = regexp.MustCompile(`^Job [0-9a-f]{8} from mam`)

func (p prompt) startsWithAny(pointers []string) bool {
	return slices.ContainsFunc(pointers, func(pointer string) bool {
		return pointer != "" && strings.HasPrefix(p.text, pointer)
	})
}

// prompts selects users' messages by the rest of a query on s, the conversation,
// and m, the message. Synthetic parts are OpenCode's own additions, such as a file's content.
func prompts(tx *sql.Tx, rest string, args ...any) ([]prompt, error) {
	return sqlite.Rows(tx, func(rows *sql.Rows, p *prompt) error { return rows.Scan(&p.conversation, &p.at, &p.text) },
		`SELECT s.id, m.time_created, coalesce((SELECT substr(data ->> 'text', 1, 200) FROM part
			WHERE message_id = m.id AND data ->> 'type' = 'text' AND data ->> 'synthetic' IS NOT 1
			ORDER BY id LIMIT 1), '')
		FROM session s CROSS JOIN message m ON m.session_id = s.id WHERE m.data ->> 'role' = 'user' AND `+rest, args...)
}

func lastPrompt(tx *sql.Tx, id sdk.ConversationID) (prompt, error) {
	last, err := prompts(tx, "s.id = ? ORDER BY m.time_created DESC LIMIT 1", id)
	if len(last) == 0 {
		return prompt{}, err
	}
	return last[0], err
}

// latestPointer finds the last of the pane's pointers that this process received. It
// passes over sub-agents, whose user is a model, and the older messages that a fork copies.
func latestPointer(tx *sql.Tx, pane sdk.Pane) (prompt, error) {
	if len(pane.Pointers) == 0 {
		return prompt{}, nil
	}
	spellings, err := spellingsOf(tx, pane.Folder)
	if err != nil {
		return prompt{}, err
	}
	all, err := prompts(tx, `(s.directory IN (SELECT value FROM json_each(?1)) OR s.id = ?2) AND s.parent_id IS NULL
		AND m.time_created >= max(?3, s.time_created) ORDER BY m.time_created DESC`,
		spellings, pane.Conversation, paneStart(pane))
	for _, pointer := range pane.Pointers {
		if i := slices.IndexFunc(all, func(p prompt) bool { return p.startsWithAny([]string{pointer}) }); i >= 0 {
			return all[i], err
		}
	}
	return prompt{}, err
}

// origin relies on OpenCode making a conversation at its first message.
// A fork's first is the first that it did not copy.
func origin(tx *sql.Tx, pane sdk.Pane, id sdk.ConversationID) (sdk.Origin, error) {
	first, err := prompts(tx, "s.id = ? AND m.time_created >= s.time_created ORDER BY m.time_created LIMIT 1", id)
	if len(first) == 0 {
		return sdk.OriginUnknown, err
	}
	created, _, err := one[int64](tx, "SELECT time_created FROM session WHERE id = ?", id)
	switch {
	case created < paneStart(pane):
		return sdk.OriginElsewhere, err
	case first[0].startsWithAny(pane.Pointers):
		return sdk.OriginHere, err
	}
	return sdk.OriginUnknown, err
}

// resumedID reads the topmost OpenCode's command line. One below it is a model's command.
func resumedID(pane sdk.Pane) sdk.ConversationID {
	top := slices.IndexFunc(pane.Processes, func(p sdk.Process) bool { return holder.Runs(p, executable) })
	if top < 0 || slices.Contains(pane.Processes[top].Argv, "--fork") {
		return ""
	}
	var previous string
	for _, arg := range pane.Processes[top].Argv {
		flag, id, joined := strings.Cut(arg, "=")
		if !joined {
			flag, id = previous, arg
		}
		if (flag == "-s" || flag == "--session") && idShape.MatchString(id) {
			return sdk.ConversationID(id)
		}
		previous = arg
	}
	return ""
}

// startOf is the earliest that a process can have started.
func startOf(p sdk.Process) int64 { return p.Started.Add(-time.Second).UnixMilli() }

func paneStart(pane sdk.Pane) int64 {
	if len(pane.Processes) == 0 {
		return 0
	}
	return startOf(pane.Processes[0])
}
