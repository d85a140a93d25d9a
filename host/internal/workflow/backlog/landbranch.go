package backlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
)

// moveBase fast-forwards the base to an offer.
func (l *lander) moveBase(ctx context.Context, offer task.Offer) error {
	whole := offer.Tip == string(l.into.Commit)
	err := l.changeLine(ctx, func(_ *registry.Tx, line *task.Line) error {
		line.Offer(offer)
		return nil
	})
	if err != nil {
		return err
	}
	if err := l.repo.FastForward(ctx, l.line.Base, l.base.Commit, git.Hash(offer.Tip)); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	what := l.orders.Into
	if !whole {
		gained, reverted := l.steps.Carried(l.board, l.taken)
		what = task.Join(slices.Concat(gained, reverted), ", ")
	}
	l.note(ctx, "%s has been landed on %s, at %.12s", what, l.line.Base, offer.Tip)
	for i, step := range l.steps {
		l.steps[i].Landed = step.Landed || l.taken[step.Hash]
	}
	return l.markLanded(ctx, l.board, l.steps.Marks(), func(line *task.Line) {
		line.Surveyed = ""
		if whole {
			line.Taken = offer.Tip
		}
	})
}

// checkOutlet refuses a branch that a landing may not write, before any time is spent on the gate.
func (l *lander) checkOutlet(ctx context.Context) error {
	if l.req.Branch == "" {
		return nil
	}
	backlog, err := l.Registry.Backlog(ctx, l.Workspace)
	if err != nil {
		return err
	}
	for into, line := range backlog.Lines {
		if strings.HasPrefix(strings.ToLower(into)+"/", strings.ToLower(l.req.Branch)+"/") ||
			strings.EqualFold(line.Base, l.req.Branch) {
			return fmt.Errorf("%s is taken by an integration branch or its base: give --branch a new name, "+
				"or leave it out to land on %s", l.req.Branch, l.line.Base)
		}
	}
	if err := l.repo.CheckBranch(ctx, l.req.Branch); err != nil {
		return err
	}
	tip, err := l.outletTip(ctx)
	// A branch named origin/main would hide the remote's.
	if _, unknown := l.repo.Resolve(ctx, l.req.Branch); err == nil && tip == "" && unknown == nil {
		return fmt.Errorf("%s is already a name for something else in git: give --branch a new one", l.req.Branch)
	}
	return err
}

// outletTip returns where the branch that was asked for is, if it is new or as mam left it, and checked out nowhere.
func (l *lander) outletTip(ctx context.Context) (git.Hash, error) {
	tips, err := l.repo.Tips(ctx, l.req.Branch)
	if err != nil {
		return "", err
	}
	switch tip, own := tips[0].Commit, l.line.Outlet(l.req.Branch).Tips; {
	case tip == "" || slices.Contains(own, string(tip)):
		return tip, l.repo.CheckFree(ctx, l.req.Branch)
	case len(own) > 0:
		return "", fmt.Errorf("the branch %s has changed since mam made it, so it stays as it is: "+
			"give --branch a new name", l.req.Branch)
	}
	return "", fmt.Errorf("%s is a branch of yours, and mam moves none of those: give --branch a new name",
		l.req.Branch)
}

// sayWhatIsStale warns of a branch that keeps reverted work, since there is nothing to put in its place.
func (l *lander) sayWhatIsStale() {
	outlet := l.line.Outlet(l.req.Branch)
	if l.req.Pull != nil && l.req.Branch == "" {
		outlet, _ = l.line.Requested(l.req.Tasks)
	}
	for _, id := range outlet.Tasks {
		if t, _ := l.board.Get(id); t.Status == task.Reverted && !t.Unlanded() {
			l.req.Say("mam: warning: %s is left as it was, and may still have %s, which is reverted.",
				cmp.Or(outlet.Request, outlet.Branch), id)
		}
	}
}

// moveOutlet records an offer, and then puts it on the branch that was asked for, if one was.
func (l *lander) moveOutlet(ctx context.Context, offer task.Offer, landing Landing) error {
	l.outlet.Put(offer.Tip, slices.Concat(landing.Tasks, landing.Reverted))
	err := l.changeLine(ctx, func(_ *registry.Tx, line *task.Line) error {
		line.Offer(offer)
		line.Keep(l.outlet)
		return nil
	})
	if err != nil || l.req.Branch == "" {
		return err
	}
	from, err := l.outletTip(ctx)
	if err != nil || from == landing.To {
		return err
	}
	if err := l.repo.MoveBranch(ctx, l.req.Branch, from, landing.To, "mam: land"); err != nil {
		return err
	}
	l.note(ctx, "the branch %s has been left at %.12s, with %s", l.req.Branch, landing.To,
		task.Join(l.outlet.Tasks, ", "))
	return nil
}
