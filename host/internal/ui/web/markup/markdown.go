package markup

import (
	"bytes"
	"fmt"
	"html/template"
	"net/url"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

// The parser's time, or what it writes, grows with the square of some things. Text past these limits stays plain.
const (
	longestMarkdown = 128 << 10
	mostSigns       = 10_000
	deepestLine     = 100
	mostCells       = 200_000
	mostWritten     = 1 << 20
)

// Markdown returns a report or a task's text. HTML in it is shown as it was written, an image is only a link, and a
// link leads only to another site.
func (p Pen) Markdown(source string) template.HTML {
	source = stripped(source)
	var written string
	if tame(source) {
		written = within(p, func() string { return p.convert(source) })
	}
	if written == "" {
		return `<pre class="plain">` + Literal(source) + `</pre>`
	}
	// An entity can name any character. A spelling may fall inside an attribute, so it has no tag of its own.
	return template.HTML(reveal(written, "%s"))
}

func tame(source string) bool {
	var signs, lines, columns, depth int
	for line := range strings.Lines(source) {
		lines++
		signs += 4*strings.Count(line, "[") + strings.Count(line, "*") + strings.Count(line, "_")
		signs += strings.Count(line, "~") + strings.Count(line, "<") + strings.Count(line, "`")
		columns = max(columns, strings.Count(line, "|"))
		lead := line[:len(line)-len(strings.TrimLeft(line, " \t>*+-.)0123456789"))]
		depth = max(depth, strings.Count(lead, ">")+strings.Count(lead, " ")+4*strings.Count(lead, "\t"))
	}
	return len(source) <= longestMarkdown && signs <= mostSigns && depth <= deepestLine && lines*columns <= mostCells
}

func (p Pen) convert(source string) string {
	// These are the usual parsers but for those of HTML, which is therefore text like any other.
	blocks := parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100), util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300), util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500), util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700), util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000))
	inlines := parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewAutoLinkParser(), 300), util.Prioritized(parser.NewEmphasisParser(), 500))
	// With no definitions of links, none is dropped from the text, and none can be repeated without end.
	markdown := goldmark.New(
		goldmark.WithParser(parser.NewParser(blocks, inlines)),
		goldmark.WithExtensions(extension.Strikethrough, extension.TaskList,
			extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(nodes{p}, 1))))
	var out bytes.Buffer
	if err := markdown.Convert([]byte(source), &out); err != nil || out.Len() > mostWritten {
		return ""
	}
	return out.String()
}

// nodes writes those that goldmark's own renderer would write otherwise.
type nodes struct{ pen Pen }

func (n nodes) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, link)
	r.Register(ast.KindImage, link)
	r.Register(ast.KindAutoLink, link)
	r.Register(ast.KindHeading, heading)
	r.Register(ast.KindFencedCodeBlock, n.code)
}

// heading keeps a report's headings below the page's own.
func heading(w util.BufWriter, _ []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	format := "</h%d>\n"
	if entering {
		format = "<h%d>"
	}
	_, err := fmt.Fprintf(w, format, min(node.(*ast.Heading).Level+3, 6))
	return ast.WalkContinue, err
}

// link writes a link's words and then its address, so that nobody follows one unseen.
func link(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if entering {
		return ast.WalkContinue, nil
	}
	var address, format string
	switch node := node.(type) {
	case *ast.Link:
		address, format = string(node.Destination), ` <span class="address">(%s)</span>`
	case *ast.Image:
		address, format = string(node.Destination), ` <span class="address">(image: %s)</span>`
	case *ast.AutoLink:
		address, format = string(node.Label(source)), "%s"
	}
	shown := Literal(address)
	if elsewhere(address) {
		shown = template.HTML(fmt.Sprintf(`<a href="%s" rel="noopener noreferrer" target="_blank">%s</a>`,
			util.EscapeHTML(util.URLEscape([]byte(address), false)), shown))
	}
	_, err := fmt.Fprintf(w, format, shown)
	return ast.WalkContinue, err
}

// elsewhere reports whether an address is another site's. This server may be reached under any name, but not at the
// standard port of HTTPS on a public one, unless through a proxy of the user's.
func elsewhere(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" || u.Port() != "" || u.User != nil {
		return false
	}
	host := strings.ToLower(u.Hostname())
	dot := strings.LastIndexByte(host, '.')
	top := host[dot+1:]
	return dot > 0 && top != "" && top != "localhost" && strings.Trim(top, "abcdefghijklmnopqrstuvwxyz") == ""
}

func (n nodes) code(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	block := node.(*ast.FencedCodeBlock)
	lines := strings.Split(strings.TrimSuffix(string(block.Lines().Value(source)), "\n"), "\n")
	language := strings.ToLower(string(block.Language(source)))
	for i, c := range n.pen.colour(lexerOf(language, "/*."+language), lines) {
		lines[i] = string(c.paint(lines[i], 0, len(lines[i])))
	}
	_, err := fmt.Fprintf(w, "<pre><code>%s</code></pre>\n", strings.Join(lines, "\n"))
	return ast.WalkContinue, err
}
