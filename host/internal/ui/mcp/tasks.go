package mcp

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

// tasksPerPage keeps a long backlog from filling an agent's context.
const tasksPerPage = 100

// taskTools are the tools on one workspace's backlog.
type taskTools struct {
	workspace string
	// unsettled is why no new work is taken, if none is.
	unsettled error
	registry  *registry.Registry
	backlog   backlog.Backlog
}

func taskToolsOf(c *core.Core) taskTools {
	return taskTools{workspace: c.Place.Workspace, unsettled: c.Unsettled, registry: c.Registry, backlog: c.Backlog}
}

type taskQuery struct {
	All  bool   `json:"all,omitempty" jsonschema:"list the merged and cancelled tasks too"`
	From string `json:"from,omitempty" jsonschema:"the id to begin at, such as t101"`
}

func (t taskTools) list(ctx context.Context, in taskQuery) (view.TaskPage, error) {
	from, fromErr := task.ParseID(cmp.Or(in.From, "t1"))
	board, boardErr := t.registry.Board(ctx, t.workspace)
	stored, runErr := t.registry.Backlog(ctx, t.workspace)
	if err := cmp.Or(fromErr, boardErr, runErr); err != nil {
		return view.TaskPage{}, err
	}
	listed, _ := view.Listed(board, in.All)
	listed = slices.DeleteFunc(listed, func(t task.Task) bool { return t.ID < from })
	page := view.TaskPage{Counts: view.CountsOf(board), Run: view.OfRun(stored)}
	if len(listed) > tasksPerPage {
		page.Next, listed = listed[tasksPerPage].ID, listed[:tasksPerPage]
	}
	page.Tasks = view.OfTasks(board, listed)
	return page, nil
}

func (t taskTools) summary(ctx context.Context, _ struct{}) (view.Summary, error) {
	const entries = 40
	s, err := view.ReadSummary(ctx, t.registry, t.workspace, "mam", time.Time{})
	return s.Most(entries), err
}

type proposal struct {
	Title      string   `json:"title" jsonschema:"one line, which becomes the subject of the commit"`
	Goal       string   `json:"goal,omitempty" jsonschema:"all that an agent needs who has not seen your conversation"`
	Acceptance string   `json:"acceptance,omitempty" jsonschema:"how to tell that it is done"`
	After      []string `json:"after,omitempty" jsonschema:"the ids of tasks that have to be merged first"`
	Priority   *uint16  `json:"priority,omitempty" jsonschema:"the lowest goes first; by default 2"`
}

func (t taskTools) propose(ctx context.Context, in proposal) (view.Task, error) {
	after, err := task.ParseIDs(in.After)
	if err := cmp.Or(t.unsettled, err); err != nil {
		return view.Task{}, err
	}
	proposed := task.Task{Title: in.Title, After: after, Priority: task.DefaultPriority}
	if in.Priority != nil {
		proposed.Priority = task.Priority(*in.Priority)
	}
	proposed, err = t.backlog.Propose(ctx, proposed, task.Spec{Goal: in.Goal, Acceptance: in.Acceptance})
	if err != nil {
		return view.Task{}, err
	}
	// How a held task stands depends on no other.
	return view.OfTask(new(task.Board), proposed), nil
}
