package backlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/task"
)

// shop is a run's checkouts and its gate. The checks before a run, the run itself and a landing each open one.
type shop struct {
	Backlog
	orders task.Orders
	plan   task.Plan
	repo   git.Repo

	mu sync.Mutex
	// green holds the trees that have passed this gate with this set-up.
	green map[git.Hash]verdict
	// accounts is by agent.
	accounts map[string]account.Standing
}

func (b Backlog) open(run task.Run) *shop {
	return &shop{
		Backlog: b, orders: run.Orders, plan: run.Plan,
		repo: git.Repo{Dir: run.Plan.Home, Environ: b.Environ}, green: map[git.Hash]verdict{},
		accounts: map[string]account.Standing{},
	}
}

// asRun returns what is fixed of the run.
func (s *shop) asRun() task.Run { return task.Run{Orders: s.orders, Plan: s.plan} }

// A seat has a checkout for its creator, its reviewer and its gate. No agent ever works in a gate's, or in the merge
// queue's, whose claim is also the lock on the integration branch.
const (
	creatorsCheckout  = "work"
	reviewersCheckout = "review"
	gatesCheckout     = "gate"
	queuesCheckout    = "merge"
	checkoutsPerSeat  = 3
)

func atSeat(checkout string, seat int) string { return fmt.Sprintf("%s-%d", checkout, seat) }

// Shelf returns the folder, below a state folder, that holds a workspace's checkouts for tasks.
func Shelf(state, workspace string) (string, error) {
	state, err := filepath.EvalSymlinks(state)
	return filepath.Join(state, "backlogs", filepath.Base(git.Shelf(state, workspace))), err
}

// checkout is one that this process has claimed.
type checkout struct {
	*git.Reusable
	recipe git.Recipe
}

const (
	portsPerCheckout = 10
	// portRanges keeps the default ports below those that the system hands out by itself.
	portRanges = 1200
)

// claim waits for a checkout, in which git commands of a killed run may still be finishing.
func (s *shop) claim(ctx context.Context, name string) (c checkout, err error) {
	proc.Poll(ctx, 2*s.plan.GateTimeout+time.Minute, func() bool {
		c, err = s.tryClaim(ctx, name)
		return !errors.Is(err, git.ErrClaimed)
	})
	return c, err
}

func (s *shop) tryClaim(ctx context.Context, name string) (checkout, error) {
	reusable, err := s.repo.Claim(ctx, s.plan.Shelf, name)
	if err != nil {
		return checkout{}, err
	}
	number, err := s.Registry.CheckoutNumber(ctx, reusable.Path)
	if err != nil {
		reusable.Release()
		return checkout{}, err
	}
	port := s.plan.FirstPort + (number-1)%portRanges*portsPerCheckout
	return checkout{reusable, git.Recipe{
		Setup: git.Setup(s.plan.Setup), Teardown: s.plan.Teardown, Inputs: s.plan.Inputs,
		Variables: []string{
			fmt.Sprint("MAM_PORT=", port), fmt.Sprint("MAM_PORT_COUNT=", portsPerCheckout),
			"MAM_MAIN_CHECKOUT=" + s.plan.Home,
		},
	}}, nil
}

// tearDown runs the teardown command in each checkout that has been set up, and logs those in which it fails.
func (s *shop) tearDown(ctx context.Context) {
	if s.plan.Teardown == "" {
		return
	}
	entries, _ := os.ReadDir(s.plan.Shelf) // without a shelf, nothing has been set up
	for _, entry := range entries {
		if _, err := os.Lstat(filepath.Join(s.plan.Shelf, entry.Name(), ".git")); err != nil {
			continue
		}
		c, err := s.tryClaim(ctx, entry.Name())
		if err == nil {
			err = c.TearDown(ctx, c.recipe)
			c.Release()
		}
		if err != nil && !errors.Is(err, git.ErrClaimed) {
			s.note(ctx, "the teardown of %s failed: %v", entry.Name(), err)
		}
	}
}
