package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/backlog"
)

// runFollower shows a backlog's run as it goes, and then how the tasks stand.
type runFollower struct {
	out     *printer
	streams Streams
	backlog backlog.Backlog
}

func (f *factory) runFollower(c *core.Core) runFollower {
	return runFollower{out: f.out, streams: f.streams, backlog: c.Backlog}
}

// runResult is the JSON of `task run` and `task wait`.
type runResult struct {
	Run    view.Run    `json:"run"`
	Counts view.Counts `json:"counts"`
	Tasks  []view.Task `json:"tasks"`
}

// goOn says what a run has been set to do, and follows it, or with detach says how to.
func (f runFollower) goOn(ctx context.Context, detach bool) error {
	board, stored, err := f.backlog.Read(ctx)
	if err != nil {
		return err
	}
	run := view.OfRun(stored)
	if run.Open {
		creator, reviewer := stored.Run.Preferred(task.Task{})
		f.out.say("%s works and %s reviews, from what is committed on %s. %s", creator, reviewer, run.Base,
			run.Standing())
	}
	if !detach {
		return f.follow(ctx, 0)
	}
	f.out.say("Follow it with: mam task wait")
	return f.out.print(resultOf(board, stored), nil)
}

func resultOf(board *task.Board, stored task.Backlog) runResult {
	return runResult{view.OfRun(stored), view.CountsOf(board), view.OfTasks(board, slices.Collect(board.All()))}
}

// follow says each change in a line. On a terminal, what is under way is a table that is redrawn below those lines.
func (f runFollower) follow(ctx context.Context, limit time.Duration) error {
	p := progress{runFollower: f, live: liveBoard{streams: f.streams}, said: map[task.ID]string{}}
	board, stored, err := f.backlog.Follow(ctx, limit, func(board *task.Board, stored task.Backlog) {
		p.show(board, stored.Run)
	})
	p.live.clear()
	if err != nil {
		return fmt.Errorf("%w; the run goes on. Follow it again with `mam task wait`, or end it with `mam task stop`",
			err)
	}
	if err := f.print(ctx, board, stored); err != nil {
		return err
	}
	return codeOfBacklog(board.Outcome())
}

// print sums the backlog up. The JSON has every task instead.
func (f runFollower) print(ctx context.Context, board *task.Board, stored task.Backlog) error {
	mam := f.out.mam()
	needs, err := view.NeedsOf(ctx, f.backlog.Registry, f.backlog.Workspace, func(string) string { return mam })
	if err != nil {
		return err
	}
	return f.out.print(resultOf(board, stored), func(w io.Writer) {
		fmt.Fprint(w, pageFor(f.out, f.streams).fit(view.Summarize(board, stored, needs, mam, time.Time{})))
	})
}

// progress is what a follower has shown.
type progress struct {
	runFollower
	live liveBoard
	// said holds each task's last line, and needs the run's.
	said    map[task.ID]string
	needs   []string
	outlook task.Outlook
	// underWay is as of revision.
	underWay []task.Task
	counts   view.Counts
	revision int64
}

func (p *progress) show(board *task.Board, run task.Run) {
	var news []string
	if board.Revision != p.revision {
		news = p.catchUp(board, run)
	}
	rows := [][]string{{"TASK", "STATUS", "AGENT", "TOOK", "TITLE", "DETAIL"}}
	for _, t := range p.underWay {
		doing := board.Explain(t)
		took := time.Since(t.Began).Round(time.Second).String()
		rows = append(rows, []string{t.ID.String(), string(t.Status), t.Creator, took, text.Line(t.Title, 40), doing})
		if !p.streams.ErrIsTerminal {
			news = p.note(news, t, doing)
		}
	}
	for _, need := range run.Needs() {
		// One that was there at first may have been mended, which the run is about to find.
		if p.needs != nil && !slices.Contains(p.needs, need) && !run.Idle {
			news = append(news, "Waiting for you: "+text.Line(need, 200))
		}
	}
	news = append(news, run.News(p.outlook)...)
	p.needs, p.outlook = run.Needs(), run.Outlook
	if len(news) > 0 {
		p.live.clear()
		p.out.say("%s", strings.Join(news, "\n"))
	}
	p.live.draw(func(w io.Writer, room int) {
		if len(p.underWay) > 0 {
			table(w, rows[:min(len(rows), max(room-1, 2))])
		}
		fmt.Fprintln(w, p.counts)
	})
}

// catchUp returns a line for each task that has come out of its work since the last look.
func (p *progress) catchUp(board *task.Board, run task.Run) (news []string) {
	first := p.revision == 0
	p.revision, p.underWay, p.counts = board.Revision, nil, view.CountsOf(board)
	for t := range board.All() {
		switch {
		case t.Status.UnderWay():
			p.underWay = append(p.underWay, t)
		case t.Loop == "" || t.Changed.Before(run.Began):
		case first:
			p.note(nil, t, view.OfTask(board, t).Note())
		default:
			news = p.note(news, t, view.OfTask(board, t).Note())
		}
	}
	return news
}

// note adds a task's line to the news, unless that is its last one.
func (p *progress) note(news []string, t task.Task, doing string) []string {
	words := strings.TrimSuffix(fmt.Sprintf("%s (%s) is %s: %s", t.ID, text.Line(t.Title, 50), t.Status, doing), ": ")
	if p.said[t.ID] == words {
		return news
	}
	p.said[t.ID] = words
	return append(news, words)
}
