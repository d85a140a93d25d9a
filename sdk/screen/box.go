package screen

import (
	"regexp"
	"strings"
)

// crowdedRule is a rule whose label is about as wide as the pane.
var crowdedRule = regexp.MustCompile(`^─? \S.* ─$`)

// Box is an input box, with the rows around it.
type Box struct {
	// Prompt is the sign that the box begins with.
	Prompt string
	// Rows are the box's contents, without the prompt.
	Rows Screen
	// Above and Below leave out the rules.
	Above, Below Screen
}

// RuledBox finds an input box that lies between the last two rules and begins
// with one of the prompts. The upper rule may have a label that leaves little of it.
func (s Screen) RuledBox(prompts ...string) (Box, bool) {
	bottom := s.LastRule()
	top := bottom - 1
	for top >= 0 && !s[top].IsRule() && !crowdedRule.MatchString(s[top].Text) {
		top--
	}
	if top < 0 {
		return Box{}, false
	}
	box, ok := s.BoxAt(top+1, bottom, prompts...)
	if ok {
		box.Above, box.Below = s[:top], s[bottom+1:]
	}
	return box, ok
}

// BoxAt takes the rows from first up to end for an input box, if there are such
// rows and they begin with one of the prompts. It serves where no rules are drawn.
func (s Screen) BoxAt(first, end int, prompts ...string) (Box, bool) {
	if first < 0 || first >= end || end > len(s) {
		return Box{}, false
	}
	for _, prompt := range prompts {
		if strings.HasPrefix(s[first].Text, prompt) {
			rows := append(Screen{s[first].after(len(prompt))}, s[first+1:end]...)
			return Box{Prompt: prompt, Rows: rows, Above: s[:first], Below: s[end:]}, true
		}
	}
	return Box{}, false
}

// Typed returns the text in the box, a line for each row, or nothing if the box
// shows a placeholder.
func (b Box) Typed() string {
	if b.showsPlaceholder() {
		return ""
	}
	lines := make([]string, len(b.Rows))
	for i, row := range b.Rows {
		lines[i] = strings.TrimSpace(row.Text)
	}
	return strings.Join(lines, "\n")
}

// showsPlaceholder reports whether all the text is dim, except that the cursor
// may invert its first letter.
func (b Box) showsPlaceholder() bool {
	dim, first := false, true
	for _, row := range b.Rows {
		for _, span := range row.Spans {
			switch {
			case strings.TrimSpace(span.Text) == "":
				continue
			case span.Style.Dim:
				dim = true
			case !first || !span.Style.Inverse:
				return false
			}
			first = false
		}
	}
	return dim
}
