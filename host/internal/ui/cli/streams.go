package cli

import (
	"io"
	"os"
	"syscall"

	"golang.org/x/term"
)

// Streams are a call's standard input, output and error.
type Streams struct {
	In       io.ReadCloser
	Out, Err io.Writer
	// InIsTerminal and the like say which of them are a person's terminal.
	InIsTerminal, OutIsTerminal, ErrIsTerminal bool
	// Terminal is needed only if one of them is.
	Terminal Terminal
}

// Terminal is a person's terminal.
type Terminal interface {
	// Size measures the one at standard error.
	Size() (width, height int, err error)
	// Save notes the modes of the one at standard input, which a program that is killed may leave changed.
	Save() (restore func(), err error)
}

// canAsk reports whether a person can be asked.
func (s Streams) canAsk() bool { return s.InIsTerminal && s.ErrIsTerminal }

func ownStreams() Streams {
	return Streams{
		In:            os.Stdin,
		Out:           os.Stdout,
		Err:           os.Stderr,
		InIsTerminal:  term.IsTerminal(syscall.Stdin),
		OutIsTerminal: term.IsTerminal(syscall.Stdout),
		ErrIsTerminal: term.IsTerminal(syscall.Stderr),
		Terminal:      ownTerminal{},
	}
}

type ownTerminal struct{}

func (ownTerminal) Size() (width, height int, err error) { return term.GetSize(syscall.Stderr) }

func (ownTerminal) Save() (restore func(), err error) {
	before, err := term.GetState(syscall.Stdin)
	if err != nil {
		return nil, err
	}
	return func() { _ = term.Restore(syscall.Stdin, before) }, nil // the terminal may have gone by then
}
