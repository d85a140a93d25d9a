package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mam.local/mam/host/internal/ground/text"
)

// liveBoard redraws a table in place, on standard error.
type liveBoard struct {
	streams Streams
	shown   int
}

// draw has write make a page of so many lines at most. It reports false if there is no terminal to draw on.
func (b *liveBoard) draw(write func(w io.Writer, room int)) bool {
	if !b.streams.ErrIsTerminal {
		return false
	}
	width, height, err := b.streams.Terminal.Size()
	if err != nil || width == 0 {
		return false
	}
	var page strings.Builder
	// Rows that have scrolled off the screen could not be drawn over.
	write(&page, max(2, height-2))
	frame := b.erasure()
	for row := range strings.Lines(text.Clean(page.String())) {
		frame += ansi.Truncate(strings.TrimSuffix(row, "\n"), width-1, "…") + "\n"
		b.shown++
	}
	fmt.Fprint(b.streams.Err, frame)
	return true
}

func (b *liveBoard) clear() { fmt.Fprint(b.streams.Err, b.erasure()) }

func (b *liveBoard) erasure() string {
	if b.shown == 0 {
		return ""
	}
	defer func() { b.shown = 0 }()
	return "\r" + ansi.CursorUp(b.shown) + ansi.EraseScreenBelow
}
