// Package git owns what mam knows about git repositories.
package git

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mam.local/mam/host/internal/ground/nofollow"
)

// Place is where a command acts.
type Place struct {
	// Folder is the physical path of the folder that was asked about.
	Folder string
	// Workspace is the main checkout of its repository, or the folder that holds a bare one, or else Folder.
	Workspace string
}

// Locate finds a folder's workspace. It runs no git, because every command needs the answer.
func Locate(dir string) (Place, error) {
	folder, err := filepath.Abs(dir)
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return Place{}, fmt.Errorf("find the workspace %s: %w", dir, err)
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return Place{}, fmt.Errorf("the workspace %s is not a folder", dir)
	}
	folder = spelled(folder)
	for at := folder; ; at = filepath.Dir(at) {
		if isCheckout(at) {
			return Place{folder, mainCheckout(at)}, nil
		}
		if at == filepath.Dir(at) {
			return Place{folder, folder}, nil
		}
	}
}

// mainCheckout returns the checkout of which this one is a linked worktree, or else this one.
func mainCheckout(checkout string) string {
	private, ok := pointer(checkout, ".git", "gitdir:")
	if !ok {
		return checkout
	}
	// Any folder can claim to be a worktree, so the repository has to point back.
	if back, ok := pointer(private, "gitdir", ""); !ok || spelled(filepath.Dir(back)) != checkout {
		return checkout
	}
	common, ok := pointer(private, "commondir", "")
	switch {
	case !ok, filepath.Dir(private) != filepath.Join(common, "worktrees"):
		return checkout
	case filepath.Base(common) == ".git", repositoryIn(filepath.Dir(common)) == common:
		return spelled(filepath.Dir(common))
	default:
		return spelled(submoduleCheckout(common))
	}
}

var coreWorktree = regexp.MustCompile(`(?m)^\s*worktree = "?(.*?)"?$`)

// submoduleCheckout returns the checkout that a repository's config names, or else the repository, which is bare.
func submoduleCheckout(repository string) string {
	match := coreWorktree.FindStringSubmatch(read(repository, "config"))
	if match == nil {
		return repository
	}
	if checkout, ok := resolve(repository, match[1]); ok {
		if back, _ := pointer(checkout, ".git", "gitdir:"); back == repository {
			return checkout
		}
	}
	return repository
}

// pointer reads one of git's files that hold a path, and resolves that path.
func pointer(dir, name, prefix string) (string, bool) {
	return resolve(dir, strings.TrimSpace(strings.TrimPrefix(read(dir, name), prefix)))
}

func resolve(dir, path string) (string, bool) {
	if path == "" {
		return "", false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err := filepath.EvalSymlinks(path)
	return path, err == nil
}

// read returns a small file, or nothing.
func read(dir, name string) string {
	d, err := nofollow.Open(dir)
	if err != nil {
		return ""
	}
	defer d.Close()
	data, _ := d.ReadFile(name, 1<<20)
	return string(data)
}

// isCheckout is not fooled by the empty .git that an agent's sandbox puts in a plain folder while a command runs.
func isCheckout(dir string) bool {
	if info, err := os.Lstat(filepath.Join(dir, ".git")); err != nil || info.Mode().IsRegular() {
		return err == nil && info.Size() > 0
	}
	_, err := os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	return err == nil
}
