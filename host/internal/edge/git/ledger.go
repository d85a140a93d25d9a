package git

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mam.local/mam/host/internal/ground/nofollow"
)

// ledger is what mam knows of a reusable checkout.
type ledger struct {
	// Files is the commit or tree of the last Reset, or empty if that did not finish.
	Files Hash `json:"files,omitempty"`
	// Submodules is set if that has any, and Sparse if some of its files were left out.
	Submodules bool `json:"submodules,omitempty"`
	Sparse     bool `json:"sparse,omitempty"`
	// Reconvert is set while files may stand as an earlier .gitattributes had them written.
	Reconvert bool `json:"reconvert,omitempty"`
	// Prepared identifies the set-up that has succeeded here, for as long as its Inputs stay as they were.
	Prepared string   `json:"prepared,omitempty"`
	Inputs   []string `json:"inputs,omitempty"`
	// Standing is set from the start of a set-up until its teardown.
	Standing bool `json:"standing,omitempty"`
	// Made are the unignored files that a set-up has made, and Built the ignored files and folders.
	Made  []string `json:"made,omitempty"`
	Built []string `json:"built,omitempty"`
	// Copied are the files that came from the source.
	Copied []string `json:"copied,omitempty"`
	// Seal is how those and their originals stood after the last Prepare. Altered is set if the set-up edited one.
	Seal    string `json:"seal,omitempty"`
	Altered bool   `json:"altered,omitempty"`

	// at is when it was written, by the clock that stamps files.
	at time.Time
}

// ledger returns an empty one if it is lost or damaged, which only makes the next Reset and Prepare do more.
func (c *Reusable) ledger() ledger {
	var l ledger
	data, err := os.ReadFile(c.beside("json"))
	if err != nil || json.Unmarshal(data, &l) != nil {
		return ledger{}
	}
	if info, err := os.Stat(c.beside("json")); err == nil {
		l.at = info.ModTime()
	}
	return l
}

func (c *Reusable) record(l ledger) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	shelf, err := nofollow.Open(filepath.Dir(c.Path))
	if err != nil {
		return err
	}
	defer shelf.Close()
	return shelf.Replace(filepath.Base(c.beside("json")), data)
}

// filled returns the ledger of a checkout whose last Reset finished, and which is still there.
func (c *Reusable) filled() (ledger, error) {
	l := c.ledger()
	_, err := os.Lstat(c.ownIndex())
	if l.Files == "" || err != nil || direct(filepath.Dir(c.Path), c.Path) != nil {
		return l, fmt.Errorf("the checkout %s is only half made, or is no longer there", c.Path)
	}
	return l, nil
}

// notice takes account of some files that are about to change, and reports whether that made a difference.
func (l *ledger) notice(paths []string) bool {
	prepared, reconvert := l.Prepared, l.Reconvert
	l.Reconvert = l.Reconvert || slices.ContainsFunc(paths, isAttributes)
	l.doubt(paths)
	return l.Prepared != prepared || l.Reconvert != reconvert
}

// doubt forgets the set-up if one of some changed files is an input.
func (l *ledger) doubt(paths []string) {
	if l.Prepared == "" {
		return
	}
	if inputs, err := parseGlobs(l.Inputs); err != nil || slices.ContainsFunc(paths, inputs.cover) {
		l.Prepared = ""
	}
}

func isAttributes(path string) bool { return filepath.Base(path) == ".gitattributes" }

// cede gives up the files of a set-up whose paths have become tracked.
func (l *ledger) cede(tracked map[string]bool) {
	taken := func(path string) bool { return tracked[path] }
	if slices.ContainsFunc(l.Made, taken) {
		l.Prepared = ""
	}
	l.Made, l.Copied = slices.DeleteFunc(l.Made, taken), slices.DeleteFunc(l.Copied, taken)
}
