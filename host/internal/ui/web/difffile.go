package web

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/web/markup"
)

// file is one file of a patch.
type file struct {
	git.FileChange
	Task task.ID
	// Commit and Number find it again.
	Commit git.Hash
	Number int
	Rows   []markup.Row
	// Why says why it has no rows. It is Foldable if it has some to show on request, and Elsewhere is set if only
	// the command line can show them.
	Why                 string
	Foldable, Elsewhere bool
	// Partial is set if there may be more of the file to show than its changes.
	Partial bool
}

const tooLarge = "This is too large to show here."

func (c comparison) file(n int) file {
	f := file{FileChange: c.files[n], Task: c.task, Commit: c.to, Number: n}
	changed, size := f.Added+f.Removed, max(f.Old.Size, f.New.Size)
	switch {
	case f.Old.Blob == f.New.Blob:
		f.Why = "Its content is the same."
	case f.Opaque && size > git.LargestCompared:
		f.Why, f.Elsewhere = "A file of "+f.Sizes()+" is too large to show here.", true
	case f.Opaque:
		f.Why = "A binary file of " + f.Sizes() + "."
	case changed == 0:
		f.Why = "An empty file."
	case changed > mostLines:
		f.Why, f.Elsewhere = tooLarge, true
	case generated(f.Path()):
		f.Why, f.Foldable = "A tool writes files of this name, so it is folded.", true
	case changed > largeFile:
		f.Why, f.Foldable = "This change is large, so it is folded.", true
	default:
		f.Foldable = true
	}
	f.Partial = f.Foldable && f.Old.Size > 0 && f.New.Size > 0 && size <= firstBytes
	return f
}

func generated(name string) bool {
	return slices.ContainsFunc([]string{"*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "*.min.js", "*.min.css"},
		func(pattern string) bool {
			matches, _ := path.Match(pattern, path.Base(name))
			return matches
		})
}

// Path is the file's last.
func (f file) Path() string { return cmp.Or(f.New.Path, f.Old.Path) }

// Name is its path as it is shown.
func (f file) Name() string { return markup.Name(f.Path()) }

// OldName is the same for its path before the change, if it had one.
func (f file) OldName() string { return markup.Name(f.Old.Path) }

// Renamed reports whether it had another.
func (f file) Renamed() bool { return f.Old.Path != "" && f.Old.Path != f.Path() }

// Tags say what has become of the file, besides its lines.
func (f file) Tags() (tags []string) {
	switch {
	case f.Old.Path == "":
		tags = append(tags, "new")
	case f.New.Path == "":
		tags = append(tags, "deleted")
	case f.Renamed():
		tags = append(tags, "renamed")
	}
	kinds := map[git.Mode]string{git.Executable: "executable", git.Symlink: "link", git.Submodule: "submodule"}
	was, is := kinds[f.Old.Mode], kinds[f.New.Mode]
	switch {
	case f.Old.Mode == git.Executable && f.New.Mode == git.Executable:
	case was == is, f.Old.Path == "", f.New.Path == "":
		tags = append(tags, cmp.Or(is, was))
	default:
		tags = append(tags, cmp.Or(was, "plain file")+" → "+cmp.Or(is, "plain file"))
	}
	return slices.DeleteFunc(tags, func(tag string) bool { return tag == "" })
}

// Sizes words how large it is, and was.
func (f file) Sizes() string {
	if f.Old.Path == "" || f.New.Path == "" {
		return text.Bytes(max(f.Old.Size, f.New.Size))
	}
	return fmt.Sprintf("%s (it was %s)", text.Bytes(f.New.Size), text.Bytes(f.Old.Size))
}
