package git

import (
	"context"
	"fmt"
)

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
		return "", fmt.Errorf("the branch %s already exists with other contents, and mam moves no branch: "+
			"choose another name", branch)
	}
	commit, err := r.Resolve(ctx, string(s.Commit)+"^")
	if err != nil {
		return "", err
	}
	tree, err := g.resolve(ctx, string(commit)+"^{tree}")
	if err == nil && tree != s.Tree {
		commit, err = g.commitAsUser(ctx, s.Tree, commit, message)
	}
	if err != nil {
		return "", err
	}
	return commit, g.run(ctx, "update-ref", "--no-deref", ref, string(commit), "")
}

// commitAsUser signs if the user's commits are signed, which commit-tree does not do by itself.
func (g runner) commitAsUser(ctx context.Context, tree, parent Hash, message string) (Hash, error) {
	signs, err := g.enabled(ctx, "commit.gpgSign")
	if err != nil {
		return "", err
	}
	if !signs {
		return g.commit(ctx, tree, message, unsigned, parent)
	}
	g.attended = true
	commit, err := g.commit(ctx, tree, message, signed, parent)
	if refused(err) {
		return "", fmt.Errorf("commit.gpgSign is set and signing failed, so no branch was made: "+
			"unlock or mend your key, and land again: %w", err)
	}
	return commit, err
}
