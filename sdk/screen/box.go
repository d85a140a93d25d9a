package screen

import "strings"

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
// with one of the prompts.
func (s Screen) RuledBox(prompts ...string) (Box, bool) {
	bottom := s.LastRule()
	top := s[:max(bottom, 0)].LastRule()
	if top < 0 {
		return Box{}, false
	}
	for _, prompt := range prompts {
		if first := s[top+1]; strings.HasPrefix(first.Text, prompt) {
			rows := append(Screen{first.after(len(prompt))}, s[top+2:bottom]...)
			return Box{Prompt: prompt, Rows: rows, Above: s[:top], Below: s[bottom+1:]}, true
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
