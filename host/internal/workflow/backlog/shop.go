package backlog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mam.local/mam/host/internal/action/keeper"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/task"
)

// shop is a run's checkouts and its gate. A run, the checks before it, a landing and a worker each open one.
type shop struct {
	Backlog
	orders task.Orders
	plan   task.Plan
	began  time.Time
	repo   git.Repo
	// worker is the name of the one whose shop this is, if any.
	worker string
	// courier and slots serve the steps that cross machines.
	courier *courier
	slots   slots

	mu sync.Mutex
	// green holds the trees that have passed this gate with this set-up.
	green map[git.Hash]verdict
	// accounts is by agent.
	accounts map[string]account.Standing
}

func (b Backlog) open(run task.Run) *shop {
	// The gate runs an agent's code, which is not to speak for this machine.
	b.Environ = keeper.WithoutSecrets(b.Environ)
	repo := git.Repo{Dir: run.Plan.Home, Environ: b.Environ}
	return &shop{
		Backlog: b, orders: run.Orders, plan: run.Plan, began: run.Began, repo: repo,
		courier: newCourier(repo, run.Plan), green: map[git.Hash]verdict{}, accounts: map[string]account.Standing{},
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
)

func atSeat(checkout string, seat int) string { return fmt.Sprintf("%s-%d", checkout, seat) }

// at is atSeat, with names of their own for a worker's slots. Its owner may run a backlog in the same clone.
func (s *shop) at(checkout string, seat int) string {
	if s.worker != "" {
		checkout += "-" + s.worker
	}
	return atSeat(checkout, seat)
}

// workerOfCheckout undoes [shop.at].
func workerOfCheckout(name string) string {
	words := strings.Split(name, "-")
	return strings.Join(words[1:max(1, len(words)-1)], "-")
}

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

// lend puts a commit's files on a base in the checkout, for a creator. The work may be what breaks the set-up, and
// mending that is the creator's step, so its failure counts only where there is no work.
func (c checkout) lend(ctx context.Context, base, files git.Hash) error {
	if err := c.Reset(ctx, base, files); err != nil {
		return err
	}
	err := c.Prepare(ctx, c.recipe)
	switch _, failed := errors.AsType[*git.SetupError](err); {
	case failed && files == base:
		return outage{error: err}
	case failed:
		return nil
	}
	return err
}

// present shows a commit in the checkout, for a reviewer, and returns that as a loop knows it.
func (c checkout) present(ctx context.Context, base, head git.Hash) (loop.Copy, error) {
	err := c.Show(ctx, base, head)
	if err == nil {
		err = c.Prepare(ctx, c.recipe)
	}
	// A reviewer can do without the set-up, but what that has changed would be taken for its own doing.
	if _, failed := errors.AsType[*git.SetupError](err); failed {
		err = c.Show(ctx, base, head)
	}
	shelf, name := filepath.Split(c.Path)
	shelves, shelf := filepath.Split(filepath.Clean(shelf))
	return loop.Copy{Folder: filepath.Clean(shelves), Rel: path.Join(shelf, name)}, err
}

// with claims a checkout for as long as some work takes.
func (s *shop) with(ctx context.Context, name string, work func(checkout) error) error {
	c, err := s.claim(ctx, name)
	if err != nil {
		return err
	}
	defer c.Release()
	return work(c)
}

// tearDown runs the teardown command in each checkout that has been set up, and logs those in which it fails.
func (s *shop) tearDown(ctx context.Context) {
	if s.plan.Teardown == "" {
		return
	}
	entries, _ := os.ReadDir(s.plan.Shelf) // without a shelf, nothing has been set up
	for _, entry := range entries {
		_, err := os.Lstat(filepath.Join(s.plan.Shelf, entry.Name(), ".git"))
		if err != nil || workerOfCheckout(entry.Name()) != s.worker {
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
