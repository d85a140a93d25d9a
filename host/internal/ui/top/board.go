package top

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/recovery"
	"mam.local/mam/sdk"
)

// newest is how many of the latest jobs are shown, besides all that are open.
const newest = 20

// Board reads a workspace: its tasks, sessions, jobs and loops, and what among them needs a person.
type Board struct {
	Workspace string
	Registry  *registry.Registry
	Inbox     Inbox
	// Command begins each suggested command: mam, with what it needs to reach this workspace.
	Command string
}

// Inbox is what a board needs of answer.Inbox.
type Inbox interface {
	Survey(ctx context.Context, workspace string) ([]launch.Standing, error)
	Answer(ctx context.Context, id need.ID, typed string) (need.Record, string, error)
}

// Once looks at the workspace one time. It returns the snapshot, and a function that writes it as a frame.
func (b Board) Once(ctx context.Context) (Snapshot, func(io.Writer), error) {
	standings, lookErr := b.Inbox.Survey(ctx, b.Workspace)
	read, err := b.read(ctx, new(task.Board))
	err = errors.Join(lookErr, err)
	if err != nil {
		return Snapshot{}, nil, err
	}
	f := b.frame(read, standings)
	return f.snapshot(), func(w io.Writer) {
		lines := []string{f.summary()}
		for _, r := range f.rows(time.Now(), math.MaxInt) {
			lines = append(lines, r.marked(false)...)
		}
		_, _ = io.WriteString(w, strings.Join(lines, "\n")+"\n") // the caller's writer keeps its own error
	}, nil
}

// records are what the registry holds. Reading them needs no multiplexer.
type records struct {
	needs []view.Need
	// broken is set while `mam recover` is needed.
	broken   bool
	sessions []session.Session
	jobs     []job.Job
	loops    []loop.Loop
	// ofTasks are the loops of tasks that own any of the jobs.
	ofTasks map[loop.ID]loop.Loop
	backlog backlogState
	workers map[string]fleet.Worker
}

// read reads the records. Of the tasks it reads only those that have changed since it last had the board.
func (b Board) read(ctx context.Context, board *task.Board) (records, error) {
	sessions, sessionsErr := b.Registry.UnfinishedSessions(ctx, b.Workspace)
	jobs, jobsErr := b.Registry.Jobs(ctx, b.Workspace, newest)
	loops, loopsErr := b.Registry.OpenLoops(ctx, b.Workspace)
	ofTasks, ofTasksErr := b.Registry.TaskLoopsOf(ctx, jobs)
	backlog, backlogErr := b.readBacklog(ctx, board)
	needs, needsErr := view.NeedsOf(ctx, b.Registry, b.Workspace, func(string) string { return b.Command })
	workers, workersErr := b.Registry.Workers(ctx)
	err := errors.Join(needsErr, sessionsErr, jobsErr, loopsErr, ofTasksErr, backlogErr, workersErr)
	return records{needs, recovery.Needed(ctx, b.Registry), sessions, jobs, loops, ofTasks, backlog, workers}, err
}

// frame is all that is shown at one time.
type frame struct {
	needs    []view.Need
	broken   bool
	sessions []view.Session
	jobs     []job.Job
	loops    []loop.Loop
	ofTasks  map[loop.ID]loop.Loop
	backlog  backlogState
}

// frame joins the records with the last look at the sessions, which may be older or missing.
func (b Board) frame(r records, last []launch.Standing) frame {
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
	standings := view.All(r.sessions, func(s session.Session) launch.Standing {
		st, ok := seen[s.ID]
		if !ok || st.Session.Status != s.Status || st.Session.Run.Agent != s.Run.Agent {
			st = launch.Standing{}
			st.Look.State = sdk.StateUnknown
		}
		st.Session = s
		st.Queue = queues[s.ID]
		return st
	})
	return frame{
		needs:    r.needs,
		broken:   r.broken,
		sessions: slices.Concat(view.All(standings, view.OfStanding), view.OfWorkers(r.jobs, r.workers)),
		jobs:     r.jobs,
		loops:    r.loops,
		ofTasks:  r.ofTasks,
		backlog:  r.backlog,
	}
}

// Snapshot is the dashboard for a program.
type Snapshot struct {
	Needs    []view.Need    `json:"needs"`
	Sessions []view.Session `json:"sessions"`
	Loops    []view.Loop    `json:"loops"`
	Jobs     []view.Job     `json:"jobs"`
	// Tasks are those that are under way, paused or failed. TaskCounts counts all.
	Tasks      []view.Task `json:"tasks"`
	TaskCounts view.Counts `json:"task_counts"`
	Run        view.Run    `json:"run"`
	// Recover is set while `mam recover` is needed.
	Recover bool `json:"recover"`
}

func (f frame) snapshot() Snapshot {
	return Snapshot{
		Needs:      f.needs,
		Sessions:   append([]view.Session{}, f.sessions...),
		Loops:      view.All(f.loops, view.OfLoop),
		Jobs:       view.All(f.jobs, view.OfJob),
		Tasks:      view.All(f.backlog.tasks, func(t shownTask) view.Task { return t.Task }),
		TaskCounts: f.backlog.counts,
		Run:        f.backlog.run,
		Recover:    f.broken,
	}
}
