package git

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
)

const stashRef = "refs/stash"

// move is an entry of a reflog.
type move struct {
	to   Hash
	what string
}

// reflog returns a ref's moves since the second of a time, newest first. Older ones may expire at any moment.
func (g runner) reflog(ctx context.Context, ref string, since time.Time) (moves []move, err error) {
	err = g.scan(ctx, func(record string) error {
		var m move
		var seconds int64
		about, what, _ := strings.Cut(record, "} ")
		_, err := fmt.Sscanf(strings.Replace(about, "@{", " ", 1), "%s %s %d", &m.to, new(string), &seconds)
		if seconds >= since.Unix() {
			m.what = what
			moves = append(moves, m)
		}
		return err
	}, "log", "--walk-reflogs", "-z", "--no-show-signature", "--ignore-missing", "--date=unix",
		"--format=%H %gD %gs", ref, "--")
	return moves, err
}

var (
	// arrives matches the moves that take HEAD to a commit that was already there.
	arrives = regexp.MustCompile(
		`^(checkout|reset|[bB]ranch): |^[^:]*\((start|finish|abort)\): |^(merge|pull)[^:]*: Fast-forward`)
	// switches captures the branches of a switch.
	switches = regexp.MustCompile(`^checkout: moving from (\S+) to (\S+)$`)
)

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

// strayed says how HEAD is other than the anchor's commit and the commits made here since. A new branch is no stray.
func (r Repo) strayed(ctx context.Context, now Snapshot, moves []move) (string, error) {
	g, from := r.git(), r.From
	began := fmt.Sprintf("%.12s", from.Head)
	if from.Branch != "" {
		began += " on " + strings.TrimPrefix(from.Branch, "refs/heads/")
	}
	if kept, err := g.contains(ctx, now.Commit, Hash(from.Head)); err != nil || !kept {
		return "HEAD no longer has the commit at which the loop began, " + began + ": go back to that history", err
	}
	made := map[Hash]bool{}
	for _, m := range moves {
		made[m.to] = made[m.to] || !arrives.MatchString(m.what)
	}
	added, err := g.line(ctx, "rev-list", "--timestamp", string(now.Commit), "--not", from.Head, "--")
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(added) {
		var seconds int64
		var commit Hash
		if _, err := fmt.Sscan(line, &seconds, &commit); err != nil {
			return "", err
		}
		// With no reflog, a commit's own time is all that there is to go by.
		if !made[commit] && (len(moves) > 0 || seconds < from.At.Unix()) {
			const foreign = "HEAD has commits that were not made in this loop, such as %.12s: " +
				"undo the switch, pull or merge that brought them (the loop began at %s)"
			return fmt.Sprintf(foreign, commit, began), nil
		}
	}
	for i := 1; i < len(moves); i++ {
		left, next := moves[i].to, moves[i-1]
		if !switches.MatchString(next.what) || !made[left] || left == next.to {
			continue
		}
		fork, err := r.Fork(ctx, left, now.Commit)
		if errors.Is(err, ErrUnrelated) {
			continue // such as a branch of web pages
		} else if err != nil {
			return "", err
		}
		if lost, err := r.Undone(ctx, fork, left, now.Tree); err != nil || len(lost) > 0 {
			const behind = "a switch has left behind the commit %.12s, made in this loop, " +
				"with its change to %s: merge it"
			return fmt.Sprintf(behind, left, text.Some(lost)), err
		}
	}
	return "", nil
}

// stashed says if the stash has a part of the work that a tree lacks. All of a repository's checkouts
// share the stash, so an entry counts only if it was made on a branch that this one has been on.
func (r Repo) stashed(ctx context.Context, tree Hash, moves []move) (string, error) {
	entries, err := r.git().reflog(ctx, stashRef, r.From.At)
	if err != nil || len(entries) == 0 {
		return "", err
	}
	branch, err := r.git().branch(ctx)
	if err != nil {
		return "", err
	}
	visited := map[string]bool{"(no branch)": r.From.Branch == "" || branch == ""}
	for _, ref := range []string{branch, r.From.Branch} {
		visited[strings.TrimPrefix(ref, "refs/heads/")] = true
	}
	for _, m := range moves {
		if match := switches.FindStringSubmatch(m.what); match != nil {
			visited[match[1]], visited[match[2]], visited["(no branch)"] = true, true, true
		}
	}
	for i, e := range entries {
		if e.to == Hash(r.From.Stash) {
			break
		}
		on, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(e.what, "WIP on "), "On "), ": ")
		if !visited[on] {
			continue
		}
		if lost, err := r.onlyInStash(ctx, e.to, tree); err != nil || len(lost) > 0 {
			const advice = "the stash has changes to %s: bring them back with `git stash pop stash@{%d}`"
			return fmt.Sprintf(advice, text.Some(lost), i), err
		}
	}
	return "", nil
}

// onlyInStash returns the files whose change is in an entry of the stash, and not in a tree.
func (r Repo) onlyInStash(ctx context.Context, stash, tree Hash) ([]string, error) {
	lost, err := r.Undone(ctx, stash+"^", stash, tree)
	if err != nil || len(lost) > 0 {
		return lost, err
	}
	// A third parent holds the untracked files.
	untracked, err := r.git().resolve(ctx, string(stash)+"^3")
	if refused(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var missing few
	err = r.git().entries(ctx, untracked, func(e entry) error {
		if !r.changedAt(e.path).IsZero() {
			return nil
		}
		return missing.add(e.path)
	})
	return missing, err
}
