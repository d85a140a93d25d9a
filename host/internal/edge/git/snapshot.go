package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Snapshot is a checkout's work at one moment.
type Snapshot struct {
	Commit Hash `json:"commit"`
	Tree   Hash `json:"tree"`
}

// Freeze commits the checkout as it stands, on top of HEAD, under a ref below refs/mam/.
// The user's index, HEAD and branches stay as they are. The error is a [Doubt] where the person may know better.
func (r Repo) Freeze(ctx context.Context, ref, message string) (Snapshot, error) {
	g := r.git()
	if err := g.run(ctx, "check-ref-format", ref); refused(err) || !strings.HasPrefix(ref, ownRefs) {
		return Snapshot{}, notOwnRef(ref)
	}
	parent, tree, err := r.work(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	last, err := g.line(ctx, "for-each-ref", "--format=%(tree) %(parent) %(refname) %(objectname)", ref)
	if err != nil {
		return Snapshot{}, err
	}
	if commit, ok := strings.CutPrefix(last, fmt.Sprintf("%s %s %s ", tree, parent, ref)); ok {
		return Snapshot{Hash(commit), tree}, nil
	}
	return r.pin(ctx, ref, message, tree, parent)
}

const ownRefs = "refs/mam/"

func isOwnRef(ref string) bool {
	return strings.HasPrefix(ref, ownRefs) && !strings.Contains(ref, "..")
}

func notOwnRef(ref string) error { return fmt.Errorf("%q is not a valid ref below %s", ref, ownRefs) }

// pin commits a tree under one of mam's own refs.
func (r Repo) pin(ctx context.Context, ref, message string, tree, parent Hash) (Snapshot, error) {
	commit, err := r.git().commit(ctx, tree, message, unsigned, parent)
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{commit, tree}, r.Keep(ctx, ref, commit)
}

// Keep saves a commit from git's collector, under a ref below refs/mam/.
func (r Repo) Keep(ctx context.Context, ref string, commit Hash) error {
	if !isOwnRef(ref) {
		return notOwnRef(ref)
	}
	_, common, err := r.folders()
	if err != nil {
		return err
	}
	// The ref has one writer, so a lock on it is that of a killed attempt.
	_ = os.Remove(filepath.Join(common, ref+".lock")) // update-ref names one that stays
	return r.git().run(ctx, "update-ref", "--no-deref", ref, string(commit))
}

// work returns HEAD and the tree on top of it, if that is the whole of the work since From and nothing else.
func (r Repo) work(ctx context.Context) (head, tree Hash, err error) {
	head, err = r.Resolve(ctx, "HEAD")
	if err != nil {
		return "", "", err
	}
	err = r.staged(ctx, func(s stage) error {
		omitted, err := s.omissions(ctx)
		if err != nil {
			return err
		}
		tree, err = s.tree(ctx)
		if err != nil {
			return err
		}
		return r.checkDoubts(ctx, Snapshot{head, tree}, omitted)
	})
	if err != nil {
		return "", "", err
	}
	now, err := r.Resolve(ctx, "HEAD")
	if err == nil && now != head {
		err = fmt.Errorf("HEAD moved in %s while the work was being frozen: let that git command finish", r.Dir)
	}
	return head, tree, err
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
