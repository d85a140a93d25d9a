package registry

import (
	"context"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
)

// TaskLoopsOf returns, by id, those loops of tasks that own any of some jobs.
func (v View) TaskLoopsOf(ctx context.Context, jobs []job.Job) (map[loop.ID]loop.Loop, error) {
	ids := make([]loop.ID, len(jobs))
	for i, j := range jobs {
		ids[i] = loop.Of(j.Owner)
	}
	listed, err := encode(ids)
	if err != nil {
		return nil, err
	}
	const query = "SELECT body FROM loops WHERE id IN (SELECT value FROM json_each(?)) AND of_task"
	found, err := bodies[loop.Loop](ctx, v, query, listed)
	loops := map[loop.ID]loop.Loop{}
	for _, l := range found {
		loops[l.ID] = l
	}
	return loops, err
}
