package markup

import (
	"html/template"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

// longestLexed is the longest line that a lexer is given. A longer one is data, and slow to match.
const longestLexed = 1000

// colours has the class of each byte of a line, or is empty.
type colours []class

// class is the ending of a CSS class, or zero for plain text.
type class byte

func classOf(t chroma.TokenType) class {
	switch {
	case t.InSubCategory(chroma.CommentPreproc), t.InCategory(chroma.Keyword) && t != chroma.KeywordType,
		t == chroma.OperatorWord, t == chroma.GenericDeleted:
		return 'k'
	case t.InCategory(chroma.Comment):
		return 'c'
	case t.InSubCategory(chroma.LiteralString):
		return 's'
	case t.InCategory(chroma.Literal), t.InSubCategory(chroma.NameBuiltin), t == chroma.NameConstant,
		t == chroma.NameAttribute, t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return 'n'
	case t.InSubCategory(chroma.NameFunction), t == chroma.NameDecorator:
		return 'f'
	case t == chroma.KeywordType, t == chroma.NameClass, t == chroma.NameTag, t == chroma.GenericInserted:
		return 't'
	}
	return 0
}

// known has the lexers by language, and by the patterns of their files' names behind a slash. The library's own search
// tries every pattern, which takes milliseconds, so it is left to settle each only once.
var known = sync.OnceValue(func() map[string]func() chroma.Lexer {
	all := map[string]func() chroma.Lexer{}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		for _, language := range lexer.Config().Aliases {
			all[language] = func() chroma.Lexer { return lexer }
		}
		for _, pattern := range lexer.Config().Filenames {
			all["/"+pattern] = sync.OnceValue(func() chroma.Lexer { return lexers.Match(pattern) })
		}
	}
	return all
})

// lexerOf returns the first lexer that is [known] by one of some keys, or nil.
func lexerOf(keys ...string) chroma.Lexer {
	for _, key := range keys {
		if lexer, found := known()[key]; found {
			return lexer()
		}
	}
	return nil
}

// colour returns the colours of lines that follow each other. Those that it has no time for have none.
func (p Pen) colour(lexer chroma.Lexer, lines []string) []colours {
	all := make([]colours, len(lines))
	if lexer == nil {
		return all
	}
	lines = slices.Clone(lines)
	for i, line := range lines {
		if len(line) > longestLexed || !utf8.ValidString(line) {
			lines[i] = ""
		}
	}
	classes := within(p, func() colours { return p.lex(lexer, strings.Join(lines, "\n")+"\n") })
	for i, line := range lines {
		if len(classes) <= len(line) {
			break
		}
		all[i], classes = classes[:len(line)], classes[len(line)+1:]
	}
	return all
}

// lex takes only classes from a lexer, so none can change the text.
func (p Pen) lex(lexer chroma.Lexer, code string) (classes colours) {
	tokens, err := lexer.Tokenise(&chroma.TokeniseOptions{State: "root"}, code)
	if err != nil {
		return nil
	}
	for token := range tokens {
		if p.late() || !strings.HasPrefix(code[len(classes):], token.Value) {
			break
		}
		classes = append(classes, slices.Repeat(colours{classOf(token.Type)}, len(token.Value))...)
	}
	return classes
}

// paint writes the bytes of a line from one offset to another.
func (c colours) paint(line string, from, to int) template.HTML {
	if len(c) == 0 {
		return Literal(line[from:to])
	}
	var out strings.Builder
	for from < to {
		end := from + 1
		for end < to && c[end] == c[from] {
			end++
		}
		if part := string(Literal(line[from:end])); c[from] == 0 {
			out.WriteString(part)
		} else {
			out.WriteString(`<span class="h` + string(rune(c[from])) + `">` + part + `</span>`)
		}
		from = end
	}
	return template.HTML(out.String())
}
