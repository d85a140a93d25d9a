package backlog

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
)

// composed is some steps put on a commit. If one conflicts, it has no tip.
type composed struct {
	task.Offer
	stuck     task.Step
	conflicts []string
}

type (
	merger    func(ctx context.Context, base, ours, theirs git.Hash) (git.Merged, error)
	committer func(ctx context.Context, tree git.Hash, message string, parents ...git.Hash) (git.Hash, error)
)

// compose puts the steps that are taken on a commit. It uses them as they are for as long as none is left out, and
// copies the rest.
func (s *shop) compose(
	ctx context.Context, onto git.Hash, steps task.Steps, taken map[string]bool, merge merger, commit committer,
) (made composed, err error) {
	wanted := func(step task.Step) bool { return taken[step.Hash] && !step.Landed && !step.Plain }
	tip, prefix := onto, steps[:steps.Prefix(taken)]
	if slices.ContainsFunc(prefix, wanted) {
		last := prefix[len(prefix)-1]
		ahead, err := s.repo.Contains(ctx, git.Hash(last.Hash), onto)
		if err != nil {
			return made, err
		}
		// What a task has resolved in a merge cannot be copied, so there the two lines are merged.
		resolves := slices.ContainsFunc(prefix, func(s task.Step) bool { return wanted(s) && len(s.Parents) > 1 })
		if ahead || resolves {
			made.Through, tip, steps = last.Hash, git.Hash(last.Hash), steps[len(prefix):]
		}
		if !ahead && resolves {
			merged, err := merge(ctx, "", onto, tip)
			if err != nil || len(merged.Conflicts) > 0 {
				return composed{stuck: last, conflicts: merged.Conflicts}, err
			}
			tip, err = commit(ctx, merged.Tree, "Merge some of "+s.orders.Into, onto, tip)
			if err != nil {
				return made, err
			}
		}
	}
	tree, err := s.repo.TreeOf(ctx, tip)
	for _, step := range steps {
		if err != nil || !wanted(step) || len(step.Parents) == 0 {
			continue
		}
		var merged git.Merged
		merged, err = merge(ctx, git.Hash(step.Parents[0]), tip, git.Hash(step.Hash))
		if err != nil || len(merged.Conflicts) > 0 {
			return composed{stuck: step, conflicts: merged.Conflicts}, err
		}
		made.Copies = append(made.Copies, step.Hash)
		if merged.Tree != tree {
			tree = merged.Tree
			tip, err = commit(ctx, tree, step.Message, tip)
		}
	}
	made.Tip = string(tip)
	return made, err
}

// some returns the tasks that were asked for on the base, as a tree that has passed the gate.
func (l *lander) some(ctx context.Context) (task.Offer, error) {
	made, err := l.compose(ctx, l.base.Commit, l.steps, l.taken, l.checkout.Merge, l.commit)
	if err != nil {
		return made.Offer, err
	}
	if made.Tip == "" {
		return made.Offer, l.conflict(ctx, made)
	}
	tip := git.Snapshot{Commit: git.Hash(made.Tip)}
	tip.Tree, err = l.repo.TreeOf(ctx, tip.Commit)
	if err != nil {
		return made.Offer, err
	}
	passed := l.steps.Gated(made.Tip) || tip.Commit == l.base.Commit
	// The same copies as last time would differ in their dates, and a pull request would seem to have changed.
	if tips := l.outlet.Tips; !passed && len(tips) > 0 {
		last := git.Hash(tips[len(tips)-1])
		tree, _ := l.repo.TreeOf(ctx, last) // it may have been collected as garbage
		if onBase, _ := l.repo.Contains(ctx, last, l.base.Commit); onBase && tree == tip.Tree {
			made.Tip, tip.Commit, passed = string(last), last, true
		}
	}
	if l.orders.NoGate || passed && l.req.Gate == "" {
		return made.Offer, nil
	}
	l.req.Say("Running the gate on %s with only these tasks: %s", l.line.Base, l.orders.Gate)
	v, err := l.gate(ctx, l.checkout, l.base.Commit, tip, 0)
	if err != nil {
		return made.Offer, err
	}
	if !v.passed() {
		return made.Offer, l.red(ctx, v)
	}
	if v.flaky {
		l.req.Say("mam: warning: the gate is flaky: it passed only at a second try.")
	}
	return made.Offer, nil
}

func (l *lander) conflict(ctx context.Context, made composed) error {
	missing := l.leftOut(ctx, made.stuck.Hash, func(file string) bool { return slices.Contains(made.conflicts, file) })
	return fmt.Errorf("nothing was landed: %s conflicts with %s in %s. %s", made.stuck.Task, l.line.Base,
		text.Some(made.conflicts), l.advise(missing))
}

func (l *lander) red(ctx context.Context, v verdict) error {
	if err := l.confirmGreen(ctx, l.checkout, l.base); err != nil {
		return fmt.Errorf("nothing was landed: %w", err)
	}
	var last string
	for _, step := range l.steps {
		if l.taken[step.Hash] {
			last = step.Hash
		}
	}
	missing := l.leftOut(ctx, last, func(file string) bool { return strings.Contains(v.output, path.Base(file)) })
	if len(missing) == 0 {
		missing = l.leftOut(ctx, last, func(string) bool { return true })
	}
	return fmt.Errorf("nothing was landed: the gate fails on %s with only these tasks: %s\n%s", l.line.Base, v,
		l.advise(missing))
}

// leftOut returns the tasks that are not taken and have changed a file that matters: those that merged before a step,
// or else the one that has merged the base since.
func (l *lander) leftOut(ctx context.Context, before string, matters func(file string) bool) (ids []task.ID) {
	past := false
	for _, step := range l.steps {
		past = past || step.Hash == before
		t, err := l.board.Get(step.Task)
		if err != nil || !t.Unlanded() || l.taken[step.Hash] || step.Landed || slices.Contains(ids, t.ID) ||
			past && (t.Takes == "" || len(ids) > 0) {
			continue
		}
		files, _ := l.repo.Between(ctx, git.Hash(step.Hash+"^"), git.Hash(step.Hash)) // it is only for advice
		if slices.ContainsFunc(files, matters) {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

func (l *lander) advise(missing []task.ID) string {
	if len(missing) == 0 {
		return fmt.Sprintf("No task seems to be missing, so the cause may be a commit of yours, or one that was "+
			"reverted. `mam task land` lands all of %s, and has agents merge it with %s if need be",
			l.orders.Into, l.line.Base)
	}
	return fmt.Sprintf("Probably missing: %s. Try: mam task land %s", task.Join(missing, ", "),
		task.Join(sorted(slices.Concat(l.req.Tasks, missing)), " "))
}
