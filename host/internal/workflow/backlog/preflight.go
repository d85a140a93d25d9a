package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/task"
)

// preflight checks, while the person is still there, what would otherwise waste a run.
type preflight struct {
	*shop
	req     Request
	setting Setting
	// last is the run before this one.
	last  task.Run
	board *task.Board
}

// run makes all the checks, and completes a run with the tip and the agents that have passed them.
func (p preflight) run(ctx context.Context, run *task.Run) error {
	b, err := p.chooseBase(ctx)
	if err != nil {
		return err
	}
	if err := errors.Join(p.checkDisk(ctx, b.base.Commit), p.checkSigning(ctx, b.base)); err != nil {
		return err
	}
	var tip git.Snapshot
	var gateErr error
	var gate sync.WaitGroup
	gate.Go(func() { tip, gateErr = p.checkGate(ctx, b) })
	agentsErr := p.checkAgents(ctx, run, b.base.Commit)
	gate.Wait()
	run.Tip = tipOf(tip)
	if err := errors.Join(gateErr, agentsErr); err != nil {
		return err
	}
	if err := p.checkWorkers(ctx, run); err != nil {
		return err
	}
	return p.changeLine(ctx, func(_ *registry.Tx, line *task.Line) error {
		line.Begun = true
		return nil
	})
}

// chooseBase keeps the base that the integration branch has. A branch that is yet to be made gets the caller's.
func (p preflight) chooseBase(ctx context.Context) (branches, error) {
	into, here := p.orders.Into, p.setting.Branch
	if err := p.checkInto(ctx); err != nil {
		return branches{}, err
	}
	backlog, err := p.Registry.Backlog(ctx, p.Workspace)
	if err != nil {
		return branches{}, err
	}
	base := backlog.Lines[into].Base
	found, err := p.repo.Tips(ctx, into, cmp.Or(base, into), cmp.Or(here, into))
	if err != nil {
		return branches{}, err
	}
	if was := p.last.Orders.Into; was != into {
		board, err := p.Registry.Board(ctx, p.Workspace)
		if err == nil && slices.Contains(board.ToLand(p.last), was) {
			p.req.Say("mam: warning: this run does not build on what the last one merged into %s, "+
				"which `mam task land --into %[1]s` lands.", was)
		}
	}
	line := backlog.Lines[into]
	mine := line.Begun || line.Start != "" || strings.HasPrefix(into, git.BranchPrefix)
	switch kept := line.Begun && found[0].Commit != "" && found[1].Commit != ""; {
	case kept && here != base && here != into:
		p.req.Say("mam: warning: %s builds on %s, which is not checked out here. To build on this branch, "+
			"give another --into, or land and delete %[1]s.", into, base)
	case kept:
	case here == "":
		return branches{}, errors.New("HEAD is detached, so there is no branch to build on: check one out")
	case here == into:
		return branches{}, fmt.Errorf("%s is checked out, and tasks are merged on a branch of mam's own: "+
			"switch to the branch to build on, or give another --into", into)
	case !mine && found[0].Commit != "" && found[0] != found[2]:
		return branches{}, fmt.Errorf("%s is a branch of yours, and a run moves its branch: give --into a new name, "+
			"or leave it out. `mam task land` then brings the work to %s", into, here)
	default:
		err = p.changeLine(ctx, func(_ *registry.Tx, line *task.Line) error {
			*line = task.Line{Base: here, Start: line.Start}
			return nil
		})
	}
	if err != nil {
		return branches{}, err
	}
	return p.readBranches(ctx)
}

func (p preflight) checkInto(ctx context.Context) error {
	into := p.orders.Into
	if err := p.repo.CheckBranch(ctx, into); err != nil {
		return fmt.Errorf("--into: %w", err)
	}
	sessions, err := p.Registry.Sessions(ctx, p.Workspace)
	for _, s := range sessions {
		if strings.EqualFold(s.Spec.Worktree.Branch, into) {
			return fmt.Errorf("%s is the branch of the session %s: give another --into", into, s.Name)
		}
	}
	return err
}

// spareDisk is what has to stay free beside the checkouts, for builds, logs and the registry.
const spareDisk = 256 << 20

func (p preflight) checkDisk(ctx context.Context, commit git.Hash) error {
	wanted := []string{queuesCheckout}
	for seat := range min(p.orders.Parallel, p.board.Len(), fleet.MostSlots) {
		wanted = append(wanted, atSeat(gatesCheckout, seat+1))
		if task.AnyLocal(p.orders.Agents) {
			wanted = append(wanted, atSeat(creatorsCheckout, seat+1))
		}
		if task.AnyLocal(p.orders.Reviewers) {
			wanted = append(wanted, atSeat(reviewersCheckout, seat+1))
		}
	}
	wanted = slices.DeleteFunc(wanted, func(name string) bool {
		_, err := os.Lstat(filepath.Join(p.plan.Shelf, name))
		return err == nil
	})
	size, err := p.repo.Size(ctx, commit)
	if err != nil {
		return err
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(p.Registry.Dir(), &disk); err != nil {
		return fmt.Errorf("measure the disk of %s: %w", p.Registry.Dir(), err)
	}
	free, needed := disk.Bavail*uint64(disk.Bsize), uint64(size)*uint64(len(wanted))+spareDisk
	if free >= needed {
		return nil
	}
	return fmt.Errorf("the disk of %s has %d MiB free, and this run needs %d: free some, lower --parallel, "+
		"or set MAM_HOME to a folder on another disk", p.Registry.Dir(), free>>20, needed>>20)
}

func (p preflight) checkSigning(ctx context.Context, base git.Snapshot) error {
	if !p.repo.HasIdentity(ctx) {
		p.req.Say("mam: warning: git does not know who you are, so the commits will be by mam: " +
			"set user.name and user.email with `git config`.")
	}
	_, err := p.repo.Commit(ctx, base.Tree, "A trial of signing", base.Commit)
	return err
}

// checkGate brings the integration branch up to date, and returns its tip if the set-up and the gate pass there.
func (p preflight) checkGate(ctx context.Context, b branches) (git.Snapshot, error) {
	c, err := p.claim(ctx, queuesCheckout)
	if err != nil {
		return b.into, err
	}
	defer c.Release()
	lost, _ := p.setBack(ctx, b, git.Hash(p.last.Tip.Commit)) // it is only for a warning
	if lost && p.last.Orders.Into == p.orders.Into {
		p.req.Say("mam: warning: %s was deleted or set back, so this run goes on without tasks that were merged. "+
			"Commit %.12s has them.", p.orders.Into, p.last.Tip.Commit)
	}
	if !p.orders.NoGate {
		p.req.Say("Trying the gate: %s", p.orders.Gate)
	}
	b, err = p.takeBase(ctx, c, b)
	_, red := errors.AsType[redError](err)
	// Tasks can be done while merging waits.
	if _, isNeed := errors.AsType[need](err); isNeed && !red && b.into.Commit != "" {
		p.req.Say("mam: warning: nothing can be merged yet: %v", err)
	} else if err != nil {
		return b.into, err
	}
	v, green := p.passed(b.into.Tree)
	if !green || p.orders.NoGate && p.plan.Setup.Command != "" {
		err = p.confirmGreen(ctx, c, b.into)
		v, _ = p.passed(b.into.Tree)
	} else {
		err = nil
	}
	if v.flaky {
		p.req.Say("mam: warning: the gate is flaky: it passed only at a second try.")
	}
	return b.into, err
}
