package basic

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// shelf is an agent's home for the length of one call.
type shelf struct {
	*Records
	root string
	// listed holds the folders that have been read, and unread the paths that could not be.
	listed map[string][]string
	unread map[string]error
}

func (r *Records) open(home sdk.Home) *shelf {
	return &shelf{Records: r, root: home.Roots[Home], listed: map[string][]string{}, unread: map[string]error{}}
}

// doubt is why something that was not found may yet be there.
func (s *shelf) doubt() error {
	var all []error
	for _, path := range slices.Sorted(maps.Keys(s.unread)) {
		all = append(all, s.unread[path])
	}
	return errors.Join(all...)
}

func (s *shelf) names(folder string) []string {
	names, listed := s.listed[folder]
	if !listed && s.root != "" {
		var err error
		names, err = record.Names(filepath.Join(s.root, folder))
		if err != nil {
			s.unread[folder] = err
		}
		slices.Sort(names)
		s.listed[folder] = names
	}
	return names
}

// entry is a path below the root, with the id in it if it has one.
type entry struct {
	path string
	id   sdk.ConversationID
}

// glob returns what matches some paths, for one conversation or with no id for all.
func (s *shelf) glob(paths []string, id sdk.ConversationID) (found []entry) {
	short := ".*"
	if id != "" {
		short = "(?i:" + regexp.QuoteMeta(string(id[:min(8, len(id))])) + ")"
	}
	expand := strings.NewReplacer(`\*`, ".*?", `\{id\}`, "("+cmp.Or(s.ID, uuidForm)+")", `\{id8\}`, short)
	for _, path := range paths {
		reached := []entry{{}}
		for element := range strings.SplitSeq(path, "/") {
			reached = s.descend(reached, regexp.MustCompile(`\A`+expand.Replace(regexp.QuoteMeta(element))+`\z`), id)
		}
		found = append(found, reached...)
	}
	return found
}

func (s *shelf) descend(folders []entry, element *regexp.Regexp, id sdk.ConversationID) (below []entry) {
	for _, folder := range folders {
		for _, name := range s.names(folder.path) {
			m := element.FindStringSubmatch(name)
			if m == nil {
				continue
			}
			next := entry{filepath.Join(folder.path, name), folder.id}
			if len(m) > 1 {
				next.id = sdk.ConversationID(m[1])
			}
			if id == "" || next.id == "" || s.same(id, next.id) {
				below = append(below, next)
			}
		}
	}
	return below
}

// transcript is one that has been read as far as its first prompt.
type transcript struct {
	entry
	Head
	// first is empty in a conversation that has had no message.
	first Line
}

// transcripts returns one conversation's, or with no id all.
func (s *shelf) transcripts(id sdk.ConversationID) (found []transcript) {
	for _, e := range s.glob(s.Transcripts, id) {
		if t := s.begin(e); t.id != "" && (id == "" || s.same(id, t.id)) {
			found = append(found, t)
		}
	}
	return found
}

func (s *shelf) begin(e entry) transcript {
	t, path := transcript{entry: e}, filepath.Join(s.root, e.path)
	err := record.Forward(path, func(text []byte) bool {
		line := s.Read(text)
		t.id, t.Folder = cmp.Or(t.id, line.ID), cmp.Or(t.Folder, line.Folder)
		if line.Prompt != "" {
			t.first = line
		}
		return line.Prompt == ""
	})
	if err == nil && s.Beside != nil {
		err = s.Beside(path, &t.Head)
	}
	if err != nil && !record.Absent(err) {
		s.unread[e.path] = err
	}
	return t
}

// stored returns the transcript by which a conversation could be resumed.
func (s *shelf) stored(id sdk.ConversationID) (transcript, bool) {
	all := s.transcripts(id)
	i := slices.IndexFunc(all, func(t transcript) bool { return t.first.Prompt != "" })
	if i < 0 {
		return transcript{}, false
	}
	return all[i], true
}

// received reports whether one of a transcript's later prompts begins with a pointer.
func (s *shelf) received(e entry, pointer string) (found bool) {
	const longestTurn = 64 << 20
	// What cannot be read proves nothing.
	_ = record.Backward(filepath.Join(s.root, e.path), longestTurn, func(line []byte) bool {
		found = bytes.Contains(line, []byte(pointer)) && strings.HasPrefix(s.Read(line).Prompt, pointer)
		return !found
	})
	return found
}

// twin reports whether two transcripts begin with the very same message, as a fork and its original do.
func (t transcript) twin(other transcript) bool {
	return t.first.Stamp != "" && t.first.Stamp == other.first.Stamp && t.first.Prompt == other.first.Prompt
}
