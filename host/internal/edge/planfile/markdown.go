package planfile

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"mam.local/mam/host/internal/rule/task"
)

// The parser's memory grows with the lines and with how deep they nest.
const (
	maxLines = 1_000_000
	maxDepth = 40
)

func (r Reader) markdown(f file) (task.Batch, error) {
	if newlines(f.text) > maxLines {
		return task.Batch{}, f.at(maxLines).Errorf("Markdown may have %d lines: import it in parts", maxLines)
	}
	if isTaskFile(f) {
		return r.taskFile(f)
	}
	doc := parse(f)
	items, err := doc.items()
	switch {
	case err != nil:
		return task.Batch{}, err
	case len(items) == 0:
		return task.Batch{}, doc.noTasks()
	case len(r.Labels) > 0:
		return task.Batch{}, fmt.Errorf("%s is a Markdown list, which has no labels: leave --label out", f.shown)
	}
	if phases := doc.phases(items); phases != nil {
		return r.specKit(doc, phases, items)
	}
	return checkList(doc, items)
}

// document is Markdown whose blocks are known. Its lines count from one.
type document struct {
	file
	root ast.Node
	// starts has the offset of each line, and then that of the end.
	starts []int
}

func parse(f file) document {
	_, body, _ := cutFrontMatter(f.text)
	if skipped := newlines(f.text[:len(f.text)-len(body)]); skipped > 0 {
		f.text = slices.Concat(bytes.Repeat([]byte("\n"), skipped), body)
	}
	return parseBody(f)
}

func parseBody(f file) document {
	blocks := parser.DefaultBlockParsers()
	for i := range blocks {
		blocks[i].Value = shallow{blocks[i].Value.(parser.BlockParser)}
	}
	doc := document{file: f, starts: []int{0}}
	doc.root = parser.NewParser(parser.WithBlockParsers(blocks...)).Parse(text.NewReader(f.text))
	for line := range bytes.Lines(f.text) {
		doc.starts = append(doc.starts, doc.starts[len(doc.starts)-1]+len(line))
	}
	return doc
}

// shallow opens no list or quotation past maxDepth, so what is deeper stays text.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if len(pc.OpenedBlocks()) > maxDepth && parent.Kind() != ast.KindList && s.Trigger() != nil {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// end returns the number that a line after the last would have.
func (d document) end() int { return len(d.starts) }

func (d document) lineAt(offset int) int {
	line, _ := slices.BinarySearch(d.starts, offset+1)
	return line
}

func (d document) line(n int) string {
	return strings.TrimSuffix(string(d.text[d.starts[n-1]:d.starts[n]]), "\n")
}

// lines returns those from one up to another.
func (d document) lines(from, to int) []string {
	var lines []string
	for n := from; n < to; n++ {
		lines = append(lines, d.line(n))
	}
	return lines
}

// after returns the line on which the block after a node begins.
func (d document) after(node ast.Node) int {
	for ; node != nil; node = node.Parent() {
		if next := node.NextSibling(); next != nil {
			return d.lineAt(next.Pos())
		}
	}
	return d.end()
}

func children(node ast.Node) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) {
		for child := node.FirstChild(); child != nil && yield(child); {
			child = child.NextSibling()
		}
	}
}

// prose yields the number and the text of each line of a paragraph or a heading. Other blocks have none.
func (d document) prose(node ast.Node) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		switch node.(type) {
		case *ast.Paragraph, *ast.TextBlock, *ast.Heading:
			for _, segment := range node.Lines().Sliced(0, node.Lines().Len()) {
				if !yield(d.lineAt(segment.Start), strings.TrimSpace(string(segment.Value(d.text)))) {
					return
				}
			}
		}
	}
}

// section is a heading, with the lines up to the next one of its rank.
type section struct {
	title string
	level int
	// line is the heading's, and body the first below it.
	line, body, end int
}

func (d document) sections() []section {
	var all []section
	var open []int
	for node := range children(d.root) {
		heading, ok := node.(*ast.Heading)
		if !ok {
			continue
		}
		s := section{level: heading.Level, line: d.lineAt(node.Pos()), body: d.after(node), end: d.end()}
		for _, words := range d.prose(node) {
			s.title = strings.TrimSpace(s.title + " " + words)
		}
		for len(open) > 0 && all[open[len(open)-1]].level >= s.level {
			all[open[len(open)-1]].end = s.line
			open = open[:len(open)-1]
		}
		open, all = append(open, len(all)), append(all, s)
	}
	return all
}

// specOf takes the acceptance criteria from under their heading, and the rest as the goal.
func specOf(body string) task.Spec {
	body = strings.ReplaceAll(body, "\r\n", "\n")
	// A text that is over the limit is refused later, so it need not be parsed.
	if len(body) > task.MaxSpec || !strings.Contains(strings.ToLower(body), "acceptance") {
		return task.Spec{Goal: block(strings.Split(body, "\n"))}
	}
	doc := parseBody(file{text: []byte(body)})
	for _, s := range doc.sections() {
		if fieldNamed(strings.TrimSuffix(s.title, ":")) == acceptanceField {
			goal := paragraphs(block(doc.lines(1, s.line)), block(doc.lines(s.end, doc.end())))
			return task.Spec{Goal: goal, Acceptance: block(doc.lines(s.body, s.end))}
		}
	}
	return task.Spec{Goal: block(doc.lines(1, doc.end()))}
}

// block joins lines, without the blank ones at either end.
func block(lines []string) string {
	for len(lines) > 0 && isBlank(lines[0]) {
		lines = lines[1:]
	}
	for len(lines) > 0 && isBlank(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	return strings.Join(lines, "\n")
}

// skipIndent passes a line's indent up to a column, and returns the column that it has reached and the rest.
func skipIndent(line string, upTo int) (column int, rest string) {
	for ; column < upTo && line != "" && (line[0] == ' ' || line[0] == '\t'); line = line[1:] {
		if line[0] == '\t' {
			column += 3 - column%4
		}
		column++
	}
	return column, line
}

func indentOf(line string) int {
	column, _ := skipIndent(line, math.MaxInt)
	return column
}

// dedent takes up to some columns of indent from a line. What is left of a tab becomes spaces.
func dedent(line string, columns int) string {
	reached, rest := skipIndent(line, columns)
	return strings.Repeat(" ", max(reached-columns, 0)) + rest
}

// pattern compiles an expression when it is first used, so that other commands do not pay for it.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
