package screen

import (
	"regexp"
	"slices"
	"strings"
)

// Pattern is a Go regular expression over rows of a screen, in which ^ and $ match at each row. A group that is named
// for a style matches only text in that style, and spaces:
//
//	^> (?:(?P<dim>.+)|(.*))$
//
// The styles are bold, dim, italic, inverse, coloured (or colored), and plain for none of them.
type Pattern struct {
	expr *regexp.Regexp
	// styled is set if expr expects a mark before each character.
	styled bool
}

// Compile reads a pattern.
func Compile(source string) (*Pattern, error) {
	expr, err := regexp.Compile("(?m)" + source)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(expr.SubexpNames(), isStyle) {
		return &Pattern{expr: expr}, nil
	}
	expr, err = overMarks(expr)
	return &Pattern{expr: expr, styled: true}, err
}

// Match is what a pattern has matched.
type Match struct {
	// Rows are the whole rows that it lies in.
	Rows []string
	// names and groups leave out the styles' groups.
	names, groups []string
}

// First returns the text of the first group that is not a style's, or nothing if it took no part.
func (m Match) First() string {
	if len(m.groups) == 0 {
		return ""
	}
	return m.groups[0]
}

// Group returns the text of a named group.
func (m Match) Group(name string) string {
	for i, text := range m.groups {
		if m.names[i] == name && text != "" {
			return text
		}
	}
	return ""
}

// Lowest returns the last match. To a pattern, a no-break space is a space.
func (p *Pattern) Lowest(rows Screen) (Match, bool) {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = row.Text
		if p.styled {
			lines[i] = row.marked()
		}
	}
	text := strings.ReplaceAll(strings.Join(lines, "\n"), "\u00a0", " ")
	all := p.expr.FindAllStringSubmatchIndex(text, -1)
	if len(all) == 0 {
		return Match{}, false
	}
	at := all[len(all)-1]
	first, last := strings.Count(text[:at[0]], "\n"), strings.Count(text[:max(at[0], at[1]-1)], "\n")
	m := Match{Rows: strings.Split(unmarked(text), "\n")[first : last+1]}
	for i, name := range p.expr.SubexpNames() {
		if i == 0 || isStyle(name) {
			continue
		}
		m.names = append(m.names, name)
		m.groups = append(m.groups, unmarked(text[max(0, at[2*i]):max(0, at[2*i+1])]))
	}
	return m, true
}
