package basic

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/uuids"
)

// Home is the root that [Records.Home] declares.
const Home sdk.RootName = "home"

// Records describes an agent that keeps each conversation in a file of lines. The agent need not take an id at launch,
// nor write the file before its first answer: a conversation is known by the line of mam's that it holds.
//
// In a path, * stands for any part of a name, and {id} for a conversation's id.
type Records struct {
	// Home holds the templates of the agent's folder: see [sdk.Root]. The paths here lie below it.
	Home []string
	// Transcripts are the paths of those files. Where a path has no {id}, [Line.ID] must give it.
	// {id8}, the id's first eight characters, then spares reading the others.
	Transcripts []string
	// Read says what one line of a transcript holds. See [JSON].
	Read func(line []byte) Line

	// ID is a regular expression for a whole id. By default ids are UUIDs, in any letter case.
	ID string
	// Beside adds what is kept outside a transcript, given its absolute path.
	Beside func(transcript string, head *Head) error
	// Holds returns the conversations that a process holds, by the agent's own record of it. Without one,
	// any of the agent's processes that mam has not started may hold any conversation of its folder.
	Holds func(home sdk.Home, p sdk.Process) ([]holder.Claim, error)

	// Erasable lets a purge remove a conversation's transcripts, its Parts and its sub-agents.
	Erasable bool
	// Parts are the paths of its other files and folders. Each must have {id}.
	Parts []string
	// Shared are the paths that serve other conversations too, and may keep its words.
	Shared []string
}

// Line is what mam wants of a line of a transcript. Most lines give one field, or none.
type Line struct {
	// ID is the conversation, and Folder where it began. The first of each counts.
	ID     sdk.ConversationID
	Folder string
	// Prompt is a message that the user typed, and Reply one of the model's.
	Prompt, Reply string
	// Stamp is a message's id or exact time. A fork is known by its first prompt's,
	// and a repeated line is counted once.
	Stamp string
	// Tokens is what the line has cost. Its LastReply is not used.
	Tokens sdk.Usage
}

// Head is what the beginning of a transcript says.
type Head struct {
	Folder string
	// Subagent marks a conversation that is not listed, and Subagents are those of them that provably are this one's.
	Subagent  bool
	Subagents []sdk.ConversationID
}

// JSON makes a [Records.Read] for lines of JSON. A field of another type than T's is left empty.
func JSON[T any](read func(T) Line) func([]byte) Line {
	return func(line []byte) Line {
		var value T
		_ = json.Unmarshal(line, &value) // a half-written line gives nothing
		return read(value)
	}
}

const uuidForm = `(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`

func (r *Records) check() error {
	if _, err := regexp.Compile(r.ID); err != nil {
		return fmt.Errorf("Records.ID: %w", err)
	}
	if len(r.Home) == 0 || len(r.Transcripts) == 0 || r.Read == nil {
		return fmt.Errorf("%T needs Home, Transcripts and Read", *r)
	}
	if i := slices.IndexFunc(r.Parts, func(part string) bool { return !strings.Contains(part, "{id}") }); i >= 0 {
		return fmt.Errorf("the part %s has no {id}, so it is not one conversation's: list it in Shared", r.Parts[i])
	}
	return nil
}

func (r *Records) same(a, b sdk.ConversationID) bool { return a == b || r.ID == "" && uuids.Same(a, b) }

// ownPrefix begins the id of a conversation that no adapter can look up, so that it is not taken for another agent's.
const ownPrefix = "6d616d21"

// harmless is what any id must be, since it goes into paths and onto a command line.
var harmless = regexp.MustCompile(`\A[A-Za-z0-9][A-Za-z0-9_.:-]*\z`)

func (a Agent) wellFormed(id sdk.ConversationID) bool {
	switch {
	case a.Records == nil:
		return uuids.Valid(id) && strings.EqualFold(string(id[:len(ownPrefix)]), ownPrefix)
	case a.Records.ID == "":
		return uuids.Valid(id)
	}
	whole, _ := regexp.MatchString(`\A(?:`+a.Records.ID+`)\z`, string(id))
	return whole && harmless.MatchString(string(id))
}

func (a Agent) malformed(id sdk.ConversationID) error {
	return fmt.Errorf("%.100q is not a whole conversation id of %s", id, a.Name)
}
