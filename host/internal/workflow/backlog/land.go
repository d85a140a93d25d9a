package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// Landing is what [Backlog.Land] has done.
type Landing struct {
	// Branch is the one that has the result: the base, unless the request names another.
	Base, Into, Branch string
	// From is the base's commit, and To the result. They are the same if there was nothing to land.
	From, To git.Hash
	// Tasks are those whose work the result has gained, and Reverted those whose work it has lost.
	Tasks, Reverted []task.ID
	// Request is the address of the pull request, which is Opened or else updated.
	Request string
	Opened  bool
	// some is set if tasks were named.
	some bool
}

// String tells a person.
func (l Landing) String() string {
	what := text.Count(len(l.Tasks), "task")
	if len(l.Reverted) > 0 {
		what = strings.TrimPrefix(what+" and the revert of "+task.Join(l.Reverted, ", "), "0 tasks and ")
	}
	switch {
	case l.From == l.To && l.some:
		return fmt.Sprintf("Nothing to land: %s lacks nothing of those tasks.", l.Base)
	case l.From == l.To:
		return fmt.Sprintf("Nothing to land: %s has all that is on %s.", l.Base, l.Into)
	case what == "0 tasks" && l.Branch == l.Base:
		return fmt.Sprintf("Landed %s on %s, from %.12s.", l.Into, l.Base, l.From)
	case l.Opened:
		return fmt.Sprintf("Opened a pull request with %s: %s", what, l.Request)
	case l.Request != "":
		return fmt.Sprintf("Updated the pull request, which has %s: %s", what, l.Request)
	case l.Branch != l.Base:
		return fmt.Sprintf("The branch %s has %s on top of %s, which is as it was.", l.Branch, what, l.Base)
	}
	return fmt.Sprintf("Landed %s on %s, from %.12s.", what, l.Base, l.From)
}

// BehindError refuses a landing while a task has yet to merge the base.
type BehindError struct {
	Task task.Task
	Base string
}

func (e *BehindError) Error() string {
	next := "`mam task run` has agents do that"
	if e.Task.Status.Lost() {
		next = fmt.Sprintf("it is %s: `mam task retry %s` and run again, or merge the branches yourself",
			e.Task.Status, e.Task.ID)
	}
	return fmt.Sprintf("nothing was landed: %s has moved, and does not go together with the tasks' work. "+
		"Task %s merges the two, and %s", e.Base, e.Task.ID, next)
}

// LandRequest is a landing. Into and Gate, if set, take the place of the last run's.
type LandRequest struct {
	Into, Gate string
	// Tasks, if any, are landed alone, with what they come after. Branch, if set, gets the result in place of the base.
	Tasks  []task.ID
	Branch string
	// Pull, if set, has the result go to a pull request in place of the base.
	Pull *PullRequest
	// Settle gives an ended run the settings that hold now.
	Settle func(context.Context, task.Run) (task.Run, error)
	// Say is told what is taken along or left out, and of each step that may take a while.
	Say func(format string, args ...any)
}

func (req LandRequest) movesBase() bool { return req.Branch == "" && req.Pull == nil }

// Land brings merged tasks to the base, or to another branch. What it puts there has passed the gate as that tree.
func (b Backlog) Land(ctx context.Context, req LandRequest) (Landing, error) {
	backlog, err := b.Registry.Backlog(ctx, b.Workspace)
	if err != nil {
		return Landing{}, err
	}
	run := backlog.LastBegun()
	run.Orders.Into = cmp.Or(req.Into, run.Orders.Into)
	if !backlog.Lines[run.Orders.Into].Begun {
		return Landing{}, fmt.Errorf("no run has merged into %s, so there is nothing to land: see `mam task run`",
			cmp.Or(run.Orders.Into, task.DefaultBranch))
	}
	l := &lander{shop: b.open(run), req: req}
	if err := l.read(ctx); err != nil {
		return Landing{}, err
	}
	// A plain fast-forward runs no command, so it does not matter which are allowed.
	l.gates = !l.plain()
	if l.gates {
		var done func()
		l.shop, done, err = b.openForGate(ctx, run, req.Gate, req.Settle)
		if err != nil {
			return Landing{}, err
		}
		defer done()
	}
	return l.land(ctx)
}

// openForGate opens a shop for a command that gates: with a run's commands while that is open, and otherwise with
// today's. gate, if set, takes the place of either.
func (b Backlog) openForGate(
	ctx context.Context, run task.Run, gate string, settle func(context.Context, task.Run) (task.Run, error),
) (s *shop, done func(), err error) {
	if gate != "" {
		run.Orders.Gate, run.Orders.GateIsSetting, run.Orders.NoGate = gate, false, false
	}
	if run.Stage == task.Running {
		return b.open(run), func() {}, nil
	}
	run, err = settle(ctx, run)
	s = b.open(run)
	return s, func() { s.tearDown(context.WithoutCancel(ctx)) }, err
}

// lander is a landing under way.
type lander struct {
	*shop
	req LandRequest
	// gates is set if the shop may run commands.
	gates bool
	// checkout is the queue's. A fast-forward of the base does without it, if the queue is at work.
	checkout checkout
	branches
	// current is set if there is no base to take in.
	current bool
	board   *task.Board
	// taken has the steps that are landed.
	taken  map[string]bool
	outlet task.Outlet
	forge  forge
}

func (l *lander) read(ctx context.Context) (err error) {
	l.branches, err = l.readBranches(ctx)
	l.current = true
	if err == nil && l.into.Commit != "" {
		l.current, _, err = l.standing(ctx, l.branches)
	}
	return err
}

