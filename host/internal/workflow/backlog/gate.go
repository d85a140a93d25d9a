package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/review"
)

// verdict is how the set-up and the gate went on one tree.
type verdict struct {
	// failure is nil for a pass.
	failure error
	output  string
	// flaky is set for a pass on the second try.
	flaky bool
	// worker is set if it is one's.
	worker string
}

func (v verdict) passed() bool { return v.failure == nil }

// String words a failure, with the end of what was printed.
func (v verdict) String() string {
	const shown = 1500
	return strings.TrimSpace(fmt.Sprintf("%v\n%s", v.failure, text.End(v.output, shown)))
}

// passed returns the pass that a tree has had, if any. With no gate, every tree has.
func (s *shop) passed(tree git.Hash) (verdict, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v, green := s.green[tree]
	return v, green || s.orders.NoGate
}

// gate judges a commit, unless its tree has passed before. base is what it is compared with in a sparse clone.
func (s *shop) gate(ctx context.Context, c checkout, base git.Hash, work git.Snapshot, id task.ID) (verdict, error) {
	if v, green := s.passed(work.Tree); green {
		return v, nil
	}
	return s.gateAfresh(ctx, c, base, work, id)
}

// gateAfresh believes no earlier pass, and no single failure. The error is one that says nothing of the tree.
func (s *shop) gateAfresh(
	ctx context.Context, c checkout, base git.Hash, work git.Snapshot, id task.ID,
) (verdict, error) {
	began := time.Now().UTC()
	v, err := s.tryTwice(ctx, c, base, work.Commit, id)
	if err == nil {
		s.markGate(ctx, c, id, v, began)
		s.remember(work.Tree, v)
	}
	return v, err
}

// keptOfPass is as much of its output as a reviewer is shown.
const keptOfPass = 2000

func (s *shop) remember(tree git.Hash, v verdict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if v.passed() {
		s.green[tree] = verdict{output: strings.Clone(text.End(v.output, keptOfPass)), flaky: v.flaky}
	} else {
		delete(s.green, tree)
	}
}

func (s *shop) tryTwice(ctx context.Context, c checkout, base, commit git.Hash, id task.ID) (verdict, error) {
	v, err := s.try(ctx, c, base, commit, id)
	if err == nil && !v.passed() {
		v, err = s.try(ctx, c, base, commit, id)
		v.flaky = v.passed()
	}
	return v, err
}

func (s *shop) try(ctx context.Context, c checkout, base, commit git.Hash, id task.ID) (verdict, error) {
	if err := c.Show(ctx, base, commit); err != nil {
		return verdict{}, err
	}
	err := c.Prepare(ctx, c.recipe)
	if _, failed := errors.AsType[*git.SetupError](err); failed && ctx.Err() == nil {
		first, rest, _ := strings.Cut(err.Error(), "\n")
		return verdict{failure: setupFailure{errors.New(first)}, output: rest}, nil
	}
	if err != nil || s.orders.NoGate {
		return verdict{}, err
	}
	variables := slices.Clone(c.recipe.Variables)
	if id != 0 {
		variables = append(variables, "MAM_TASK_ID="+id.String())
	}
	check := job.Check{Command: s.orders.Gate, Folder: c.Path, Path: s.plan.Setup.Path, Timeout: s.plan.GateTimeout}
	output, failure := dispatch.RunCheck(ctx, check, s.Environ, nil, variables, nil)
	if ctx.Err() != nil || errors.Is(failure, proc.ErrCutShort) {
		return verdict{}, cmp.Or(context.Cause(ctx), failure)
	}
	v := verdict{failure: failure, output: text.End(output, review.KeptOutput)}
	if failure != nil {
		return v, nil
	}
	changed, err := c.Changed(ctx)
	if len(changed) > 0 {
		const rewritten = "%s changed %s, so what passed is not the tree that it was given: run it, " +
			"and keep its changes"
		v.failure = fmt.Errorf(rewritten, text.Line(check.Command, 200), text.Some(changed))
	}
	return v, err
}

// setupFailure is a verdict's failure when the gate did not get to run.
type setupFailure struct{ error }
