package clean

import (
	"cmp"
	"context"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// surveyJobs takes those that `mam job prune` would, but a loop's go and stay with their loop.
func (s *survey) surveyJobs(ctx context.Context) error {
	prunable, err := s.Prunable(ctx, time.Now())
	if err != nil {
		return err
	}
	free := map[job.ID]bool{}
	for _, j := range prunable {
		free[j.ID] = true
	}
	for _, j := range s.allJobs {
		owner := s.loops[loop.Of(j.Owner)]
		why := when(!free[j.ID], "open, or needed by something that is")
		switch {
		case owner != nil:
			why = cmp.Or(when(!owner.row.Goes(), whyPart), why)
		case s.named.some():
			continue
		default:
			why = cmp.Or(why, s.tooNew(j.Ended))
		}
		items := fate{s.note(Job, string(j.ID), s.sizes.Jobs[j.ID], why)}
		if !j.Imported && j.Folder != "" {
			if bytes, there := measure(j.Mailbox()); there {
				items = append(items, s.note(Mailbox, j.Mailbox(), bytes, why))
			}
		}
		if owner != nil && why == "" {
			owner.parts = append(owner.parts, items...)
		}
		if why == "" {
			s.jobs = append(s.jobs, doomed[job.Job]{items, j})
		}
	}
	return nil
}
