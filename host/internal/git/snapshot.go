package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot is a checkout's work at one moment.
type Snapshot struct {
	Commit Hash `json:"commit"`
	Tree   Hash `json:"tree"`
}

// Pathspecs of mam's own files, which are no part of anyone's work, and of all else.
var (
	ownFiles  = []string{"--", ":(glob)**/.mam/**", ":(glob)**/.agents/reports/**"}
	workFiles = []string{"--", ".", ":(glob,exclude)**/.mam/**", ":(glob,exclude)**/.agents/reports/**"}
)

// Tree returns the tree that Freeze would make now.
func (r Repo) Tree(ctx context.Context) (Hash, error) {
	g, dir, err := r.git().scratch()
	if err != nil {
		return "", err
	}
	defer dir.discard()
	if err := r.copyIndex(ctx, g, dir.index()); err != nil {
		return "", err
	}
	untracked, err := g.list(ctx, slices.Concat([]string{"ls-files", "-z", "--others", "--exclude-standard"}, workFiles)...)
	if err != nil {
		return "", err
	}
	for _, path := range untracked {
		if name, ok := strings.CutSuffix(path, "/"); ok {
			return "", r.embedded(name)
		}
	}
	err = g.each(ctx, slices.Concat([]string{"add", "--all"}, workFiles), slices.Concat([]string{"reset", "--quiet", "HEAD"}, ownFiles))
	if err != nil {
		return "", err
	}
	tree, err := g.hash(ctx, "write-tree")
	if err == nil {
		err = r.checkSubmodules(ctx, tree)
	}
	if err != nil {
		return "", err
	}
	return tree, nil
}

// Dirty reports whether the tree that Freeze would make differs from HEAD's, or why it could make none.
func (r Repo) Dirty(ctx context.Context) (bool, error) {
	tree, err := r.Tree(ctx)
	if err != nil {
		return false, err
	}
	committed, err := r.git().hash(ctx, "rev-parse", "HEAD^{tree}")
	return tree != committed, err
}

