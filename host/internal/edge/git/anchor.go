package git

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Anchor is how a checkout stood when a piece of work began.
// By it a freeze tells the work from what else happens there.
type Anchor struct {
	At time.Time
	// Head is a commit, and Branch a full ref, or empty if HEAD was detached.
	Head, Branch string
	// Moves is how many of HEAD's moves since the second of At are not the work's, and Stash the
	// newest entry of the stash.
	Moves int
	Stash string
	// Aside holds a fingerprint of each of mam's own files. One stays out of the work until it is changed or committed.
	Aside map[string]string
	// Gates are the times from and to which a validation ran. What was written then is not the creator's.
	Gates [][2]time.Time
	// Lenient is set once the person has agreed to what their own git settings leave out.
	Lenient bool
}

// Anchor returns how the checkout stands now. own names the files that mam puts in a checkout.
func (r Repo) Anchor(ctx context.Context, own []string) (Anchor, error) {
	a := Anchor{At: time.Now().UTC(), Aside: map[string]string{}}
	for _, path := range own {
		if sum := r.fingerprint(path); sum != "" && refused(r.git().run(ctx, "cat-file", "-e", "HEAD:"+path)) {
			a.Aside[path] = sum
		}
	}
	r.From = a
	return r.moor(ctx)
}

// Accept returns From, moved so that the checkout as it now stands raises no [Doubt].
func (r Repo) Accept(ctx context.Context) (Anchor, error) {
	var err error
	r.From, err = r.moor(ctx)
	if err != nil {
		return Anchor{}, err
	}
	err = r.staged(ctx, func(s stage) error {
		omitted, err := s.omissions(ctx)
		r.From.Lenient = r.From.Lenient || len(omitted) > 0
		return err
	})
	return r.From, err
}

// moor returns From with the present history.
func (r Repo) moor(ctx context.Context) (Anchor, error) {
	a, g := r.From, r.git()
	head, headErr := r.Resolve(ctx, "HEAD")
	branch, branchErr := g.branch(ctx)
	moves, movesErr := g.reflog(ctx, "HEAD", a.At)
	stash, stashErr := g.tip(ctx, stashRef)
	a.Head, a.Branch, a.Moves, a.Stash = string(head), branch, len(moves), string(stash)
	return a, cmp.Or(headErr, branchErr, movesErr, stashErr)
}

func (r Repo) fingerprint(path string) string {
	content := read(filepath.Join(r.Dir, filepath.Dir(path)), filepath.Base(path))
	if content == "" {
		return ""
	}
	return digest(content)
}

// byCreator reports whether a file last changed during the work, and not during a validation.
func (r Repo) byCreator(path string) bool {
	at := r.writtenAt(path)
	during := func(gate [2]time.Time) bool { return !at.Before(gate[0]) && !at.After(gate[1]) }
	return at.After(r.From.At) && !slices.ContainsFunc(r.From.Gates, during)
}

// Doubt says why a freeze may lack some of the work, or hold what is none of it. The person may overrule it.
type Doubt struct {
	Checkout string
	Reasons  []string
}

func (d *Doubt) Error() string { return "in " + d.Checkout + ", " + strings.Join(d.Reasons, "; and ") }

// checkDoubts takes HEAD with the tree on top of it, and the stage's omissions.
func (r Repo) checkDoubts(ctx context.Context, now Snapshot, omitted []string) error {
	if r.From.Head == "" {
		return nil
	}
	moves, err := r.git().reflog(ctx, "HEAD", r.From.At)
	if err != nil {
		return err
	}
	moves = moves[:max(0, len(moves)-r.From.Moves)]
	strayed, strayErr := r.strayed(ctx, now, moves)
	stashed, stashErr := r.stashed(ctx, now.Tree, moves)
	if err := cmp.Or(strayErr, stashErr); err != nil {
		return err
	}
	reasons := slices.DeleteFunc(append([]string{strayed, stashed}, omitted...), func(r string) bool { return r == "" })
	if len(reasons) > 0 {
		return &Doubt{r.Dir, reasons}
	}
	return nil
}
