// Package clean finds what mam holds on disk for a workspace, and removes what is finished. In doubt it keeps a thing,
// and says why.
//
// A task's row goes first, in a transaction that fails if a person has taken the task up again. What the task leaves
// is found by its loops and sessions, whose rows go last. So a second clean finishes one that was killed.
package clean

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/purge"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/backlog"
)

// Cleaner acts on one workspace, for one caller.
type Cleaner struct {
	Registry *registry.Registry
	Place    git.Place
	Backlog  backlog.Backlog
	Jobs     *dispatch.Dispatcher
	Purger   *purge.Purger
	// Prunable lists the jobs that ended before a time, and that nothing open needs.
	Prunable func(ctx context.Context, before time.Time) ([]job.Job, error)
	// Settings returns today's, which say how a checkout is torn down. Unallowed is set if they may lack that.
	Settings  func(context.Context) (task.Plan, error)
	Unallowed error
}

// Request says what to remove.
type Request struct {
	// Before is the time by which a thing must have ended.
	Before time.Time
	// Names, if there are any, are the only tasks, loops and checkouts to remove. Their unlanded work goes too.
	Names []string
	// Conversations has those of the tasks erased.
	Conversations bool
}

// Plan is what a workspace holds, and how to remove those parts that may go.
type Plan struct {
	Items []*Item

	request   Request
	repo      git.Repo
	shelf     string
	tasks     []task.Task
	loops     map[loop.ID]*loopItems
	refs      []doomed[git.Ref]
	files     []doomed[file]
	sessions  []doomed[spentSession]
	checkouts []doomed[string]
	jobs      []doomed[job.Job]
	events    fate
}

// survey is a plan in the making.
type survey struct {
	Cleaner
	*Plan
	named named
	// noRepo is why git cannot be asked, if it cannot.
	noRepo error

	board     *task.Board
	last      task.ID
	stored    task.Backlog
	sizes     registry.Sizes
	allLoops  []loop.Loop
	allJobs   []job.Job
	allAgents []session.Session
	steps     []registry.Mirror
	// leaving are the tasks that this plan removes.
	leaving  map[task.ID]bool
	listings map[purge.Query][]purge.Listed
}

// Survey returns what [Cleaner.Remove] would do. It removes nothing.
func (c Cleaner) Survey(ctx context.Context, req Request) (*Plan, error) {
	s := survey{
		Cleaner: c, Plan: &Plan{request: req, loops: map[loop.ID]*loopItems{}},
		leaving: map[task.ID]bool{}, listings: map[purge.Query][]purge.Listed{},
	}
	for _, step := range []func(context.Context) error{
		s.read, s.readNames, s.surveyTasks, s.surveyLoops, s.surveyJobs, s.surveySessions, s.surveyShelf,
	} {
		if err := cmp.Or(step(ctx), context.Cause(ctx)); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(s.Items, func(a, b *Item) int {
		return slices.Index(Kinds(), a.Kind) - slices.Index(Kinds(), b.Kind)
	})
	return s.Plan, nil
}

func (s *survey) read(ctx context.Context) (err error) {
	r, workspace := s.Registry, s.Place.Workspace
	s.repo, s.noRepo = git.Open(ctx, s.Place.Home(), s.Backlog.Environ)
	_ = s.Backlog.Survey(ctx) // old marks only keep more, and git's trouble is met again below
	var errs [8]error
	s.shelf, errs[0] = backlog.Shelf(r.Dir(), workspace)
	s.sizes, errs[1] = r.Sizes(ctx, workspace)
	// Each is read before its owner, so that nothing new seems to have lost that.
	s.allJobs, errs[2] = r.Jobs(ctx, workspace, -1)
	s.allAgents, errs[3] = r.Sessions(ctx, workspace)
	s.allLoops, errs[4] = r.AllLoops(ctx, workspace)
	s.last, errs[5] = r.LastTask(ctx, workspace)
	s.board, s.stored, errs[6] = s.Backlog.Read(ctx)
	s.steps, errs[7] = r.OpenStepsIn(ctx, workspace)
	return cmp.Or(errs[:]...)
}

// tooNew returns that reason for what has changed at a time, if it holds.
func (s *survey) tooNew(changed time.Time) string {
	return when(!s.named.some() && !changed.Before(s.request.Before), whyNew)
}

func (s *survey) runIsOpen() bool { return s.stored.Run.Open(s.stored.Run.Owner.Life()) }

// Covers fails if another plan would remove anything that this one would not.
func (p *Plan) Covers(other *Plan) error {
	agreed := map[Item]bool{}
	for _, item := range p.Items {
		agreed[Item{Kind: item.Kind, Name: item.Name}] = item.Goes()
	}
	for _, item := range other.Items {
		if item.Goes() && !agreed[Item{Kind: item.Kind, Name: item.Name}] {
			return fmt.Errorf("the %s %s was not in the plan that you saw, so nothing was removed: run this again",
				item.Kind, item.Name)
		}
	}
	return nil
}
