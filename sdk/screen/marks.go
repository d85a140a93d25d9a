package screen

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// A regular expression cannot ask about a style. So each character gets a mark before it that stands for its style,
// and the expression is rewritten to expect those. The marks are Unicode's 32 noncharacters, which no text holds.
const firstMark, lastMark rune = 0xFDD0, 0xFDEF

// traits is a set of styles, and a mark's distance from the first.
type traits rune

const (
	bold traits = 1 << iota
	dim
	italic
	inverse
	coloured
)

var styles = map[string]traits{
	"bold": bold, "dim": dim, "italic": italic, "inverse": inverse, "coloured": coloured, "colored": coloured,
	"plain": 0,
}

func isStyle(name string) bool {
	_, ok := styles[name]
	return ok
}

// Names returns the words by which a [Pattern] asks for this style.
func (st Style) Names() (names []string) {
	for _, name := range []string{"bold", "dim", "italic", "inverse", "coloured", "plain"} {
		if st.traits().fit(styles[name]) {
			names = append(names, name)
		}
	}
	return names
}

func (st Style) traits() (set traits) {
	for i, has := range []bool{st.Bold, st.Dim, st.Italic, st.Inverse, st.Foreground != ""} {
		if has {
			set |= 1 << i
		}
	}
	return set
}

func (t traits) fit(style traits) bool { return t == style || t&style != 0 }

func isMark(r rune) bool { return r >= firstMark && r <= lastMark }

// marked is the row's text with its marks.
func (r Row) marked() string {
	var out strings.Builder
	left := len(r.Text)
	for _, span := range r.Spans {
		text := span.Text[:min(left, len(span.Text))]
		left -= len(text)
		for _, char := range unmarked(text) {
			out.WriteRune(firstMark + rune(span.Style.traits()))
			out.WriteRune(char)
		}
	}
	return out.String()
}

func unmarked(text string) string {
	return strings.Map(func(r rune) rune {
		if isMark(r) {
			return -1
		}
		return r
	}, text)
}

func overMarks(expr *regexp.Regexp) (*regexp.Regexp, error) {
	tree, err := syntax.Parse(expr.String(), syntax.Perl)
	if err != nil {
		return nil, err
	}
	if err := expectMarks(tree, nil); err != nil {
		return nil, err
	}
	return regexp.Compile(tree.String())
}

// expectMarks rewrites an expression that lies in the groups of some styles.
func expectMarks(re *syntax.Regexp, within []traits) error {
	switch re.Op {
	case syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return errors.New(`\b and \B cannot be used in a pattern that names a style`)
	case syntax.OpLiteral:
		chars := make([]*syntax.Regexp, len(re.Rune))
		for i, r := range re.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); re.Flags&syntax.FoldCase != 0 && other != r; {
				ranges, other = append(ranges, other, other), unicode.SimpleFold(other)
			}
			chars[i] = markedChar(ranges, within)
		}
		*re = syntax.Regexp{Op: syntax.OpConcat, Sub: chars}
	case syntax.OpCharClass:
		*re = *markedChar(slices.Clone(re.Rune), within)
	case syntax.OpAnyCharNotNL:
		*re = *markedChar([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune}, within)
	case syntax.OpAnyChar:
		*re = *markedChar([]rune{0, unicode.MaxRune}, within)
	default:
		if style, ok := styles[re.Name]; ok {
			within = append(slices.Clip(within), style)
		}
		for _, sub := range re.Sub {
			if err := expectMarks(sub, within); err != nil {
				return err
			}
		}
	}
	return nil
}

// markedChar matches one character of some ranges, in the styles. A line break has no mark.
func markedChar(ranges []rune, within []traits) *syntax.Regexp {
	class := func(ranges ...rune) *syntax.Regexp { return &syntax.Regexp{Op: syntax.OpCharClass, Rune: ranges} }
	pair := func(a, b *syntax.Regexp) *syntax.Regexp {
		return &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{a, b}}
	}
	var marks []rune
	for mark := firstMark; mark <= lastMark; mark++ {
		if !slices.ContainsFunc(within, func(style traits) bool { return !traits(mark - firstMark).fit(style) }) {
			marks = append(marks, mark, mark)
		}
	}
	ways := []*syntax.Regexp{pair(class(marks...), class(ranges...))}
	for span := range slices.Chunk(ranges, 2) {
		if span[0] <= '\n' && '\n' <= span[1] {
			ways = append(ways, class('\n', '\n'))
		}
		if span[0] <= ' ' && ' ' <= span[1] && len(within) > 0 {
			ways = append(ways, pair(class(firstMark, lastMark), class(' ', ' ')))
		}
	}
	return &syntax.Regexp{Op: syntax.OpAlternate, Sub: ways}
}
