// Package planfile reads tasks from the files that people keep them in, and tells the formats apart by their content.
package planfile

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"mam.local/mam/host/internal/rule/task"
)

// The limits of one import.
const (
	MaxBytes = 64 << 20
	// MaxTasks includes those that are done.
	MaxTasks = 100_000
	maxEdges = 1_000_000
)

// The formats, as [task.Batch] names them.
const (
	CheckList = "check list"
	SpecKit   = "spec-kit"
	Folder    = "task folder"
	Beads     = "beads"
	GitHub    = "GitHub issues"
)

// Reader reads tasks for one workspace.
type Reader struct {
	// Name returns one name for every spelling of a path. Keys are made from it, and agents are told it.
	Name func(path string) (string, error)
	// Labels, if there are any, choose the tasks that have them all.
	Labels []string
	Now    time.Time
}

// file is text whose lines end in line feeds.
type file struct {
	// shown is how the user spelled the path, and source is what [Reader.Name] makes of it. A pipe has no source.
	shown, source string
	text          []byte
}

func (f file) at(line int) task.Place { return task.Place{File: f.shown, Line: line} }

// File reads what came from a path, or for "-" from standard input.
func (r Reader) File(path string, data []byte) (task.Batch, error) {
	f, err := decode(path, data)
	if err != nil {
		return task.Batch{}, err
	}
	if info, err := os.Stat(path); path != "-" && err == nil && info.Mode().IsRegular() && !isDescriptor(path) {
		f.source, err = r.Name(path)
		if err != nil {
			return task.Batch{}, err
		}
	}
	read := r.markdown
	if isJSON(f) {
		read = r.json
	}
	batch, err := read(f)
	if err != nil {
		return task.Batch{}, err
	}
	return batch, r.finish(&batch, f.shown)
}

func isDescriptor(path string) bool { return path == "/dev/stdin" || filepath.Dir(path) == "/dev/fd" }

func decode(path string, data []byte) (file, error) {
	f := file{shown: path}
	if path == "-" {
		f.shown = "standard input"
	}
	if len(data) > MaxBytes {
		return f, tooLarge(f.shown)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), data)
	if sound, _, hasNUL := bytes.Cut(text, []byte{0}); err != nil || hasNUL {
		return f, f.at(1 + newlines(sound)).Errorf("this is not text in UTF-8: save the file as UTF-8")
	}
	if bytes.ContainsRune(text, '\r') {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	f.text = text
	return f, nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s is over the limit of %d MiB: import it in parts", name, MaxBytes>>20)
}

func tooMany(at task.Place) error {
	return at.Errorf("one import takes at most %d tasks, done ones included: import them in parts", MaxTasks)
}

func newlines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// choose returns whether the labels that were asked for choose a draft that is still to do.
func (r Reader) choose(labels []string) task.Standing {
	for _, wanted := range r.Labels {
		if !slices.ContainsFunc(labels, func(label string) bool { return fold(label) == fold(wanted) }) {
			return task.LeftOut
		}
	}
	return task.Wanted
}

// fold returns a name without the differences that a reader would overlook.
func fold(name string) string {
	name = strings.ReplaceAll(strings.ReplaceAll(norm.NFKC.String(name), "`", ""), "**", "")
	bare := strings.Trim(strings.Join(strings.Fields(strings.ToLower(name)), " "), `."'“”。 `)
	return cmp.Or(bare, name)
}
