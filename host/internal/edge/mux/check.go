package mux

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxLine is the most bytes that Submit takes.
const MaxLine = 4096

// CheckLine refuses what cannot be pasted as one line. Neither multiplexer
// filters a paste, so an escape in it could end the paste and press keys.
func CheckLine(line string) error {
	switch {
	case line == "" || len(line) > MaxLine:
		return fmt.Errorf("cannot paste a line of %d bytes: it must have 1 to %d", len(line), MaxLine)
	case !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl):
		return fmt.Errorf("cannot paste %q: it must be UTF-8 text with no control character", line)
	}
	return nil
}

// Check refuses a pane that would not start as described. Both multiplexers
// fall back to the home folder, and to a shell, without a word.
func (s Spec) Check() error {
	if !filepath.IsAbs(s.Folder) {
		return fmt.Errorf("cannot open a pane in %q: the folder must be an absolute path", s.Folder)
	}
	// The dot makes a file, or a folder that cannot be entered, fail too.
	if _, err := os.Stat(s.Folder + "/."); err != nil {
		return fmt.Errorf("cannot open a pane in %s: %w", s.Folder, errors.Unwrap(err))
	}
	if len(s.Argv) == 0 || s.Argv[0] == "" {
		return errors.New("cannot open a pane with no program")
	}
	if slices.ContainsFunc(s.Argv, func(arg string) bool { return strings.ContainsRune(arg, 0) }) {
		return fmt.Errorf("cannot run %s in a pane: an argument holds a NUL byte", s.Argv[0])
	}
	if filepath.IsAbs(s.Argv[0]) {
		if _, err := exec.LookPath(s.Argv[0]); err != nil {
			return fmt.Errorf("cannot open a pane: %w", err)
		}
	}
	return nil
}

// Printable makes a label or a message fit to be drawn on one row.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
