// Package skills owns the short guides that teach agents to delegate, report
// and review with mam, and installs them into a workspace.
package skills

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"mam.local/mam/host/internal/ground/nofollow"
)

//go:embed */SKILL.md
var shipped embed.FS

const (
	fileName = "SKILL.md"
	// maxSize is far above any skill of mam's, so a larger file is the user's.
	maxSize = 1 << 20
	// sealMark begins a file's last line, by which any later mam can tell that nobody has edited it.
	sealMark = "<!-- mam updates this file until you edit it: "
)

// roots are the folders in which agents look for a project's skills.
var roots = []string{".agents/skills", ".claude/skills"}

// Action is what became of one file.
type Action string

// The actions. Kept means that the place holds something of the user's: an edited file, or a link.
const (
	Written   Action = "written"
	Updated   Action = "updated"
	Unchanged Action = "unchanged"
	Kept      Action = "kept"
)

// Outcome is what became of the file at a path, which is relative to the workspace.
type Outcome struct {
	Path   string `json:"path"`
	Action Action `json:"action"`
}

// Paths returns the files that Install writes, from the top of a workspace.
func Paths() (paths []string) {
	files, _ := fs.Glob(shipped, "*/"+fileName) // the pattern is well formed
	for _, root := range roots {
		for _, file := range files {
			paths = append(paths, path.Join(root, file))
		}
	}
	return paths
}

// Install puts every skill into a workspace. On an error it returns what it had done by then.
func Install(workspace string) ([]Outcome, error) {
	top, err := nofollow.Open(workspace)
	if err != nil {
		return nil, fmt.Errorf("install the skills: %w", err)
	}
	defer top.Close()
	names, err := shipped.ReadDir(".")
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for _, root := range roots {
		for _, skill := range names {
			body, err := shipped.ReadFile(path.Join(skill.Name(), fileName))
			if err != nil {
				return outcomes, err
			}
			folder := path.Join(root, skill.Name())
			action, err := place(top, folder, seal(body))
			if errors.Is(err, nofollow.ErrNotFolder) || errors.Is(err, nofollow.ErrNotFile) ||
				errors.Is(err, nofollow.ErrTooLarge) {
				action, err = Kept, nil
			}
			if err != nil {
				return outcomes, fmt.Errorf("install the skill %s: %w", skill.Name(), err)
			}
			outcomes = append(outcomes, Outcome{path.Join(folder, fileName), action})
		}
	}
	return outcomes, nil
}

func place(top *nofollow.Dir, folder string, want []byte) (Action, error) {
	dir, err := top.Make(folder)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	have, err := dir.ReadFile(fileName, maxSize)
	if errors.Is(err, fs.ErrNotExist) {
		err = dir.Create(fileName, want)
		if !errors.Is(err, fs.ErrExist) {
			return Written, err
		}
		have, err = dir.ReadFile(fileName, maxSize)
	}
	// A checkout may have changed the line ends, which is no edit.
	have = bytes.ReplaceAll(have, []byte("\r\n"), []byte("\n"))
	body, _, _ := bytes.Cut(have, []byte("\n"+sealMark))
	switch {
	case err != nil:
		return "", err
	case bytes.Equal(have, want):
		return Unchanged, nil
	case bytes.Equal(have, seal(body)):
		return Updated, dir.Replace(fileName, want)
	}
	return Kept, nil
}

func seal(body []byte) []byte {
	sum := sha256.Sum256(body)
	return fmt.Appendf(nil, "%s\n%s%x -->\n", body, sealMark, sum[:8])
}
