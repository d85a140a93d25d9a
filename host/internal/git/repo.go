package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

// Hash names a git object.
type Hash string

// Repo is one checkout of a repository.
type Repo struct {
	// Dir is the top of the checkout, as a physical path.
	Dir     string
	Environ []string
}

// Open finds the checkout that holds a folder. It must have a commit.
func Open(ctx context.Context, folder string, environ []string) (Repo, error) {
	place, err := Locate(folder)
	if err != nil {
		return Repo{}, err
	}
	top, err := Repo{place.Folder, environ}.git().line(ctx, "rev-parse", "--show-toplevel")
	if refused(err) && strings.Contains(err.Error(), "not a git repository") {
		return Repo{}, fmt.Errorf("%s is not in a git repository: run `git init` there, and make a first commit", folder)
	} else if err != nil {
		return Repo{}, err
	}
	r := Repo{top, environ}
	if _, err = r.git().resolve(ctx, "HEAD^{commit}"); refused(err) {
		return Repo{}, fmt.Errorf("the repository %s has no commit yet: make a first one", top)
	}
	return r, err
}

// Resolve returns the commit that a user's text names.
func (r Repo) Resolve(ctx context.Context, rev string) (Hash, error) {
	// In two steps, because a form such as :/text would swallow a suffix.
	hash, err := r.git().resolve(ctx, rev)
	if err == nil {
		hash, err = r.git().resolve(ctx, string(hash)+"^{commit}")
	}
	if refused(err) || strings.HasPrefix(string(hash), "^") {
		return "", fmt.Errorf("%q names no commit in %s: give a branch, a tag or a hash", rev, r.Dir)
	}
	return hash, err
}

// Diff writes the whole patch from one commit or tree to another.
func (r Repo) Diff(ctx context.Context, base, head Hash, w io.Writer) error {
	private, err := r.git().line(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	// From an empty folder, no .gitattributes can pass a text file off as binary.
	g, empty, err := r.git().scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(empty)
	g = g.at(private, empty)
	g.options = append(g.options, "-c", "core.attributesFile=/dev/null", "-c", "diff.suppressBlankEmpty=false")
	return g.stream(ctx, nil, w, "diff-tree", "-r", "--patch", "--binary", "--find-renames", "--no-color", "--no-ext-diff",
		"--no-textconv", "--ignore-submodules=none", "--end-of-options", string(base), string(head), "--")
}

// entry is a file or a submodule in a tree.
type entry struct {
	path      string
	hash      Hash
	submodule bool
}

func (g runner) entries(ctx context.Context, tree Hash) ([]entry, error) {
	records, err := g.list(ctx, "ls-tree", "-r", "-z", "--full-tree", string(tree))
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(records))
	for i, record := range records {
		about, path, _ := strings.Cut(record, "\t")
		entries[i] = entry{path, Hash(about[strings.LastIndexByte(about, ' ')+1:]), strings.HasPrefix(about, "160000 ")}
	}
	return entries, nil
}
