package git

import (
	"context"
	"fmt"
	"strings"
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
		return g.commit(ctx, tree, parent, message, unsigned)
	}
	g.attended = true
	commit, err := g.commit(ctx, tree, parent, message, signed)
	if refused(err) {
		return "", fmt.Errorf("commit.gpgSign is set and signing failed, so no branch was made: "+
			"unlock or mend your key, and land again: %w", err)
	}
	return commit, err
}

type signing string

const (
	signed   signing = "--gpg-sign"
	unsigned signing = "--no-gpg-sign"
)

func (g runner) commit(ctx context.Context, tree, parent Hash, message string, sign signing) (Hash, error) {
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		if refused(g.run(ctx, "var", role+"_IDENT")) {
			g = g.with(role+"_NAME=mam", role+"_EMAIL=mam@localhost")
		}
	}
	var out strings.Builder
	body := strings.NewReader(strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")) + "\n")
	err := g.stream(ctx, body, &out, "commit-tree", string(sign), "-p", string(parent), string(tree))
	return Hash(strings.TrimSpace(out.String())), err
}
