package claude

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// Discover implements [sdk.Adapter]. It goes by the process's record, since the
// command line keeps the old id after /clear.
func (Adapter) Discover(_ context.Context, home sdk.Home, panes []sdk.Pane) ([]sdk.Discovery, error) {
	c, err := configOf(home)
	if err != nil {
		return nil, err
	}
	found := make([]sdk.Discovery, len(panes))
	for i, pane := range panes {
		found[i] = c.discover(pane)
	}
	return found, nil
}

func (c config) discover(pane sdk.Pane) sdk.Discovery {
	if len(pane.Processes) == 0 {
		return c.discoverEnded(pane)
	}
	rec, argv, ok := c.agentOf(pane)
	if !ok {
		return sdk.Discovery{Origin: sdk.OriginUnknown}
	}
	var start opening
	path, err := c.findTranscript(cmp.Or(pane.Folder, rec.Cwd), rec.SessionID)
	if path != "" {
		start, err = readOpening(path)
	}
	// A transcript that cannot be read must not pass for an unused id.
	stored := start.folder != "" || path != "" && err != nil && !record.Absent(err)
	found := sdk.Discovery{ID: rec.SessionID, Stored: stored, Origin: origin(rec, argv, start)}
	// The proof for a branch lies behind all that it copied, so it is looked for only once.
	if stored && found.ID != pane.Conversation && rec.openedAt(branchedAt(path)) {
		found.Origin = sdk.OriginHere
	}
	if found.Origin == sdk.OriginUnknown && openedBy(path, start, pane.Pointers) {
		found.Origin = sdk.OriginHere
	}
	return found
}

func origin(rec process, argv []string, start opening) sdk.Origin {
	switch {
	case hasFlag(argv, "--resume", rec.SessionID), hasFlag(argv, "-r", rec.SessionID):
		return sdk.OriginElsewhere
	case !start.time.IsZero() && start.time.Before(rec.StartedAt.Time()):
		return sdk.OriginElsewhere
	// Claude Code refuses this flag for an id that has a transcript.
	case hasFlag(argv, "--session-id", rec.SessionID):
		return sdk.OriginHere
	case rec.openedAt(start.cleared):
		return sdk.OriginHere
	}
	return sdk.OriginUnknown
}

// openedAt reports whether a process took up its conversation in some instant. /resume
// changes the id too, but not in the instant in which /clear or /branch began that conversation.
func (p process) openedAt(t time.Time) bool {
	return !t.IsZero() && p.SessionSince.Time().Sub(t).Abs() < time.Second
}

// branchedAt returns the time of the first line that a branch did not copy, or zero for any other transcript.
func branchedAt(path string) (at time.Time) {
	if firstMessage(path).ForkedFrom.SessionID == "" {
		return at
	}
	_ = record.Forward(path, func(line []byte) bool { // What cannot be read proves nothing.
		if l := linkOf(line, messageMark); l.UUID != "" && l.ForkedFrom.SessionID == "" {
			e, _ := decode(line, messageMark)
			at = e.Timestamp
		}
		return at.IsZero()
	})
	return at
}

// openedBy reports whether one of the pointers was a conversation's own first prompt.
func openedBy(path string, start opening, pointers []string) bool {
	opens := func(pointer string) bool { return pointer != "" && strings.HasPrefix(start.prompt, pointer) }
	return slices.ContainsFunc(pointers, opens) && !isCopy(path)
}

// isCopy reports whether a transcript begins with messages that another conversation had.
func isCopy(path string) bool {
	first := firstMessage(path)
	copied := first.ForkedFrom.SessionID != ""
	_ = record.Forward(path, func(line []byte) bool { // What cannot be read has no first prompt either.
		answer := linkOf(line, `"role":"assistant"`)
		asker := answer.RequestSessionID
		copied = copied || asker != "" && !uuids.Same(asker, first.SessionID)
		return answer.UUID == "" && !copied
	})
	return copied
}

// latestID follows a conversation to the id under which it last went on.
func (c config) latestID(folder string, id sdk.ConversationID) sdk.ConversationID {
	ids := []sdk.ConversationID{id}
	for i := 0; i < len(ids); i++ {
		path, _ := c.findTranscript(folder, ids[i]) // One that cannot be found leads nowhere.
		next := lastWord(path).ContinuedInSessionID
		if !uuids.Valid(next) {
			break
		}
		path, _ = c.findTranscript(folder, next)
		if firstMessage(path).UUID != "" {
			ids = with(ids, next)
		}
	}
	return ids[len(ids)-1]
}

// discoverEnded finds where a pane went after it was last seen. A killed agent's pointer is the only proof of a /clear.
func (c config) discoverEnded(pane sdk.Pane) sdk.Discovery {
	found := sdk.Discovery{Origin: sdk.OriginUnknown}
	known := slices.Clone(pane.Earlier)
	if uuids.Valid(pane.Conversation) {
		latest := c.latestID(pane.Folder, pane.Conversation)
		known = append(known, pane.Conversation, latest)
		if latest != pane.Conversation {
			found.ID, found.Stored = latest, true
		}
	}
	if len(pane.Pointers) == 0 || pane.Pointers[0] == "" {
		return found
	}
	for _, id := range slices.Backward(known) {
		if path, _ := c.findTranscript(pane.Folder, id); received(path, pane.Pointers[0]) {
			return found
		}
	}
	receivers := slices.DeleteFunc(c.recent(pane.Folder), func(path string) bool {
		return !received(path, pane.Pointers[0])
	})
	if len(receivers) != 1 {
		return found
	}
	found.ID, found.Stored = transcriptID(receivers[0]), true
	if start, _ := readOpening(receivers[0]); openedBy(receivers[0], start, pane.Pointers) {
		found.Origin = sdk.OriginHere
	}
	return found
}

// received reports whether the user sent a pointer in a conversation itself, and not in one that it is a branch of.
func received(path, pointer string) (found bool) {
	_ = record.Forward(path, func(line []byte) bool { // What cannot be read proves nothing.
		e, ok := decode(line, pointer)
		found = ok && e.Type == "user" && strings.HasPrefix(e.words(), pointer) &&
			linkOf(line, messageMark).ForkedFrom.SessionID == ""
		return !found
	})
	return found
}

// recent returns the transcripts of a folder that were written to last. Age only bounds a search.
func (c config) recent(folder string) []string {
	const most = 16
	paths, _ := c.transcriptsBelow(mayBeKeyOf(folder)) // What cannot be listed proves nothing.
	written := map[string]time.Time{}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			written[path] = info.ModTime()
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return written[b].Compare(written[a]) })
	return paths[:min(most, len(paths))]
}

func hasFlag(argv []string, flag string, id sdk.ConversationID) bool {
	i := slices.Index(argv, string(id))
	return i > 0 && argv[i-1] == flag || slices.Contains(argv, flag+"="+string(id))
}
