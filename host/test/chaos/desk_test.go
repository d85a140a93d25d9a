//go:build chaos

package chaos

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mam.local/mam/host/test/rig"
)

// desk is the user's checkout, with every kind of unfinished work in it.
type desk struct {
	*rig.World
	// left is how the user last left it.
	left []string
}

func newDesk(w *rig.World) *desk {
	d := &desk{World: w}
	w.Write(filepath.Join(w.Home, ".gitconfig"), "[user]\nname = A User\nemail = user@example.invalid\n")
	for _, folder := range []string{"done", "red", "sloppy", "flaky", "guarded"} {
		w.Write(folder+"/.keep", "")
	}
	for _, file := range []string{
		"lists/a", "lists/b", "numbers/0", "notes", "staged", "edited", "deleted", "stashed",
	} {
		w.Write(file, "0\n")
	}
	w.Write(".gitignore", "prepared\n.env\n")
	d.git("init", "-q", "-b", "main")
	d.git("add", ".")
	d.git("commit", "-qm", "Begin")
	d.git("branch", "side")
	d.git("tag", "v1")

	w.Write("stashed", "put aside\n")
	d.git("stash", "-q")
	w.Write("staged", "staged\n")
	w.Write("new", "staged\n")
	d.git("add", "staged", "new")
	d.git("rm", "-q", "deleted")
	for _, file := range []string{"staged", "edited", "lists/b", "untracked", "red/untracked", ".env"} {
		w.Write(file, "not staged\n")
	}
	d.left = d.state()
	return d
}

func (d *desk) git(args ...string) string {
	d.T.Helper()
	return d.Spawn(append([]string{"git"}, args...)...).Result().Exits(0).Stdout
}

// commit adds a line to a file, and commits only that.
func (d *desk) commit(file, line string) {
	d.check()
	d.Write(file, d.Read(file)+line+"\n")
	d.git("add", file)
	d.git("commit", "-qm", line, "--only", file)
	d.left = d.state()
}

// state describes each file of the checkout, and all that is the user's in the repository.
func (d *desk) state() []string {
	mams := []string{"objects", "worktrees", "refs/mam", "refs/heads/mam", "logs/refs/mam", "logs/refs/heads/mam"}
	var state []string
	d.Must(filepath.WalkDir(d.Folder, func(path string, entry fs.DirEntry, err error) error {
		rel, _ := filepath.Rel(d.Folder, path)
		switch inside, ok := strings.CutPrefix(rel, ".git/"); {
		case err != nil:
			return err
		case ok && slices.Contains(mams, inside):
			return fs.SkipDir
		case ok && (entry.IsDir() || strings.HasPrefix(inside, "mam-")):
			return nil
		case entry.IsDir():
			state = append(state, rel+"/")
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			sum := sha256.Sum256([]byte(d.Read(path)))
			state = append(state, fmt.Sprintf("%s %s %s %.8x", rel, info.Mode(), info.ModTime(), sum))
		}
		return err
	}))
	return state
}

func (d *desk) check() {
	if now := d.state(); !slices.Equal(now, d.left) {
		d.T.Errorf("the user's checkout has lost %q, and gained %q", without(d.left, now), without(now, d.left))
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(some, s) })
}
