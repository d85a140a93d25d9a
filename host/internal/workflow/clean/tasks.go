package clean

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/task"
)

const whyNamed = "`mam clean ID` removes one even so"

func (s *survey) surveyTasks(ctx context.Context) error {
	awaited := map[task.ID]bool{}
	var merged []task.Task
	for t := range s.board.All() {
		for _, id := range t.After {
			awaited[id] = awaited[id] || t.Status != task.Merged && t.Status != task.Cancelled
		}
		if t.Status == task.Merged && !s.named.some() {
			merged = append(merged, t)
		}
	}
	unlanded := s.unlanded(ctx, merged)
	for t := range s.board.All() {
		if concerned, _ := s.ofTask(t.ID.String()); !concerned {
			continue
		}
		why := unfinished(t)
		if !s.named.some() {
			why = cmp.Or(why, unmerged(t, awaited[t.ID]), unlanded[t.ID], s.tooNew(t.Ended()))
		}
		s.note(Task, t.ID.String(), s.sizes.Tasks[t.ID], why).Named = s.named.some()
		if why == "" {
			s.tasks, s.leaving[t.ID] = append(s.tasks, t), true
		}
	}
	return nil
}

// unfinished says why a task cannot go even by name.
func unfinished(t task.Task) string {
	switch {
	case t.Status != task.Merged && !t.Status.Lost(), t.Intent.Commit != "":
		return whyOpen + ": `mam task cancel ID` ends one"
	case t.Seat.Taken():
		return "a checkout has yet to be given back: `mam task wait`, or `mam task run` if no run is open"
	}
	return ""
}

// unmerged says why a task that has ended may still be wanted.
func unmerged(t task.Task, awaited bool) string {
	untouched := t.Status == task.Cancelled && t.Loop == "" && len(t.Commits) == 0
	switch {
	case untouched && !awaited:
		return ""
	case untouched:
		return "cancelled, and another task waits for it: " + whyNamed
	case t.Status.Lost():
		return fmt.Sprintf("%s, and its work may still be wanted: %s", t.Status, whyNamed)
	case t.Unmerged().Commit != "":
		return "a rework was given up, and never landed: " + whyNamed
	}
	return ""
}

// unlanded asks git which merged tasks their base lacks, and returns the reason of each.
func (s *survey) unlanded(ctx context.Context, merged []task.Task) map[task.ID]string {
	byBase := map[string][]task.Task{}
	for _, t := range merged {
		if len(t.Commits) > 0 {
			into := cmp.Or(t.Into(), s.stored.LastBegun().Orders.Into)
			base := s.stored.Lines[into].Base
			byBase[base] = append(byBase[base], t)
		}
	}
	reasons := map[task.ID]string{}
	for base, tasks := range byBase {
		lacking, err := s.lacking(ctx, base, tasks)
		why := fmt.Sprintf("merged, but git does not find it on %s: `mam task land` lands it, and %s", base, whyNamed)
		if err != nil {
			lacking, why = tasks, whyNoRepo+err.Error()
		}
		for _, t := range lacking {
			reasons[t.ID] = why
		}
	}
	return reasons
}

func (s *survey) lacking(ctx context.Context, base string, tasks []task.Task) ([]task.Task, error) {
	tip, err := s.tipOf(ctx, base)
	if err != nil || tip == "" {
		return tasks, err
	}
	var commits []git.Hash
	for _, t := range tasks {
		for _, c := range t.Standing() {
			commits = append(commits, git.Hash(c.Hash))
		}
	}
	has, err := s.repo.Absorbed(ctx, tip, commits)
	if err != nil {
		return nil, err
	}
	standIns := s.standIns(tasks, has)
	hasStandIn, err := s.repo.Absorbed(ctx, tip, slices.Concat(slices.Collect(maps.Values(standIns))...))
	lacks := func(c task.Commit) bool {
		return !has[git.Hash(c.Hash)] &&
			!slices.ContainsFunc(standIns[c.Hash], func(other git.Hash) bool { return hasStandIn[other] })
	}
	return slices.DeleteFunc(slices.Clone(tasks), func(t task.Task) bool {
		// git sees only the sum of a task's commits, and so misses a rework that undoes some of the work.
		return !slices.ContainsFunc(t.Standing(), lacks) && (len(t.Commits) == 1 || !t.Unlanded() && !t.Gone())
	}), err
}

// standIns returns, for the commits that git has not found on the base, others that have their work.
func (s *survey) standIns(tasks []task.Task, has map[git.Hash]bool) map[string][]git.Hash {
	copies, standIns := map[string][]git.Hash{}, map[string][]git.Hash{}
	for _, line := range s.stored.Lines {
		for _, offer := range line.Offers {
			for _, commit := range offer.Copies {
				copies[commit] = append(copies[commit], git.Hash(offer.Tip))
			}
		}
	}
	for _, t := range tasks {
		for _, c := range t.Standing() {
			if c.Landed && !has[git.Hash(c.Hash)] {
				standIns[c.Hash] = copies[c.Hash]
			}
		}
	}
	return standIns
}

// tipOf returns a base's. For one that has been deleted, as a merged branch is, the user's present branch stands in.
func (s *survey) tipOf(ctx context.Context, base string) (git.Hash, error) {
	if s.noRepo != nil {
		return "", s.noRepo
	}
	here, err := s.repo.Branch(ctx)
	if err != nil {
		here = ""
	}
	for into, line := range s.stored.Lines {
		if here == into || len(line.Outlet(here).Tips) > 0 {
			here = ""
		}
	}
	tips, err := s.repo.Tips(ctx, slices.DeleteFunc([]string{base, here}, func(b string) bool { return b == "" })...)
	for _, tip := range tips {
		if tip.Commit != "" {
			return tip.Commit, nil
		}
	}
	return "", err
}
