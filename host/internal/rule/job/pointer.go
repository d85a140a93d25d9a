package job

import (
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf16"

	"mam.local/mam/host/internal/rule/session"
)

// longestLine stays below the length at which agents fold a paste away, and no longer show it as typed.
const longestLine = 750

// Pointer is how every line that mam types for this job begins.
func (id ID) Pointer() string { return fmt.Sprintf("Job %s from mam", id) }

// PointerLine is the line that hands the job over. It holds none of the task,
// and begins and ends in plain words, which no agent takes for a command.
func (j Job) PointerLine() session.TypedLine { return j.line("read the file %s and do what it says") }

// Line returns the sentence that a move types, if it types one. Each names the brief.
func (j Job) Line(move Move) (session.TypedLine, bool) {
	format, ok := map[Move]string{
		Nudge: "if the task in %s is finished then report it as that file says, and otherwise go on with it",
		Retry: "your last turn ended with an error, so go on with the task in %s now",
		GoOn:  "the usage limit has lifted, so go on with the task in %s now",
	}[move]
	if move == PointToReply {
		format = "read the answer to your question in %s and go on with the task in %s now"
		return j.line(format, j.ReplyFile()), true
	}
	if move == PointToNote {
		format = "the person who sent it adds what is in %s, so read that and go on with the task in %s now"
		return j.line(format, NoteFile(j.Said.Given)), true
	}
	return j.line(format), ok
}

// line fills a format with the paths of some files of the mailbox, and then the brief's, such that an
// agent finds them wherever it stands. A folder whose name is no plain word follows them, as a string.
func (j Job) line(format string, files ...string) session.TypedLine {
	sentence := func(base, where string) string {
		var paths []any
		for _, file := range files {
			paths = append(paths, path.Join(base, Mailboxes, string(j.ID), file))
		}
		paths = append(paths, path.Join(base, Mailboxes, string(j.ID), BriefFile)+where)
		return j.ID.Pointer() + ": " + fmt.Sprintf(format, paths...)
	}
	text := sentence(j.Folder, "")
	if strings.ContainsFunc(j.Folder, func(r rune) bool { return !plain(r) }) {
		text = sentence("", " (paths begin in the folder "+inertString(j.Folder)+", a JSON string)")
	}
	if len(text) > longestLine {
		text = sentence("", " (paths begin in the folder that you were started in)")
	}
	return session.TypedLine{Job: string(j.ID), Pointer: j.ID.Pointer(), Text: text}
}

// plain reports whether a character is only text to every agent's input box, and shows there as it was typed.
// Agents read @ as a file to attach and $ as a skill, and terminals differ on combining marks and emoji.
func plain(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/._-", r)
}

// inertString spells text as a JSON string that holds nothing but plain characters, single spaces and escapes.
func inertString(text string) string {
	var spelt strings.Builder
	last := ' '
	for _, r := range text {
		if plain(r) || r == ' ' && plain(last) || strings.ContainsRune("'(),+", r) {
			spelt.WriteRune(r)
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&spelt, `\u%04x`, unit)
			}
		}
		last = r
	}
	return `"` + spelt.String() + `"`
}
