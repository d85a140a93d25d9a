package planfile

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"

	"mam.local/mam/host/internal/ground/text"
)

// item is a list item with a box, and with no such item above it.
type item struct {
	node      ast.Node
	line, end int
	done      bool
	// words are those after the box.
	words string
}

var (
	box = pattern(`^\[([\s\p{Zs}xX])\](?:[\s\p{Zs}]+|$)`)
	// nearBox matches what was meant as a box, at the start of an item. A link is not.
	nearBox = pattern(`^[\[［][\s\p{Zs}]*[-xX~/>?!*+✓✔☑✅×хХｘ]?[\s\p{Zs}]*[\]］]([^(\[]|$)`)
	// strayItem matches a line that was meant as an item, and that Markdown takes for part of a paragraph.
	strayItem = pattern(`^([-*+•–—]|\d+[.)])?[\s\p{Zs}]*\[[\s\p{Zs}xX]?\]([^(\[]|$)`)
)

const howToWrite = "write `- [ ] title` for a task, and `- [x] title` for one that is done"

// items finds the tasks. Code, quotations and HTML hold none. Whatever else only looks like one is an error, since
// it would otherwise be lost without a word.
func (d document) items() ([]item, error) {
	var items []item
	err := ast.Walk(d.root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering || node.Kind() == ast.KindBlockquote {
			return ast.WalkSkipChildren, nil
		}
		it, isTask, err := d.item(node)
		switch {
		case err != nil:
			return ast.WalkStop, err
		case !isTask:
			return ast.WalkContinue, d.checkStrays(node, 0, 0)
		case len(items) == MaxTasks:
			return ast.WalkStop, tooMany(d.at(it.line))
		}
		items = append(items, it)
		return ast.WalkSkipChildren, cmp.Or(d.checkStrays(node, it.line, indentOf(d.line(it.line))+2), d.checkEnd(it))
	})
	if err != nil {
		return nil, err
	}
	return items, d.checkLastFence()
}

func (d document) item(node ast.Node) (it item, isTask bool, err error) {
	if node.Kind() != ast.KindListItem || !node.HasChildren() {
		return it, false, nil
	}
	for line, words := range d.prose(node.FirstChild()) {
		match := box().FindStringSubmatch(words)
		if match == nil && nearBox().MatchString(words) {
			return it, false, d.at(line).Errorf("%.40q has a broken box: %s", words, howToWrite)
		}
		if match != nil {
			return item{node, line, d.after(node), strings.EqualFold(match[1], "x"), words[len(match[0]):]}, true, nil
		}
		break
	}
	return it, false, nil
}

// checkStrays looks at a paragraph. In a task, which begins on a line, it looks at those that are not indented as
// a body is.
func (d document) checkStrays(node ast.Node, begins, bodyIndent int) error {
	for line, words := range d.prose(node) {
		inBody := begins > 0 && (line == begins || indentOf(d.line(line)) >= bodyIndent)
		if !inBody && node.Kind() != ast.KindHeading && strayItem().MatchString(words) {
			return d.at(line).Errorf("Markdown does not take %.40q for a list item: %s, after an empty line",
				words, howToWrite)
		}
	}
	if begins == 0 {
		return nil
	}
	for child := range children(node) {
		if err := d.checkStrays(child, begins, bodyIndent); err != nil {
			return err
		}
	}
	return nil
}

// checkEnd refuses a paragraph that is indented below a task, but not far enough for Markdown to take it as its text.
func (d document) checkEnd(it item) error {
	list := it.node.Parent()
	if it.node != list.LastChild() || list.NextSibling() == nil || list.NextSibling().Kind() != ast.KindParagraph ||
		indentOf(d.line(it.end)) <= indentOf(d.line(it.line)) {
		return nil
	}
	return d.at(it.end).Errorf("for Markdown this is no part of the task above: indent it as far as that one's box")
}

// checkLastFence refuses a code block that is never closed, if it has swallowed tasks.
func (d document) checkLastFence() error {
	fence, ok := d.root.LastChild().(*ast.FencedCodeBlock)
	if !ok {
		return nil
	}
	opens := d.lineAt(fence.Pos())
	if opens+1+fence.Lines().Len() < d.end() {
		return nil
	}
	for line := opens + 1; line < d.end(); line++ {
		if strayItem().MatchString(d.line(line)) {
			return d.at(opens).Errorf("this code block is never closed, and hides the task on line %d", line)
		}
	}
	return nil
}

// noTasks points at the first list, which is probably what was meant.
func (d document) noTasks() error {
	line := 1
	for node := range children(d.root) {
		if node.Kind() == ast.KindList {
			line = d.lineAt(node.Pos())
			break
		}
	}
	return d.at(line).Errorf("there are no tasks: %s. For the other formats, see `mam task import --help`", howToWrite)
}

// openBox matches a line that looks like an open task, wherever it stands.
var openBox = pattern(`^[\s>]*([-*+]|\d+[.)])\s+\[ \]`)

// noteUnread says where there are open boxes that reach no agent.
func (d document) noteUnread(items []item) []string {
	var unread []string
	for line := 1; line < d.end(); line++ {
		if len(items) > 0 && items[0].line == line {
			it := items[0]
			items = items[1:]
			if !it.done {
				line = max(line, it.end-1)
				continue
			}
		}
		if openBox().MatchString(d.line(line)) {
			unread = append(unread, fmt.Sprint("line ", line))
		}
	}
	if unread == nil {
		return nil
	}
	return []string{
		"Open boxes below a ticked one, or in code, a quotation or HTML, are left out: " + text.Some(unread) + ".",
	}
}
