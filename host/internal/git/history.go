package git

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const stashRef = "refs/stash"

// move is an entry of a reflog.
type move struct {
	to Hash
	// made is the time of that commit, to the second.
	made time.Time
	what string
}

// reflog returns a ref's moves, newest first.
func (g runner) reflog(ctx context.Context, ref string) (moves []move, err error) {
	err = g.scan(ctx, func(record string) error {
		hash, rest, _ := strings.Cut(record, " ")
		stamp, what, _ := strings.Cut(rest, " ")
		seconds, err := strconv.ParseInt(stamp, 10, 64)
		moves = append(moves, move{Hash(hash), time.Unix(seconds, 0), what})
		return err
	}, "log", "--walk-reflogs", "-z", "--no-show-signature", "--ignore-missing", "--format=%H %ct %gs", ref, "--")
	return moves, err
}

// arrives matches the moves that take HEAD to a commit that was already there.
var arrives = regexp.MustCompile(`^(checkout|reset|branch|Branch): |^[^:]*\((start|finish|abort)\): |^[^:]*: Fast-forward`)

// branch returns the ref that HEAD is on, or nothing.
func (g runner) branch(ctx context.Context) (string, error) {
	ref, err := g.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if refused(err) {
		return "", nil
	}
	return ref, err
}

func (g runner) contains(ctx context.Context, head, commit Hash) (bool, error) {
	err := g.run(ctx, "merge-base", "--is-ancestor", string(commit), string(head))
	if refused(err) {
		return false, nil
	}
	return err == nil, err
}

// strayed says how head is other than the anchor's commit and the commits made here since. A new branch is no stray.
func (r Repo) strayed(ctx context.Context, head Hash) (string, error) {
	g, from := r.git(), r.From
	began := fmt.Sprintf("%.12s", from.Head)
	if from.Branch != "" {
		began += " on " + strings.TrimPrefix(from.Branch, "refs/heads/")
	}
	if kept, err := g.contains(ctx, head, Hash(from.Head)); err != nil || !kept {
		return "HEAD no longer has the commit at which the loop began, " + began + ": go back to that history", err
	}
	moves, err := g.reflog(ctx, "HEAD")
	if err != nil {
		return "", err
	}
	moves = moves[:max(0, len(moves)-from.Moves)]
	if len(moves) == 0 {
		// HEAD has not moved, or there is no reflog to say how.
		branch, err := g.branch(ctx)
		if err != nil || branch == from.Branch || head == Hash(from.Head) {
			return "", err
		}
		return "HEAD has left the branch on which the loop began, " + began + ": switch back", nil
	}
	made := map[Hash]bool{}
	for _, m := range moves {
		made[m.to] = made[m.to] || !arrives.MatchString(m.what)
	}
	added, err := g.line(ctx, "rev-list", string(head), "--not", from.Head, "--")
	if err != nil {
		return "", err
	}
	for commit := range strings.FieldsSeq(added) {
		if !made[Hash(commit)] {
			const foreign = "HEAD has commits that were not made in this loop, such as %.12s: " +
				"undo the switch, pull or merge that brought them (the loop began at %s)"
			return fmt.Sprintf(foreign, commit, began), nil
		}
	}
	for i, m := range moves[:len(moves)-1] {
		left := moves[i+1].to
		if !strings.HasPrefix(m.what, "checkout: ") || !made[left] {
			continue
		}
		if kept, err := g.contains(ctx, head, left); err != nil || !kept {
			return fmt.Sprintf("a switch has left behind the commit %.12s, made in this loop: merge it", left), err
		}
	}
	return "", nil
}

// stashed says if a part of the work has been put in the stash, which all of a repository's checkouts share.
func (r Repo) stashed(ctx context.Context) (string, error) {
	g := r.git()
	entries, err := g.reflog(ctx, stashRef)
	if err != nil || len(entries) == 0 {
		return "", err
	}
	branch, err := g.branch(ctx)
	if err != nil {
		return "", err
	}
	for i, e := range entries {
		if e.to == Hash(r.From.Stash) || e.made.Before(r.From.At.Truncate(time.Second)) {
			break
		}
		for _, ref := range []string{branch, r.From.Branch} {
			name := cmp.Or(strings.TrimPrefix(ref, "refs/heads/"), "(no branch)")
			if strings.HasPrefix(e.what, "WIP on "+name+": ") || strings.HasPrefix(e.what, "On "+name+": ") {
				return fmt.Sprintf("changes have been put in the stash: bring them back with `git stash pop stash@{%d}`", i), nil
			}
		}
	}
	return "", nil
}
