package main

import (
	"bufio"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// The keys that are not text.
const (
	keyCtrlC     = '\x03'
	keyEnter     = '\r'
	keyCtrlU     = '\x15'
	keyEscape    = '\x1b'
	keyBackspace = '\x7f'
)

// input is a key or a paste.
type input struct {
	key    rune
	pasted string
}

func enterRawMode() (restore func(), err error) {
	fd := int(os.Stdin.Fd())
	old, err := term.MakeRaw(fd)
	if err != nil {
		return nil, err
	}
	os.Stdout.WriteString(ansi.SetModeBracketedPaste)
	return func() {
		os.Stdout.WriteString(ansi.CursorHomePosition + ansi.EraseScreenBelow + ansi.ResetModeBracketedPaste)
		_ = term.Restore(fd, old) // The terminal may have hung up.
	}, nil
}

// readInput sends what is typed, and closes the channel when the terminal hangs up.
func readInput(inputs chan<- input) {
	defer close(inputs)
	in := bufio.NewReader(os.Stdin)
	for {
		key, _, err := in.ReadRune()
		if err != nil {
			return
		}
		// The Escape key comes alone, and an escape sequence in one piece.
		if next, _ := in.Peek(min(1, in.Buffered())); key != keyEscape || string(next) != "[" {
			inputs <- input{key: key}
			continue
		}
		sequence := "\x1b" + readUntil(in, func(s string) bool { return len(s) > 1 && s[len(s)-1] >= '@' })
		if sequence == ansi.BracketedPasteStart {
			text := readUntil(in, func(s string) bool { return strings.HasSuffix(s, ansi.BracketedPasteEnd) })
			inputs <- input{pasted: strings.TrimSuffix(text, ansi.BracketedPasteEnd)}
		}
	}
}

func readUntil(in *bufio.Reader, complete func(string) bool) string {
	var text strings.Builder
	for !complete(text.String()) {
		b, err := in.ReadByte()
		if err != nil {
			break
		}
		text.WriteByte(b)
	}
	return text.String()
}

// view is what the screen shows.
type view struct {
	heading string
	log     []string
	box     string
	// question, if set, is a dialog in the box's place.
	question string
	// hidden is set while a hook keeps that dialog off the screen.
	hidden bool
	// asked counts the dialogs.
	asked   int
	working bool
}

func (v view) asking() bool { return v.question != "" && !v.hidden }

// draw repaints in one write and erases nothing first, so that a reader never sees a blank screen.
func (v view) draw() {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width < 10 {
		width, height = 80, 24
	}
	width-- // Erasing the rest of a full row would take its last cell.
	rule := strings.Repeat("─", width)

	rows := []string{v.heading}
	for _, text := range v.log {
		rows = append(rows, wrap("  ", text, width)...)
	}
	rows = append(rows, rule)
	switch {
	case v.asking():
		rows = append(rows, wrap("  ", v.question, width)...)
		rows = append(rows, "y or enter to allow · n to refuse · #"+strconv.Itoa(v.asked))
	default:
		box := wrap("> ", v.box, width)
		if v.box == "" {
			box = []string{"> \x1b[2mType a message\x1b[0m"}
		}
		status := "idle · scripted · /exit to quit"
		if v.working {
			status = "working · scripted · esc to interrupt"
		}
		rows = append(append(rows, box...), rule, status)
	}
	rows = rows[max(0, len(rows)-height):]
	os.Stdout.WriteString(ansi.CursorHomePosition + strings.Join(rows, ansi.EraseLineRight+"\r\n") +
		ansi.EraseScreenBelow)
}

// wrap breaks text into indented rows, with control characters made harmless.
func wrap(prefix, text string, width int) []string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
	return strings.Split(prefix+strings.ReplaceAll(ansi.Wrap(text, width-2, ""), "\n", "\n  "), "\n")
}
