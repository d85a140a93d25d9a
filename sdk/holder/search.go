package holder

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/record"
)

// Search gathers the holders of one conversation.
type Search struct {
	req    sdk.ConversationRequest
	use    sdk.Use
	sameID func(a, b string) bool
}

// NewSearch starts with the holders that need no record: the processes that mam
// has proven to hold the conversation, and those that have its id on their
// command line, callers excepted. With foldCase, as for a UUID, every letter
// case of the id names the same conversation.
func NewSearch(req sdk.ConversationRequest, foldCase bool) *Search {
	fold := func(s string) string { return s }
	if foldCase {
		fold = strings.ToLower
	}
	s := &Search{req: req, use: sdk.Use{InUse: sdk.No}, sameID: func(a, b string) bool { return fold(a) == fold(b) }}
	id := fold(string(req.ID))
	for _, p := range req.Processes {
		switch {
		case s.Names(req.Held[p.PID]):
			s.Hold(p.PID, "it runs in a mam session")
		case !p.Caller && slices.ContainsFunc(p.Argv, func(arg string) bool { return strings.Contains(fold(arg), id) }):
			s.Hold(p.PID, fmt.Sprintf("the id is on the command line of %.40s", filepath.Base(p.Argv[0])))
		}
	}
	return s
}

// Names reports whether id is the conversation that is searched for.
func (s *Search) Names(id sdk.ConversationID) bool { return s.sameID(string(id), string(s.req.ID)) }

// Hold adds a holder, unless that process is one already.
func (s *Search) Hold(pid int, reason string) {
	s.use.InUse = sdk.Yes
	s.add(pid, reason)
}

// Doubt adds something that cannot be ruled out. The pid is zero if there is none to name.
func (s *Search) Doubt(pid int, reason string) {
	if s.use.InUse == sdk.No {
		s.use.InUse = sdk.Unknown
	}
	s.add(pid, reason)
}

func (s *Search) add(pid int, reason string) {
	if pid == 0 || !slices.ContainsFunc(s.use.Holders, func(h sdk.Holder) bool { return h.PID == pid }) {
		s.use.Holders = append(s.use.Holders, sdk.Holder{PID: pid, Reason: reason})
	}
}

// Use returns the answer so far.
func (s *Search) Use() sdk.Use { return s.use }

// Records judges the records named <pid>.json in a folder. While its pid lives,
// a record that cannot be judged counts as a holder.
func Records[R Record](s *Search, folder string) {
	names, err := record.Names(folder)
	if err != nil {
		s.Doubt(0, fmt.Sprintf("the agent's records cannot be listed: %v", err))
		return
	}
	for _, p := range s.req.Processes {
		if !slices.Contains(names, RecordName(p.PID)) {
			continue
		}
		path := filepath.Join(folder, RecordName(p.PID))
		rec, err := record.Read[R](path)
		switch claim := rec.Claim(); {
		case record.Absent(err):
		case err != nil:
			s.Hold(p.PID, fmt.Sprintf("its record cannot be judged: %v", err))
		case claim.Stale(p):
		case claim.Conversation == "":
			s.Hold(p.PID, fmt.Sprintf("its record %s names no conversation", path))
		case s.Names(claim.Conversation):
			s.Hold(p.PID, fmt.Sprintf("its record %s names the conversation", path))
		}
	}
}
