package top

import (
	"context"
	"errors"
	"slices"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

// newest is how many of the latest jobs are shown, besides all that are open.
const newest = 20

// records are what the registry holds. Reading them needs no multiplexer.
type records struct {
	sessions []session.Session
	jobs     []job.Job
	loops    []loop.Loop
}

func (d Dashboard) read(ctx context.Context) (records, error) {
	r, here := d.Core.Registry, d.Core.Place.Workspace
	sessions, sessionsErr := r.Sessions(ctx, here)
	jobs, jobsErr := r.Jobs(ctx, here, newest)
	loops, loopsErr := r.OpenLoops(ctx, here)
	return records{sessions, jobs, loops}, errors.Join(sessionsErr, jobsErr, loopsErr)
}

// board is all that one frame shows.
type board struct {
	needs    []Need
	sessions []view.Session
	jobs     []job.Job
	loops    []loop.Loop
}

// board joins the records with the last look at the sessions, which may be older or missing.
func (d Dashboard) board(r records, last []launch.Standing) board {
	seen := map[session.ID]launch.Standing{}
	for _, st := range last {
		seen[st.Session.ID] = st
	}
	queues := map[session.ID][]job.Job{}
	for _, j := range r.jobs {
		if j.Open() {
			queues[j.Session] = append(queues[j.Session], j)
		}
	}
	shown := slices.DeleteFunc(slices.Clone(r.sessions), session.Session.Finished)
	standings := view.All(shown, func(s session.Session) launch.Standing {
		st, ok := seen[s.ID]
		if !ok || st.Session.Status != s.Status || st.Session.Run.Agent != s.Run.Agent {
			st = launch.Standing{}
			st.Look.State = sdk.StateUnknown
		}
		st.Session, st.Queue = s, queues[s.ID]
		return st
	})
	b := board{
		sessions: slices.Concat(view.All(standings, view.OfStanding), view.OfWorkers(r.jobs)), jobs: r.jobs,
		loops: r.loops,
	}
	b.needs = b.findNeeds(d.Command, standings)
	return b
}

// Snapshot is the dashboard for a program.
type Snapshot struct {
	Needs    []Need         `json:"needs"`
	Sessions []view.Session `json:"sessions"`
	Loops    []view.Loop    `json:"loops"`
	Jobs     []view.Job     `json:"jobs"`
}

func (b board) snapshot() Snapshot {
	return Snapshot{
		b.needs, append([]view.Session{}, b.sessions...), view.All(b.loops, view.OfLoop), view.All(b.jobs, view.OfJob),
	}
}
