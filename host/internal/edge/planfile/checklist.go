package planfile

import (
	"cmp"
	"strings"

	"github.com/yuin/goldmark/ast"

	"mam.local/mam/host/internal/rule/task"
)

// entry is an item of a check list, whose dependencies are still names.
type entry struct {
	task.Draft
	id    string
	after []mention
}

// mention is a list of titles or ids, as it was written.
type mention struct {
	names string
	line  int
}

var trailingAfter = pattern(`(?i)\s*\((?:after|depends on)\s*:(.*)\)\.?\s*$`)

func checkList(doc document, items []item) (task.Batch, error) {
	batch := task.Batch{Format: CheckList, Source: doc.source, Drafts: make([]task.Draft, len(items))}
	batch.Notes = doc.noteUnread(items)
	mentions := make([][]mention, len(items))
	known := names{}
	for i, it := range items {
		e, err := doc.entry(it)
		if err != nil {
			return batch, err
		}
		e.Key = keyIn(doc.source, cmp.Or(e.id, e.Title))
		known.add(e.Key, e.id, e.Title)
		batch.Drafts[i], mentions[i] = e.Draft, e.after
	}
	for i := range batch.Drafts {
		d := &batch.Drafts[i]
		if d.Standing == task.Finished {
			continue
		}
		for _, m := range mentions[i] {
			keys, err := known.findAll(m.names)
			if err != nil {
				return batch, doc.at(m.line).Errorf("%.80q %w", d.Title, err)
			}
			d.After = append(d.After, keys...)
		}
	}
	return batch, nil
}

// keyIn returns the key of what has a name only in its own file or folder.
func keyIn(source, name string) task.Key { return task.Key("file:" + source + "#" + fold(name)) }

func (d document) entry(it item) (entry, error) {
	e := entry{Draft: task.Draft{Priority: task.DefaultPriority, Place: d.at(it.line)}}
	e.Title = e.cutAfter(it.words, it.line)
	if it.done {
		e.Standing = task.Finished
	}
	if isBlank(e.Title) {
		return e, e.Place.Errorf("the task has no title: write one after its box")
	}
	own := d.ownLines(it)
	indent := d.bodyIndent(it)
	var goal, acceptance []string
	// The criteria run to the end of the body or, if they begin a nested item, to the end of that.
	criteriaEnd := 0
	for n := it.line + 1; n < it.end; n++ {
		line := dedent(d.line(n), indent)
		kind, value := cutField(own[n].words)
		taken, err := e.take(kind, value, n)
		switch {
		case err != nil && !it.done:
			return e, d.at(n).Errorf("%w", err)
		case taken:
		case kind == acceptanceField:
			acceptance, criteriaEnd = append(acceptance, value), own[n].end
		case n < criteriaEnd:
			acceptance = append(acceptance, line)
		case own[n].wrapsTitle:
			goal = append(goal, e.cutAfter(line, n))
		default:
			goal = append(goal, line)
		}
	}
	e.Spec = task.Spec{Goal: block(goal), Acceptance: block(acceptance)}
	return e, nil
}

func (e *entry) cutAfter(words string, line int) string {
	match := trailingAfter().FindStringSubmatch(words)
	if match == nil {
		return words
	}
	e.after = append(e.after, mention{match[1], line})
	return strings.TrimSuffix(words, match[0])
}

// take reports whether a line sets a field. An agent or an id is one word, so a sentence that begins alike is text.
func (e *entry) take(kind field, value string, line int) (taken bool, err error) {
	oneWord := len(strings.Fields(value)) == 1
	switch {
	case kind == afterField:
		e.after = append(e.after, mention{value, line})
	case kind == priorityField:
		e.Priority, err = parsePriority(value)
	case kind == agentField && oneWord:
		e.Agent = fold(value)
	case kind == idField && oneWord:
		e.id = value
	default:
		return false, nil
	}
	return true, err
}

// ownLine is a line that may set a field of its task: it is prose, in the item or in one directly below it.
type ownLine struct {
	words string
	// end is that of the item that the line is in.
	end        int
	wrapsTitle bool
}

func (d document) ownLines(it item) map[int]ownLine {
	lines := map[int]ownLine{}
	for child := range children(it.node) {
		for n, words := range d.prose(child) {
			lines[n] = ownLine{words, it.end, child == it.node.FirstChild()}
		}
		if child.Kind() != ast.KindList {
			continue
		}
		for nested := range children(child) {
			if !nested.HasChildren() {
				continue
			}
			for n, words := range d.prose(nested.FirstChild()) {
				// A line that follows a nested item belongs to it for Markdown, however it is indented.
				switch first := d.lineAt(nested.Pos()); {
				case n == first:
					lines[n] = ownLine{words: words, end: d.after(nested)}
				case indentOf(d.line(n)) <= indentOf(d.line(first)):
					lines[n] = ownLine{words: words, end: it.end}
				}
			}
		}
	}
	return lines
}

// bodyIndent returns the least indent of the body's lines. Markdown lets a line have none, which says nothing.
func (d document) bodyIndent(it item) int {
	least, outer := 0, indentOf(d.line(it.line))
	for n := it.line + 1; n < it.end; n++ {
		line := d.line(n)
		if indent := indentOf(line); !isBlank(line) && indent > outer && (least == 0 || indent < least) {
			least = indent
		}
	}
	return cmp.Or(least, outer)
}
