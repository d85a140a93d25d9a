package git

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// signingPatience is longer than any key takes that asks nobody anything.
const signingPatience = 20 * time.Second

// SigningError is a commit that could not be signed with nobody there.
type SigningError struct{ Err error }

func (e *SigningError) Error() string {
	return fmt.Sprintf("commit.gpgSign is set and signing failed: unlock your key in gpg-agent or ssh-agent, "+
		"or turn signing off with `git config commit.gpgSign false`: %v", e.Err)
}

func (e *SigningError) Unwrap() error { return e.Err }

// Commit makes a commit as the user, signed if theirs are. It moves no ref, and asks for no passphrase.
func (r Repo) Commit(ctx context.Context, tree Hash, message string, parents ...Hash) (Hash, error) {
	g := r.git()
	signs, err := g.enabled(ctx, "commit.gpgSign")
	if err != nil {
		return "", err
	}
	if !signs {
		return g.commit(ctx, tree, message, unsigned, parents...)
	}
	bounded, cancel := context.WithTimeoutCause(ctx, signingPatience,
		fmt.Errorf("it was still waiting after %s, perhaps for a passphrase or a touch", signingPatience))
	defer cancel()
	commit, err := g.commit(bounded, tree, message, signed, parents...)
	if err == nil || ctx.Err() != nil || !refused(err) && bounded.Err() == nil {
		return commit, err
	}
	// The key is to blame only if the commit can be made without it.
	if _, err := g.commit(ctx, tree, message, unsigned, parents...); err != nil {
		return "", err
	}
	return "", &SigningError{err}
}

// HasIdentity reports whether git knows the user's name and address. If not, commits are made in mam's name.
func (r Repo) HasIdentity(ctx context.Context) bool { return len(r.git().standIn(ctx)) == 0 }

// standIn returns the variables that name mam wherever git can name nobody.
func (g runner) standIn(ctx context.Context) (environ []string) {
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		if g.run(ctx, "var", role+"_IDENT") != nil {
			environ = append(environ, role+"_NAME=mam", role+"_EMAIL=mam@localhost")
		}
	}
	return environ
}

type signing string

const (
	signed   signing = "--gpg-sign"
	unsigned signing = "--no-gpg-sign"
)

func (g runner) commit(ctx context.Context, tree Hash, message string, sign signing, parents ...Hash) (Hash, error) {
	args := []string{"commit-tree", string(sign), string(tree)}
	for _, parent := range parents {
		args = append(args, "-p", string(parent))
	}
	body := strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")) + "\n"
	var out strings.Builder
	err := g.stream(ctx, strings.NewReader(body), &out, args...)
	if refused(err) {
		if names := g.standIn(ctx); len(names) > 0 {
			err = g.with(names...).stream(ctx, strings.NewReader(body), &out, args...)
		}
	}
	return Hash(strings.TrimSpace(out.String())), err
}
