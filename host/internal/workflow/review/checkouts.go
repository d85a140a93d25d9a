package review

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

func (d inPlace) Ready(ctx context.Context, l *loop.Loop, i int) (dispatch.Request, error) {
	req := dispatch.Request{To: l.Steps[i].To}
	if !l.Steps[i].Kind.Judges() {
		return req, nil
	}
	return req, d.checkOut(ctx, l, i)
}

func (d inPlace) Changed(ctx context.Context, l loop.Loop, s loop.Step) ([]string, error) {
	return d.repo(l).Changed(ctx, s.Copy.Path(), git.Hash(l.Rounds[s.Round-1].Head))
}

// checkOut brings a reviewer's checkout to the round's commit.
func (d Driver) checkOut(ctx context.Context, l *loop.Loop, i int) error {
	reviewer := l.Steps[i].To
	desk, err := d.Desk(ctx, *l, reviewer)
	if err != nil {
		return err
	}
	if err := mailbox.Prepare(desk); err != nil {
		return err
	}
	c := loop.Copy{
		Folder: desk,
		Rel:    path.Join(path.Dir(job.Mailboxes), "review", string(l.ID), string(reviewer)),
	}
	l.Steps[i].Copy = c
	if !slices.Contains(l.Copies, c) {
		// It is recorded before it is made, so that no crash leaves one that is never cleaned up.
		l.Copies = append(l.Copies, c)
		if err := d.save(ctx, l); err != nil {
			return err
		}
	}
	head := git.Hash(l.Rounds[l.Steps[i].Round-1].Head)
	repo, base := d.repo(*l), git.Hash(l.Base)
	checkout, err := repo.Checkout(ctx, c.Folder, c.Rel, head, git.Setup(l.Setup))
	if err != nil {
		return err
	}
	return repo.Reveal(ctx, checkout, base, head)
}

// leaveDiff puts the whole diff beside a reviewer's checkout, and returns what its brief needs of it.
func (d Driver) leaveDiff(ctx context.Context, l loop.Loop, s loop.Step) (string, error) {
	var first beginning
	write := func(w io.Writer) error {
		return d.repo(l).Diff(ctx, git.Hash(cmp.Or(s.From, l.Base)), git.Hash(l.Rounds[s.Round-1].Head),
			io.MultiWriter(w, &first))
	}
	var err error
	if s.Copy.Folder == "" { // its worker writes the file
		err = write(io.Discard)
	} else {
		err = LeaveDiff(s.Copy, write)
	}
	return string(first), err
}

// LeaveDiff writes the file beside a reviewer's checkout.
func LeaveDiff(c loop.Copy, write func(io.Writer) error) error {
	return inFolder(c.Folder, path.Dir(c.DiffFile()), func(dir *nofollow.Dir) error {
		return dir.Stream(path.Base(c.DiffFile()), write)
	})
}

// beginning keeps just more than a brief quotes of a diff.
type beginning []byte

func (b *beginning) Write(p []byte) (int, error) {
	*b = append(*b, p[:min(len(p), loop.MaxDiff+1-len(*b))]...)
	return len(p), nil
}

// cleanUp removes the reviewers' checkouts of a loop that has ended.
func (d Driver) cleanUp(ctx context.Context, l *loop.Loop) error {
	for _, c := range l.Copies {
		if err := d.repo(*l).RemoveCheckout(ctx, c.Folder, c.Rel); ctx.Err() != nil {
			return nil
		} else if err != nil {
			kept := fmt.Sprintf("the checkout %s is kept: %v", c.Path(), err)
			l.Reason = text.Line(strings.TrimPrefix(l.Reason+"; "+kept, "; "), 1000)
		}
		removeDiff(c)
	}
	l.Copies = nil
	return d.save(ctx, l)
}

// removeDiff removes a reviewer's diff, and the loop's folder if that leaves it empty.
func removeDiff(c loop.Copy) {
	root, err := nofollow.Open(c.Folder)
	if err != nil {
		return
	}
	defer root.Close()
	if own, err := root.Sub(path.Dir(c.Rel)); err == nil {
		_ = own.RemoveDrafts() // one that stays keeps the folder, and harms nothing
		own.Close()
	}
	for _, rel := range []string{c.DiffFile(), path.Dir(c.Rel)} {
		if dir, err := root.Sub(path.Dir(rel)); err == nil {
			_ = dir.Remove(path.Base(rel)) // another reviewer's checkout may still be in the folder
			dir.Close()
		}
	}
}
