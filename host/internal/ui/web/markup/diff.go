package markup

import (
	"fmt"
	"html/template"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v3"
	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"mam.local/mam/host/internal/edge/git"
)

// longestShown is how many bytes of a line are shown.
const longestShown = 2000

// Patch holds the hunks of files, by their contents before and after. Unlike names, those are never ambiguous.
type Patch map[[2]git.Hash]Hunks

// Hunks are the changed parts of a file.
type Hunks []*gitdiff.TextFragment

// ReadPatch reads what [git.Repo.Patch] returns.
func ReadPatch(data []byte) (Patch, error) {
	blob := func(hash string) git.Hash {
		if strings.Trim(hash, "0") == "" {
			return ""
		}
		return git.Hash(hash)
	}
	patch := Patch{}
	for file := range strings.SplitSeq(string(data), "\ndiff --git ") {
		// The parser is given no names, since it refuses some that git writes.
		header, hunks, changed := strings.Cut(file, "\n@@ ")
		if !changed {
			continue
		}
		_, blobs, _ := strings.Cut(header, "\nindex ")
		before, after, _ := strings.Cut(strings.Fields(blobs)[0], "..")
		read, _, err := gitdiff.Parse(strings.NewReader("--- a\n+++ a\n@@ " + hunks + "\n"))
		if err != nil {
			return nil, fmt.Errorf("read git's patch: %w", err)
		}
		patch[[2]git.Hash{blob(before), blob(after)}] = read[0].TextFragments
	}
	return patch, nil
}

// Of returns a file's hunks, or none if the patch lacks it.
func (p Patch) Of(f git.FileChange) Hunks {
	if hunks, found := p[[2]git.Hash{f.Old.Blob, f.New.Blob}]; found {
		return hunks
	}
	// git writes a file that has become a link as one that went and one that came.
	went, came := p[[2]git.Hash{f.Old.Blob, ""}], p[[2]git.Hash{"", f.New.Blob}]
	hunks := slices.Concat(went, came)
	var changed int64
	for _, h := range hunks {
		changed += h.LinesAdded + h.LinesDeleted
	}
	if changed < int64(f.Added+f.Removed) {
		return nil
	}
	return hunks
}

// Size counts the lines, and the bytes of them that would be shown.
func (hunks Hunks) Size() (lines, size int) {
	for _, h := range hunks {
		lines += len(h.Lines)
		for _, l := range h.Lines {
			size += min(len(l.Line), longestShown)
		}
	}
	return lines, size
}

// Row is a line of a diff, or the heading of a hunk.
type Row struct {
	Kind RowKind
	// Old and New are its numbers on the sides that have it.
	Old, New int64
	Code     template.HTML
	// Note says what the code cannot show.
	Note string
}

// RowKind is also the row's CSS class.
type RowKind string

// The kinds of row.
const (
	Heading RowKind = "hunk"
	Same    RowKind = "same"
	Added   RowKind = "add"
	Removed RowKind = "del"
)

// Rows returns the highlighted lines of a file.
func (p Pen) Rows(name string, hunks Hunks) (rows []Row) {
	lexer := lexerOf("/"+path.Base(name), "/*"+path.Ext(name))
	ends := map[bool]bool{}
	for _, h := range hunks {
		for _, l := range h.Lines {
			if !l.NoEOL() {
				ends[strings.HasSuffix(l.Line, "\r\n")] = true
			}
		}
	}
	for _, h := range hunks {
		rows = append(rows, Row{Kind: Heading, Code: Literal(strings.TrimSpace(h.Header()))})
		rows = append(rows, p.hunk(lexer, h, len(ends) > 1)...)
	}
	return rows
}

// hunk tells of a CRLF only if the file's line ends are mixed, since it may then be the whole change.
func (p Pen) hunk(lexer chroma.Lexer, h *gitdiff.TextFragment, mixed bool) []Row {
	rows, code := make([]Row, len(h.Lines)), make([]string, len(h.Lines))
	var before, after []string
	for i, l := range h.Lines {
		code[i], rows[i].Note = shown(l, mixed)
		if l.Old() {
			rows[i].Kind, rows[i].Old = Removed, h.OldPosition+int64(len(before))
			before = append(before, code[i])
		}
		if l.New() {
			rows[i].Kind, rows[i].New = Added, h.NewPosition+int64(len(after))
			after = append(after, code[i])
		}
		if l.Op == gitdiff.OpContext {
			rows[i].Kind = Same
		}
	}
	var oldColours []colours
	if h.LinesDeleted > 0 {
		oldColours = p.colour(lexer, before)
	}
	newColours, twins := p.colour(lexer, after), twinsIn(rows)
	for i, line := range code {
		var c colours
		if rows[i].Kind == Removed {
			c = oldColours[rows[i].Old-h.OldPosition]
		} else {
			c = newColours[rows[i].New-h.NewPosition]
		}
		var from, to int
		if twin, found := twins[i]; found {
			from, to = differing(line, code[twin])
		}
		if from == to {
			rows[i].Code = c.paint(line, 0, len(line))
		} else {
			rows[i].Code = c.paint(line, 0, from) + "<mark>" + c.paint(line, from, to) + "</mark>" +
				c.paint(line, to, len(line))
		}
	}
	return rows
}

// shown returns as much of a line as is shown, and a note on the rest.
func shown(l gitdiff.Line, mixed bool) (code, note string) {
	code, crlf := strings.CutSuffix(l.Line, "\r\n")
	code = strings.TrimSuffix(code, "\n")
	switch {
	case len(code) > longestShown:
		cut := longestShown
		for cut > longestShown-utf8.UTFMax && !utf8.RuneStart(code[cut]) {
			cut--
		}
		return code[:cut], fmt.Sprintf("and %d more bytes", len(code)-cut)
	case l.NoEOL():
		return code, "no newline at the end"
	case crlf && mixed:
		return code, "CRLF"
	}
	return code, ""
}

// twinsIn pairs the rows of each run of removed lines that as many added ones follow.
func twinsIn(rows []Row) map[int]int {
	twins := map[int]int{}
	run := func(from int, kind RowKind) (n int) {
		for from+n < len(rows) && rows[from+n].Kind == kind {
			n++
		}
		return n
	}
	for i := 0; i < len(rows); {
		n := run(i, Removed)
		if n == run(i+n, Added) {
			for old := i; old < i+n; old++ {
				twins[old], twins[old+n] = old+n, old
			}
		}
		i += max(n, 1)
	}
	return twins
}

// differing returns the whole words of a line between what it begins and ends with as its twin does. If the two have
// little in common it returns none.
func differing(line, twin string) (from, to int) {
	shorter := min(len(line), len(twin))
	var head, tail int
	for head < shorter && line[head] == twin[head] {
		head++
	}
	for head > 0 && inWord(line[head-1]) {
		head--
	}
	for tail < shorter-head && line[len(line)-1-tail] == twin[len(twin)-1-tail] {
		tail++
	}
	for tail > 0 && inWord(line[len(line)-tail]) {
		tail--
	}
	common := len(strings.TrimSpace(line[:head])) + tail
	if common*4 < len(strings.TrimSpace(line)) {
		return 0, 0
	}
	return head, len(line) - tail
}

// inWord counts every byte of a longer character, so that none is split.
func inWord(b byte) bool {
	return b >= utf8.RuneSelf || b == '_' || '0' <= b && b <= '9' || 'a' <= b|' ' && b|' ' <= 'z'
}
