package clean

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/workflow/backlog"
)

// loopItems are those of one loop. Its row waits for its parts, which the next clean could not find without it.
type loopItems struct {
	row   *Item
	parts fate
}

func (s *survey) surveyLoops(ctx context.Context) error {
	refs, err := s.refsByOwner(ctx)
	if err != nil {
		return err
	}
	for _, l := range s.allLoops {
		own := refs[string(l.ID)]
		delete(refs, string(l.ID))
		concerned, why := s.judgeLoop(ctx, l, len(own) > 0)
		if !concerned {
			continue
		}
		if s.noRepo != nil {
			why = cmp.Or(why, whyNoRepo+s.noRepo.Error())
		}
		spent := &loopItems{row: s.note(Loop, string(l.ID), s.sizes.Loops[l.ID], why)}
		spent.row.Named, s.loops[l.ID] = slices.Contains(s.named.loops, l.ID), spent
		for _, ref := range own {
			item := s.note(Ref, ref.Name, 0, when(why != "", whyPart))
			spent.parts = append(spent.parts, item)
			if item.Goes() {
				s.refs = append(s.refs, doomed[git.Ref]{fate{item}, ref})
			}
		}
		// Other loops file theirs in the user's checkout.
		if l.Task != "" {
			spent.parts = append(spent.parts, s.surveyReports(l, when(why != "", whyPart))...)
		}
	}
	if !s.named.some() {
		s.noteStrays(refs)
	}
	return nil
}

func (s *survey) refsByOwner(ctx context.Context) (map[string][]git.Ref, error) {
	byOwner := map[string][]git.Ref{}
	if s.noRepo != nil {
		return byOwner, nil //nolint:nilerr // it is each loop's reason to stay
	}
	refs, err := s.repo.OwnRefs(ctx)
	for _, ref := range refs {
		byOwner[ref.Owner()] = append(byOwner[ref.Owner()], ref)
	}
	return byOwner, err
}

// noteStrays lists what mam has put in the user's repository, and no loop of this workspace accounts for.
func (s *survey) noteStrays(refs map[string][]git.Ref) {
	for _, owner := range slices.Sorted(maps.Keys(refs)) {
		why := "no loop of this workspace made them, as after the repository was moved: `git update-ref -d` removes one"
		switch owner {
		case "shared":
			why = "an integration branch's record of what is landed"
		case backlog.WorkersRefs:
			why = "what a worker's slot was last given or has last written: `git update-ref -d` removes one"
		}
		for _, ref := range refs[owner] {
			s.note(Ref, ref.Name, 0, why)
		}
	}
	reports := filepath.Join(s.Place.Home(), loop.Reports)
	if bytes, there := measure(reports); there {
		s.note(Folder, reports, bytes, "loops' reports in your checkout, which are yours to remove")
	}
}

func (s *survey) judgeLoop(ctx context.Context, l loop.Loop, hasRefs bool) (concerned bool, why string) {
	switch {
	case l.Task != "":
		return s.ofTask(l.Task)
	case s.named.some() && !slices.Contains(s.named.loops, l.ID):
		return false, ""
	case l.Open() || l.Active():
		return true, whyOpen + ": `mam loop cancel ID` ends one"
	case s.named.some() || !hasRefs:
		return true, s.tooNew(l.Changed)
	}
	landed, err := s.landed(ctx, l)
	if err != nil {
		return true, whyNoRepo + err.Error()
	}
	return true, cmp.Or(when(!landed, fmt.Sprintf("%s, and on no branch: %s", l.Status, whyNamed)), s.tooNew(l.Changed))
}

// landed reports whether a branch has a loop's last work: any branch exactly, or the user's present one in any way.
func (s *survey) landed(ctx context.Context, l loop.Loop) (bool, error) {
	round, frozen := l.Frozen()
	if !frozen {
		return false, nil
	}
	if exact, err := s.repo.OnBranch(ctx, git.Hash(round.Tree), git.Hash(l.Base)); exact || err != nil {
		return exact, err
	}
	tip, err := s.tipOf(ctx, "")
	if err != nil || tip == "" {
		return false, err
	}
	has, err := s.repo.Absorbed(ctx, tip, []git.Hash{git.Hash(round.Head)})
	return has[git.Hash(round.Head)], err
}

func (s *survey) surveyReports(l loop.Loop, why string) (reports fate) {
	for _, step := range l.Steps {
		if item := s.surveyFile(Report, file{l.Filed(), step.Report()}, why); item != nil && item.Goes() {
			reports = append(reports, item)
		}
	}
	return reports
}
