package git_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
)

func TestASwapMayBeRepeatedAndNeverBringsARemovedRefBack(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	p.in(p.root, "git init -q --bare depot.git")
	const ref = "refs/mam/leases/origin/one"
	depot, given := p.Depot(ctx, p.root+"/depot.git"), must(p.Resolve(ctx, "HEAD"))(t)
	work, other := must(p.Wrap(ctx, given, "work", given))(t), must(p.Wrap(ctx, given, "other", given))(t)
	if err := errors.Join(
		depot.Put(ctx, ref, given), depot.Swap(ctx, ref, given, work.Commit), depot.Swap(ctx, ref, given, work.Commit),
	); err != nil {
		t.Fatal(err)
	}
	if err := depot.Swap(ctx, ref, given, other.Commit); !errors.Is(err, git.ErrWithdrawn) {
		t.Errorf("a second result gives %v", err)
	}
	if err := depot.Remove(ctx, ref); err != nil {
		t.Fatal(err)
	}
	for _, late := range []error{depot.Swap(ctx, ref, given, work.Commit), depot.Get(ctx, ref, work.Commit, true)} {
		if !errors.Is(late, git.ErrWithdrawn) {
			t.Errorf("after the removal: %v", late)
		}
	}
	if depot.Put(ctx, "refs/heads/main", given) == nil || len(must(depot.List(ctx, "refs/*"))(t)) > 0 {
		t.Errorf("the remote has %v", must(depot.List(ctx, "refs/*"))(t))
	}
}

func TestADepotThatIsDownIsNotTakenForAWithdrawalAndShowsNoPassword(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	// No program speaks this protocol, so nothing is reached.
	depot, head := p.Depot(ctx, "nowhere://me:hunter2@depot.invalid/x"), must(p.Resolve(ctx, "HEAD"))(t)
	for _, err := range []error{depot.Swap(ctx, "refs/mam/x", head, head), depot.Get(ctx, "refs/mam/x", head, true)} {
		if err == nil || errors.Is(err, git.ErrWithdrawn) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAFetchOutlastsTheMakingOfACheckout(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	const ref = "refs/mam/leases/origin/one"
	p.in(p.Dir, "git clone -q . ../other; cd ../other; git commit -q --allow-empty -m more; git update-ref "+ref+" @")
	depot := p.Depot(ctx, p.root+"/other")
	commit := must(depot.List(ctx, ref))(t)[0].Target
	synctest.Test(t, func(t *testing.T) {
		unlock, fetched := must(proc.Lock(t.Context(), p.Dir+"/.git", 0))(t), make(chan error, 1)
		// This is how `git worktree add` has it for a moment, which is a long one on a busy machine.
		p.in(p.Dir, `git worktree add -q --detach ../half; git rev-parse HEAD | tr 1-9a-f 0 > .git/worktrees/half/HEAD`)
		go func() { fetched <- depot.Get(t.Context(), ref, commit, true) }()
		time.Sleep(20 * time.Second)
		p.in(p.Dir, "git fetch -q ../other "+ref+" 2>&1 | grep -q worktrees/half")
		p.in(p.Dir, "git rev-parse HEAD > .git/worktrees/half/HEAD")
		unlock()
		if err := <-fetched; err != nil {
			t.Error(err)
		}
	})
}

func TestACheckoutIsMadeThoughAnotherNeverGivesUpItsTurn(t *testing.T) {
	p := newProject(t)
	head := must(p.Resolve(t.Context(), "HEAD"))(t)
	synctest.Test(t, func(t *testing.T) {
		unlock, began := must(proc.Lock(t.Context(), p.Dir+"/.git", 0))(t), time.Now()
		defer unlock()
		path := must(p.Checkout(t.Context(), p.root, "review", head, git.Setup{}))(t)
		if took := time.Since(began); took < 20*time.Second || took > time.Minute {
			t.Errorf("it waited %s", took)
		}
		p.in(path, "test $(git rev-parse HEAD) = "+string(head))
	})
}
