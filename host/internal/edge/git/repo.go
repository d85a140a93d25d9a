package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"mam.local/mam/host/internal/ground/proc"
)

// Hash names a git object.
type Hash string

// Repo is one checkout of a repository.
type Repo struct {
	// Dir is the top of the checkout, as a physical path.
	Dir     string
	Environ []string
	// Conditions, if set, are those under which git and the set-up run.
	Conditions proc.Conditions
	// From, if set, is how the checkout stood when the work that is to be frozen began.
	From Anchor

	claim *os.File
}

// folders returns the checkout's own folder in the repository, and the one that all checkouts share. It runs no git.
func (r Repo) folders() (private, common string, err error) {
	private, ok := resolve(r.Dir, repositoryIn(r.Dir))
	if !ok {
		return "", "", fmt.Errorf("%s is no longer a git checkout", r.Dir)
	}
	if common, linked := pointer(private, "commondir", ""); linked {
		return private, common, nil
	}
	return private, private, nil
}

// at returns another checkout, for the same caller.
func (r Repo) at(dir string) Repo {
	r.Dir, r.From = dir, Anchor{}
	return r
}

// Open finds the checkout that holds a folder. It must have a commit.
func Open(ctx context.Context, folder string, environ []string) (Repo, error) {
	place, err := Locate(folder)
	if err != nil {
		return Repo{}, err
	}
	if _, err := Version(ctx, environ); err != nil {
		return Repo{}, err
	}
	top, err := Repo{Dir: place.Folder, Environ: environ}.git().line(ctx, "rev-parse", "--show-toplevel")
	switch {
	case refused(err) && strings.Contains(err.Error(), "not a git repository"):
		return Repo{}, fmt.Errorf(
			"%s is not in a git repository: run `git init` there, and make a first commit", folder)
	case refused(err) && strings.Contains(err.Error(), "must be run in a work tree"):
		return Repo{}, fmt.Errorf(
			"%s is in a bare repository, and in none of its worktrees: work in one of those", folder)
	case err != nil:
		return Repo{}, err
	}
	r := Repo{Dir: top, Environ: environ}
	_, err = r.git().resolve(ctx, "HEAD^{commit}")
	if refused(err) {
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

// ErrUnrelated is Fork's error for two commits that have none.
var ErrUnrelated = errors.New("no history in common")

// Fork returns the commit at which head's history left base's, so that base's later commits are no part of a diff.
func (r Repo) Fork(ctx context.Context, base, head Hash) (Hash, error) {
	fork, err := r.git().hash(ctx, "merge-base", string(base), string(head))
	if refused(err) {
		return "", fmt.Errorf("the base %.12s has %w with the work in %s: "+
			"choose another --base, or deepen a shallow clone", base, ErrUnrelated, r.Dir)
	}
	return fork, err
}

// Diff writes the whole patch from one commit or tree to another.
func (r Repo) Diff(ctx context.Context, base, head Hash, w io.Writer) error {
	return r.git().diffTree(ctx, w, base, head, nil, "--patch", "--binary")
}

// diffTree compares two commits or trees in the same way, whatever the user's settings and the files' attributes.
func (g runner) diffTree(ctx context.Context, w io.Writer, base, head Hash, paths []string, options ...string) error {
	private, err := g.private(ctx)
	if err != nil {
		return err
	}
	// From an empty folder, no .gitattributes can pass a text file off as binary.
	g, empty, err := g.scratch()
	if err != nil {
		return err
	}
	defer empty.discard()
	settings := g.options
	g = g.at(private, string(empty))
	g.options = append(g.options, settings...)
	g = g.set("core.attributesFile=/dev/null").set("diff.suppressBlankEmpty=false")
	return g.stream(ctx, nil, w, slices.Concat([]string{
		"diff-tree", "-r", "--find-renames", "--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none",
	}, options, []string{"--end-of-options", string(base), string(head), "--"}, paths)...)
}

// entry is a file or a submodule in a tree.
type entry struct {
	path      string
	hash      Hash
	submodule bool
}

// entries visits each of a tree's, or at least those at the paths given.
func (g runner) entries(ctx context.Context, tree Hash, visit func(entry) error, near ...string) error {
	return g.scan(ctx, func(record string) error {
		about, path, _ := strings.Cut(record, "\t")
		return visit(entry{
			path, Hash(about[strings.LastIndexByte(about, ' ')+1:]), strings.HasPrefix(about, "160000 "),
		})
	}, narrowed(near, "ls-tree", "-r", "-z", "--full-tree", string(tree))...)
}

// gitlinks returns a tree's submodules.
func (g runner) gitlinks(ctx context.Context, tree Hash) (links []entry, err error) {
	err = g.entries(ctx, tree, func(e entry) error {
		if e.submodule {
			links = append(links, e)
		}
		return nil
	})
	return links, err
}

// change is how a file differs from its entry in the index or a tree.
type change struct {
	path, oldMode, newMode, status string
	old, new                       Hash
}

const gitlinkMode = "160000"

func (c change) submodule() bool { return c.oldMode == gitlinkMode || c.newMode == gitlinkMode }

// rawDiff reads the records of a command that was given -z and --raw. header takes those that name a commit.
func rawDiff(visit func(change) error, header func(Hash)) func(string) error {
	var about []string
	return func(record string) error {
		if about != nil {
			c := change{record, about[0], about[1], about[4], Hash(about[2]), Hash(about[3])}
			about = nil
			return visit(c)
		}
		if fields, ok := strings.CutPrefix(record, ":"); ok {
			about = strings.Fields(fields)
		} else {
			header(Hash(record))
		}
		return nil
	}
}

// differences returns what one of git's diff commands finds.
func (g runner) differences(ctx context.Context, command string, args ...string) (found []change, err error) {
	err = g.scan(ctx, rawDiff(func(c change) error {
		found = append(found, c)
		return nil
	}, nil), append([]string{command, "-z", "--raw", "--no-renames"}, args...)...)
	return found, err
}

// between returns every difference from one commit or tree to another.
func (g runner) between(ctx context.Context, from, to Hash) ([]change, error) {
	if from == to {
		return nil, nil
	}
	return g.differences(ctx, "diff-tree", "-r", "--ignore-submodules=none", string(from), string(to), "--")
}

// changes visits each file that differs from the index, submodules aside.
func (g runner) changes(ctx context.Context, visit func(change) error) error {
	return g.scan(ctx, rawDiff(visit, nil), "diff-files", "-z", "--raw", "--ignore-submodules=all")
}

// writeTree does not make sure of each file's object, which a partial clone would fetch.
var writeTree = []string{"write-tree", "--missing-ok"}

// apply makes some changes in the index.
func (g runner) apply(ctx context.Context, changes []change) error {
	if len(changes) == 0 {
		return nil
	}
	var removed, set []string
	for _, c := range changes {
		line := fmt.Sprintf("%s %s\t%s", c.newMode, c.new, c.path)
		if c.status == "D" {
			removed = append(removed, line)
		} else {
			set = append(set, line)
		}
	}
	return g.stream(ctx, records(append(removed, set...)), nil, "update-index", "-z", "--index-info")
}

func pathsOf(changes []change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.path
	}
	return paths
}

func setOf(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, path := range slices.Concat(lists...) {
		set[path] = true
	}
	return set
}
