package claude

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// A conversation that moves to the background goes on under a new id, in a copy of its transcript, and the
// old transcript ends by naming that id. They are one conversation. A branch or a fork is another.

// link is what a line of a transcript says of other conversations and files.
type link struct {
	UUID                 string
	SessionID            sdk.ConversationID
	ContinuedInSessionID sdk.ConversationID
	ForkedFrom           struct{ SessionID sdk.ConversationID }
	// RequestSessionID is set on a copied answer, to the conversation in which the model gave it.
	RequestSessionID sdk.ConversationID
	// Slug names the conversation's plan.
	Slug string
}

const (
	messageMark   = `"uuid"`
	continuedMark = `"continuedInSessionId"`
	slugMark      = `"slug"`
	rootMark      = `"parentUuid":null`
)

// linkOf reads a line if it has one of the marks.
func linkOf(line []byte, marks ...string) (l link) {
	if slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(line, []byte(mark)) }) {
		_ = json.Unmarshal(line, &l) // A line that cannot be read links to nothing.
	}
	return l
}

// firstMessage returns the zero link if there is none in reach.
func firstMessage(path string) (l link) {
	_ = record.Forward(path, func(line []byte) bool {
		l = linkOf(line, messageMark)
		return l.UUID == ""
	})
	return l
}

// lastWord returns a transcript's last message, or else the later line that names its continuation.
func lastWord(path string) (l link) {
	_ = record.Backward(path, tailLimit, func(line []byte) bool {
		l = linkOf(line, messageMark, continuedMark)
		return l.UUID == "" && l.ContinuedInSessionID == ""
	})
	return l
}

// continuations returns each id in which a transcript went on. It has several if it was reopened in between.
func continuations(path string) []sdk.ConversationID {
	var ids []sdk.ConversationID
	err := record.Forward(path, func(line []byte) bool {
		ids = with(ids, linkOf(line, continuedMark).ContinuedInSessionID)
		return true
	})
	if errors.Is(err, record.ErrTooLong) {
		ids = with(ids, lastWord(path).ContinuedInSessionID)
	}
	return ids
}

func with(ids []sdk.ConversationID, id sdk.ConversationID) []sdk.ConversationID {
	if !uuids.Valid(id) || among(ids, id) {
		return ids
	}
	return append(ids, id)
}

func among(ids []sdk.ConversationID, id sdk.ConversationID) bool {
	return slices.ContainsFunc(ids, func(other sdk.ConversationID) bool { return uuids.Same(other, id) })
}

// mentions reports whether a file holds some text. One that cannot be read does not.
func mentions(path, text string) (found bool) {
	_ = record.Forward(path, func(line []byte) bool {
		found = bytes.Contains(line, []byte(text))
		return !found
	})
	return found
}

// member is one id of a conversation, with its paths in the projects.
type member struct {
	id    sdk.ConversationID
	paths []string
}

// family is a conversation under each of its ids. Each member comes after the one that leads to it.
type family []member

func (f family) ids() []sdk.ConversationID {
	var ids []sdk.ConversationID
	for _, m := range f {
		ids = append(ids, m.id)
	}
	return ids
}

func (f family) transcripts() []string {
	var paths []string
	for _, m := range f {
		paths = append(paths, m.paths...)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return transcriptID(path) == "" })
}

// transcriptID is empty for any other file.
func transcriptID(path string) sdk.ConversationID {
	id, ok := uuids.FromName(filepath.Base(path), transcriptSuffix)
	if !ok {
		return ""
	}
	return id
}

// onward returns an id and those in which its conversation went on.
func (c config) onward(id sdk.ConversationID) (family, error) {
	var f family
	for ids := []sdk.ConversationID{id}; len(f) < len(ids); {
		paths, err := belowKeys(c.path(projects), ids[len(f)])
		if err != nil {
			return f, err
		}
		f = append(f, member{ids[len(f)], paths})
		for _, path := range f[len(f)-1:].transcripts() {
			for _, next := range continuations(path) {
				ids = with(ids, next)
			}
		}
	}
	return f, nil
}

// neighbour is a transcript of the same folder, or one that begins alike.
type neighbour struct {
	id          sdk.ConversationID
	path        string
	first, last link
}

// neighbours returns the transcripts that lie beside a family's, or that did before a move into
// a worktree, and those of any folder that may be its forks.
func (c config) neighbours(f family, openings []string) ([]neighbour, error) {
	var keys []string
	for _, path := range f.transcripts() {
		keys = append(keys, mainKey(filepath.Base(filepath.Dir(path))))
	}
	if len(keys) == 0 {
		return nil, nil
	}
	paths, err := c.transcriptsBelow(func(string) bool { return true })
	ids := f.ids()
	var all []neighbour
	for _, path := range paths {
		first := firstMessage(path)
		beside := slices.Contains(keys, mainKey(filepath.Base(filepath.Dir(path))))
		if beside || slices.Contains(openings, first.UUID) || among(ids, first.ForkedFrom.SessionID) {
			all = append(all, neighbour{transcriptID(path), path, first, lastWord(path)})
		}
	}
	return all, err
}

// openings returns the ids of the messages with which a fork may begin: a transcript's first,
// and each later one that has no parent, such as a compaction. It reads each transcript whole.
func (f family) openings() []string {
	var openings []string
	for _, path := range f.transcripts() {
		openings = append(openings, firstMessage(path).UUID)
		_ = record.Forward(path, func(line []byte) bool { // What is out of reach opens nothing.
			if id := linkOf(line, rootMark).UUID; id != "" {
				openings = append(openings, id)
			}
			return true
		})
	}
	return slices.DeleteFunc(openings, func(id string) bool { return id == "" })
}

// withPast adds the ids from which a conversation came. One that was reopened since is a conversation of its own.
func (c config) withPast(f family, beside []neighbour) (family, error) {
	for i := 0; i < len(f); i++ {
		for _, n := range beside {
			if !uuids.Same(n.last.ContinuedInSessionID, f[i].id) || among(f.ids(), n.id) {
				continue
			}
			paths, err := belowKeys(c.path(projects), n.id)
			if err != nil {
				return nil, err
			}
			f = append(f, member{n.id, paths})
		}
	}
	return f, nil
}

// copies returns the strangers that hold a family's messages. A fork keeps the ids of the messages,
// which does not tell it from its original, but it alone names the other.
func (f family) copies(strangers []neighbour, openings []string) []sdk.Copy {
	ids := f.ids()
	var copies []sdk.Copy
	for _, n := range strangers {
		named := func(id sdk.ConversationID) bool { return mentions(n.path, `":"`+string(id)+`"`) }
		alike := slices.Contains(openings, n.first.UUID)
		if among(ids, n.first.ForkedFrom.SessionID) || alike && slices.ContainsFunc(ids, named) {
			copies = append(copies, sdk.Copy{ID: n.id, Path: n.path})
		}
	}
	return copies
}
