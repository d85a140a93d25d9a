package screen

import (
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Style is how a span is drawn. Backgrounds and underlines are not kept.
type Style struct {
	Bold, Dim, Italic, Inverse bool
	// Foreground holds the SGR parameters that set the colour, such as "31" or
	// "38;5;244". It is empty for the default colour.
	Foreground string
}

// apply takes in the escape sequence that s begins with, and returns its length.
func (st *Style) apply(s string) int {
	if rest, ok := strings.CutPrefix(s, "\x1b["); ok {
		n := 0
		for n < len(rest) && rest[n] >= '0' && rest[n] <= ';' {
			n++
		}
		if n < len(rest) && rest[n] == 'm' {
			st.set(rest[:n])
			return len("\x1b[m") + n
		}
	}
	_, _, n, _ := ansi.DecodeSequence(s, ansi.NormalState, nil)
	return max(n, 1)
}

func (st *Style) set(params string) {
	for more := true; more; {
		var param string
		param, params, more = cutParameter(params)
		digits := param
		if i := strings.IndexAny(param, ";:"); i >= 0 {
			digits = param[:i]
		}
		// An empty parameter means zero.
		switch code, _ := strconv.Atoi(digits); {
		case code == 0:
			*st = Style{}
		case code == 1:
			st.Bold = true
		case code == 2:
			st.Dim = true
		case code == 22:
			st.Bold, st.Dim = false, false
		case code == 3, code == 23:
			st.Italic = code == 3
		case code == 7, code == 27:
			st.Inverse = code == 7
		case code >= 30 && code <= 38, code >= 90 && code <= 97:
			st.Foreground = param
		case code == 39:
			st.Foreground = ""
		}
	}
}

// cutParameter keeps an extended colour in one piece, so that the 2 in
// "38;2;r;g;b" is not taken for dim.
func cutParameter(params string) (param, rest string, more bool) {
	fields := 1
	if code, tail, _ := strings.Cut(params, ";"); code == "38" || code == "48" || code == "58" {
		fields = 3
		if strings.HasPrefix(tail, "2;") {
			fields = 5
		}
	}
	for i := range len(params) {
		if params[i] == ';' {
			fields--
			if fields == 0 {
				return params[:i], params[i+1:], true
			}
		}
	}
	return params, "", false
}
