package git

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"mam.local/mam/sdk/folders"
)

// Some people keep a bare repository, as project/.bare or project/.git, with a worktree beside it for each branch.
// Such a workspace has no main checkout, so one of the worktrees stands in.

// repositoryIn returns the repository that a folder holds or points to, or nothing.
func repositoryIn(folder string) string {
	if repository, ok := pointer(folder, ".git", "gitdir:"); ok {
		return repository
	}
	for _, name := range []string{".git", ".bare"} {
		if repository := filepath.Join(folder, name); read(repository, "HEAD") != "" {
			return repository
		}
	}
	return ""
}

var coreBare = regexp.MustCompile(`(?mi)^\s*bare\s*=\s*true\s*$`)

// bare returns the workspace's repository if that is bare, or nothing.
func (p Place) bare() string {
	repository := cmp.Or(repositoryIn(p.Workspace), p.Workspace)
	if read(repository, "HEAD") == "" ||
		!coreBare.MatchString(read(repository, "config")+read(repository, "config.worktree")) {
		return ""
	}
	return repository
}

// homes returns the checkouts that may stand for the workspace, the fittest first, and then the workspace itself:
// the worktree that the caller is in, that of the default branch, and the user's others.
func (p Place) homes() []string {
	repository := p.bare()
	if repository == "" {
		return []string{p.Workspace}
	}
	var callers, defaults, others []string
	registered, _ := os.ReadDir(filepath.Join(repository, "worktrees"))
	for _, entry := range registered {
		private := filepath.Join(repository, "worktrees", entry.Name())
		back, there := pointer(private, "gitdir", "")
		switch checkout := spelled(filepath.Dir(back)); {
		case !there, privateName.MatchString(entry.Name()):
		case within(p.Folder, checkout):
			callers = append(callers, checkout)
		case read(private, "HEAD") == read(repository, "HEAD"):
			defaults = append(defaults, checkout)
		default:
			others = append(others, checkout)
		}
	}
	return slices.Concat(callers, defaults, others, []string{p.Workspace, repository})
}

// privateName matches the private folder of a checkout that mam made.
var privateName = regexp.MustCompile(`^mam-[0-9a-f]{16}$`)

// Home returns the checkout in which a team works, and which gets mam's files. As a rule it is the workspace.
func (p Place) Home() string {
	if p.Workspace == "" {
		return ""
	}
	return p.homes()[0]
}

// Holder returns the folder that has a file of the workspace's, or Home if none has.
func (p Place) Holder(name string) string {
	if p.Workspace == "" {
		return ""
	}
	homes := p.homes()
	for _, home := range homes {
		if _, err := os.Lstat(filepath.Join(home, name)); err == nil {
			return home
		}
	}
	return homes[0]
}

// Checkout returns a folder in which to ask git about the caller's work: Folder, unless that is in no worktree.
func (p Place) Checkout() string {
	for at := p.Folder; within(at, p.Workspace) && at != "/"; at = filepath.Dir(at) {
		if at == p.Workspace && p.bare() != "" {
			return p.Home()
		}
		if isCheckout(at) {
			break
		}
	}
	return p.Folder
}

// Formerly reports whether a path is another name for the workspace, under which mam may have filed things.
func (p Place) Formerly(path string) bool {
	if path == p.Workspace {
		return false
	}
	if filepath.Dir(path) == p.Workspace {
		return path == repositoryIn(p.Workspace)
	}
	return folders.Same(path, p.Workspace) && spelled(path) == p.Workspace
}