// copyIndex starts from the user's index, which knows the files that were added by force and spares reading the unchanged.
func (r Repo) copyIndex(ctx context.Context, scratch runner, to string) error {
	from, err := r.git().path(ctx, "index")
	if err != nil {
		return err
	}
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return scratch.run(ctx, "read-tree", "HEAD")
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// By the index's own time git tells which files may have changed in the instant that it was written.
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (r Repo) embedded(name string) error {
	return fmt.Errorf("%s in %s is an embedded git repository, whose files no commit here can hold: make it a submodule, ignore it or move it away", name, r.Dir)
}

// submodule returns the checkout at a path, if one is there.
func (r Repo) submodule(path string) (Repo, bool) {
	sub := Repo{filepath.Join(r.Dir, path), r.Environ}
	_, err := os.Lstat(filepath.Join(sub.Dir, ".git"))
	return sub, err == nil
}

// strays reports whether there are files in a submodule that is not checked out, where git never looks.
func (r Repo) strays(submodule string) bool {
	sub, there := r.submodule(submodule)
	return !there && !vacant(sub.Dir)
}

// checkSubmodules refuses work that a tree's hash would not show.
func (r Repo) checkSubmodules(ctx context.Context, tree Hash) error {
	entries, err := r.git().gitlinks(ctx, tree)
	if err != nil {
		return err
	}
	for _, e := range entries {
		sub, ok := r.submodule(e.path)
		if !ok {
			continue
		}
		err := r.git().run(ctx, "config", "--blob", string(tree)+":.gitmodules", "--fixed-value", "--get-regexp", `^submodule\..*\.path$`, e.path)
		if refused(err) {
			return r.embedded(e.path)
		} else if err != nil {
			return err
		}
		if dirty, err := sub.dirty(ctx); err != nil {
			return err
		} else if dirty {
			return fmt.Errorf("the submodule %s in %s has uncommitted changes: commit them there, or undo them", e.path, r.Dir)
		}
	}
	return nil
}

// dirty reports whether the checkout holds work that HEAD lacks.
func (r Repo) dirty(ctx context.Context) (bool, error) {
	now, err := r.Tree(ctx)
	if err != nil {
		return false, err
	}
	committed, err := r.git().resolve(ctx, "HEAD^{tree}")
	return now != committed, err
}

// Freeze commits the checkout as it stands, on top of HEAD, under a ref below refs/mam/.
// The user's index, HEAD and branches stay as they are.
func (r Repo) Freeze(ctx context.Context, ref, message string) (Snapshot, error) {
	g := r.git()
	if err := g.run(ctx, "check-ref-format", ref); refused(err) || !strings.HasPrefix(ref, "refs/mam/") {
		return Snapshot{}, fmt.Errorf("%q is not a valid ref below refs/mam/", ref)
	}
	parent, err := r.Resolve(ctx, "HEAD")
	if err != nil {
		return Snapshot{}, err
	}
	tree, err := r.Tree(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	if last, err := g.line(ctx, "for-each-ref", "--format=%(tree) %(parent) %(refname) %(objectname)", ref); err != nil {
		return Snapshot{}, err
	} else if commit, ok := strings.CutPrefix(last, fmt.Sprintf("%s %s %s ", tree, parent, ref)); ok {
		return Snapshot{Hash(commit), tree}, nil
	}
	commit, err := g.commit(ctx, tree, parent, message)
	if err != nil {
		return Snapshot{}, err
	}
	// The ref has one writer, so a lock on it is that of a killed attempt.
	if lock, err := g.path(ctx, ref+".lock"); err == nil {
		_ = os.Remove(lock) // update-ref names one that stays
	}
	return Snapshot{commit, tree}, g.run(ctx, "update-ref", "--no-deref", ref, string(commit))
}

func (g runner) commit(ctx context.Context, tree, parent Hash, message string) (Hash, error) {
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		if refused(g.run(ctx, "var", role+"_IDENT")) {
			g = g.with(role+"_NAME=mam", role+"_EMAIL=mam@localhost")
		}
	}
	var out strings.Builder
	body := strings.NewReader(strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")) + "\n")
	err := g.stream(ctx, body, &out, "commit-tree", "--no-gpg-sign", "-p", string(parent), string(tree))
	return Hash(strings.TrimSpace(out.String())), err
}

// Land makes a branch of exactly a snapshot's tree: one commit on the snapshot's parent, or
// that parent itself if all the work was committed. It never moves a branch.
func (r Repo) Land(ctx context.Context, branch string, s Snapshot, message string) (Hash, error) {
	g := r.git()
	ref, err := g.branchRef(ctx, branch)
	if err != nil {
		return "", err
	}
	if tip, err := g.tip(ctx, ref); err != nil {
		return "", err
	} else if tip != "" {
		if tree, err := g.resolve(ctx, string(tip)+"^{tree}"); err != nil || tree == s.Tree {
			return tip, err
		}
		return "", fmt.Errorf("the branch %s already exists with other contents, and mam moves no branch: choose another name", branch)
	}
	commit, err := r.Resolve(ctx, string(s.Commit)+"^")
	if err != nil {
		return "", err
	}
	tree, err := g.resolve(ctx, string(commit)+"^{tree}")
	if err == nil && tree != s.Tree {
		commit, err = g.commit(ctx, s.Tree, commit, message)
	}
	if err != nil {
		return "", err
	}
	return commit, g.run(ctx, "update-ref", "--no-deref", ref, string(commit), "")
}

func (g runner) branchRef(ctx context.Context, branch string) (string, error) {
	ref := "refs/heads/" + branch
	err := g.run(ctx, "check-ref-format", ref)
	if refused(err) || branch == "HEAD" || branch == "@" || strings.HasPrefix(branch, "-") {
		return "", fmt.Errorf("%q is not a valid branch name: choose another", branch)
	}
	return ref, err
}

// tip returns what a ref points at, or nothing if there is no such ref.
func (g runner) tip(ctx context.Context, ref string) (Hash, error) {
	hash, err := g.hash(ctx, "show-ref", "--verify", "--hash", ref)
	if refused(err) {
		return "", nil
	}
	return hash, err
}