// plain reports whether the integration branch can be delivered as it is.
func (l *lander) plain() bool {
	return len(l.req.Tasks) == 0 && l.req.Gate == "" && l.current &&
		(l.into == l.base || l.into.Commit == "" || string(l.into.Tree) == l.line.Green)
}

func (l *lander) land(ctx context.Context) (landing Landing, err error) {
	landing = Landing{
		Base: l.line.Base, Into: l.orders.Into, Branch: cmp.Or(l.req.Branch, l.line.Base), some: len(l.req.Tasks) > 0,
	}
	err = l.checkOutlet(ctx)
	if err == nil && l.req.Pull != nil {
		l.forge, err = l.reachForge(ctx)
	}
	if err == nil {
		err = l.awaitQueue(ctx)
	}
	if err != nil {
		return landing, err
	}
	if l.checkout.Reusable != nil {
		defer l.checkout.Release()
	}
	if err := l.choose(ctx); err != nil {
		return landing, err
	}
	landing.From, landing.To = l.base.Commit, l.base.Commit
	if len(l.taken) == 0 {
		l.sayWhatIsStale()
		return landing, nil
	}
	landing.Tasks, landing.Reverted = l.steps.Carried(l.board, l.taken)
	err = l.deliver(ctx, &landing)
	return landing, err
}

// deliver puts the steps that are taken where the request wants them.
func (l *lander) deliver(ctx context.Context, landing *Landing) (err error) {
	l.outlet = l.line.Outlet(l.req.Branch)
	if l.req.Pull != nil {
		var about []task.ID
		if landing.some {
			about = slices.Concat(l.req.Tasks, landing.Tasks)
		}
		err = l.findRequest(ctx, about)
		landing.Branch = l.outlet.Branch
	}
	offer := task.Offer{Tip: string(l.into.Commit), Through: string(l.into.Commit)}
	if err == nil && landing.some {
		offer, err = l.some(ctx)
	} else if err == nil && !l.plain() {
		err = l.gateWhole(ctx)
	}
	if err != nil {
		return err
	}
	offer.Branch, landing.To = landing.Branch, git.Hash(offer.Tip)
	if l.req.movesBase() {
		return l.moveBase(ctx, offer)
	}
	err = l.moveOutlet(ctx, offer, *landing)
	if err != nil || l.req.Pull == nil || landing.To == landing.From {
		return err
	}
	return l.request(ctx, landing)
}

// gateWhole is for an integration branch that the user has changed, or has given another gate.
func (l *lander) gateWhole(ctx context.Context) error {
	switch {
	case l.orders.NoGate, l.req.Gate == "" && string(l.into.Tree) == l.line.Green:
		return nil
	case !l.gates:
		return fmt.Errorf("the branch %s %w: land again", l.orders.Into, git.ErrMoved)
	}
	l.req.Say("Running the gate on %s: %s", l.orders.Into, l.orders.Gate)
	if err := l.checkGreen(ctx, l.checkout, l.into); err != nil {
		return fmt.Errorf("nothing was landed: %w", err)
	}
	return nil
}

// awaitQueue takes the queue's checkout, unless the base can be fast-forwarded without it.
func (l *lander) awaitQueue(ctx context.Context) (err error) {
	said := false
	proc.Poll(ctx, math.MaxInt64, func() bool {
		l.checkout, err = l.tryClaim(ctx, queuesCheckout)
		if !errors.Is(err, git.ErrClaimed) {
			return true
		}
		// The queue of a run that is under way may be taking the base in as well.
		err = l.read(ctx)
		if err != nil || l.plain() && l.req.movesBase() {
			return true
		}
		if !said {
			l.req.Say("Waiting for the merge that is under way.")
		}
		said = true
		return false
	})
	if l.checkout.Reusable != nil {
		return nil
	}
	return cmp.Or(err, context.Cause(ctx))
}

// choose reads the steps, and says which are to be landed.
func (l *lander) choose(ctx context.Context) (err error) {
	if l.checkout.Reusable != nil {
		err = l.catchUp(ctx)
	}
	if err != nil {
		return err
	}
	l.board, err = l.Registry.Board(ctx, l.Workspace)
	if err == nil && l.checkout.Reusable == nil {
		l.steps, err = l.readSteps(ctx, l.board, l.branches)
	}
	if err != nil {
		return err
	}
	if len(l.req.Tasks) == 0 {
		if !l.branches.landed {
			l.taken = l.steps.Hashes()
		}
		return nil
	}
	choice, err := l.board.Choose(l.steps, l.req.Tasks)
	for _, note := range choice.Notes {
		l.req.Say("%s", note)
	}
	l.taken = choice.Taken
	return err
}

// catchUp surveys the branches. If all is to be landed, the integration branch first takes in a base that has moved.
func (l *lander) catchUp(ctx context.Context) (err error) {
	l.finishMerge(ctx)
	if err := l.read(ctx); err != nil {
		return err
	}
	l.branches, err = l.survey(ctx, l.branches)
	switch {
	case err != nil || l.current || l.branches.landed || len(l.req.Tasks) > 0:
		return err
	case !l.gates:
		return fmt.Errorf("the branch %s %w: land again", l.line.Base, git.ErrMoved)
	}
	l.req.Say("%s has moved, so it is merged into %s first, through the gate.", l.line.Base, l.orders.Into)
	b, err := l.takeSurveyed(ctx, l.checkout, l.branches)
	if err != nil {
		return err
	}
	if b.line.Taken == string(b.base.Commit) {
		l.branches, err = l.survey(ctx, b)
		return err
	}
	if err := l.read(ctx); err != nil {
		return err
	}
	t, err := l.Registry.Task(ctx, l.Workspace, l.line.Taking)
	return cmp.Or[error](err, &BehindError{Task: t, Base: l.line.Base})
}
