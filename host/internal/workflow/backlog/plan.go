package backlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/planfile"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

// PlanRequest asks an agent to draft the tasks that reach a goal.
type PlanRequest struct {
	Goal        string
	Agent       string
	Permissions sdk.Permissions
	Plan        task.Plan
	// Head is the commit that the caller has checked out.
	Head git.Hash
	Say  func(format string, args ...any)
	// Usher may take a person to an agent that has stopped at a dialog.
	Usher func(context.Context, session.Session, error) (session.Session, error)
	// Await returns a job once it has ended.
	Await func(context.Context, job.ID) (job.Job, error)
}

const (
	plannersCheckout = "plan"
	// AnswersFolder is beside the checkouts, and keeps each answer as a file that can be imported.
	AnswersFolder = "answers"
	// planning is the role of a planner's session. It is not the role by which a loop finds its planner.
	planning session.Role = "task-plan"
)

// Plan has an agent draft tasks in a checkout of mam's own, and imports them held.
func (b Backlog) Plan(ctx context.Context, req PlanRequest) (task.Batch, Imported, error) {
	if err := loop.CheckTask([]byte(req.Goal)); err != nil {
		return task.Batch{}, Imported{}, err
	}
	p := planner{b.open(task.Run{Orders: task.Orders{Permissions: req.Permissions}, Plan: req.Plan}), req}
	batch, err := p.draft(ctx)
	if err != nil {
		return batch, Imported{}, err
	}
	batch.Proposal = fmt.Sprintf("%s drafted it, so read it before you release it", req.Agent)
	imported, err := b.Import(ctx, batch, false)
	if err != nil {
		err = fmt.Errorf("%w. The plan is kept in %s", err, batch.Drafts[0].Place.File)
	}
	return batch, imported, err
}

type planner struct {
	*shop
	req PlanRequest
}

func (p planner) draft(ctx context.Context) (task.Batch, error) {
	c, err := p.tryClaim(ctx, plannersCheckout)
	if errors.Is(err, git.ErrClaimed) {
		return task.Batch{}, errors.New("another `mam task plan` is at work in this workspace: wait for it to end")
	}
	if err != nil {
		return task.Batch{}, err
	}
	defer c.Release()
	board, err := p.prepare(ctx, c)
	if err != nil {
		return task.Batch{}, err
	}
	s, err := p.startAgent(ctx, c, launch.Request{Agent: p.req.Agent, Roles: []session.Role{planning}})
	s, err = p.req.Usher(ctx, s, err)
	if _, kept := errors.AsType[*launch.NotReadyError](err); kept {
		return task.Batch{}, fmt.Errorf("%w\nThen run this command again", err)
	}
	defer func() {
		if err := p.dismiss(context.WithoutCancel(ctx), s.Name); err != nil {
			p.req.Say("mam: warning: %v", err)
		}
	}()
	if err != nil {
		return task.Batch{}, err
	}
	return p.converse(ctx, s, board.PlanningBrief(p.req.Goal, c.Path))
}

// prepare stops a planner that an earlier command has left in the checkout, and fills that with what tasks would
// start from: the caller's commit, or the integration branch if that is ahead of it.
func (p planner) prepare(ctx context.Context, c checkout) (*task.Board, error) {
	sessions, err := p.Registry.Sessions(ctx, p.Workspace)
	var left []session.Name
	for _, s := range sessions {
		if s.Spec.Folder == c.Path && !s.Finished() {
			left = append(left, s.Name)
		}
	}
	if err := cmp.Or(err, p.dismiss(ctx, left...)); err != nil {
		return nil, err
	}
	board, stored, err := p.Read(ctx)
	if err != nil {
		return nil, err
	}
	tips, err := p.repo.Tips(ctx, cmp.Or(stored.Run.Orders.Into, task.DefaultBranch))
	if err != nil {
		return nil, err
	}
	commit := cmp.Or(tips[0].Commit, p.req.Head)
	ahead, err := p.repo.Contains(ctx, commit, p.req.Head)
	if err != nil {
		return nil, err
	}
	if !ahead {
		commit = p.req.Head
	}
	p.req.Say("Starting %s on a checkout of %.12s, without uncommitted changes.", p.req.Agent, commit)
	return board, c.Show(ctx, commit, commit)
}

// converse sends an answer that cannot be read back once.
func (p planner) converse(ctx context.Context, s session.Session, brief []byte) (task.Batch, error) {
	first, err := p.ask(ctx, s, brief)
	if err != nil {
		return task.Batch{}, err
	}
	batch, unreadable := p.read(first)
	if unreadable == nil {
		return batch, nil
	}
	p.req.Say("The answer cannot be read, so it goes back: %v", unreadable)
	last := first
	second, err := p.ask(ctx, s, task.PlanningBriefAgain(brief, string(first.text), unreadable))
	if err == nil {
		last = second
		batch, err = p.read(second)
	}
	if err != nil {
		return batch, fmt.Errorf("%w\nNo task was added. Correct the answer, and then: mam task import %s",
			err, text.Quote(last.path))
	}
	return batch, nil
}

// answer is what a planner has reported, and the file that keeps it.
type answer struct {
	path string
	text []byte
}

func (p planner) ask(ctx context.Context, s session.Session, brief []byte) (a answer, err error) {
	j, err := p.Jobs.Submit(ctx, dispatch.Request{
		Workspace: p.Workspace, To: s.Name, Prompt: brief, Title: text.Line("plan: "+p.req.Goal, 80),
		Terms: p.plan.Terms,
	})
	if err == nil {
		j, err = p.req.Await(ctx, j.ID)
	}
	if err != nil {
		return a, err
	}
	if j.Status != job.Completed {
		return a, fmt.Errorf("%s made no plan (%s): `mam job show %s` has what it said",
			p.req.Agent, text.Line(cmp.Or(j.Detail, string(j.Status)), 300), j.ID)
	}
	_ = mailbox.Remove(j) // `mam job prune` names one that stays
	a.text, err = p.Registry.Text(ctx, j.ID, registry.Result)
	if err != nil {
		return a, err
	}
	if len(a.text) == 0 {
		a.text = []byte(j.Detail)
	}
	a.path = filepath.Join(p.plan.Shelf, AnswersFolder, string(j.ID)+".md")
	if err := cmp.Or(os.MkdirAll(filepath.Dir(a.path), 0o700), os.WriteFile(a.path, a.text, 0o600)); err != nil {
		return a, fmt.Errorf("keep the answer, which `mam job show %s` has: %w", j.ID, err)
	}
	return a, nil
}

// read takes only a check list. Its keys are its file's own, so no answer can change a task that exists.
func (p planner) read(a answer) (task.Batch, error) {
	reader := planfile.Reader{Name: git.Place{Workspace: p.Workspace}.Name, Now: time.Now()}
	batch, err := reader.File(a.path, a.text)
	switch {
	case err != nil:
		return batch, err
	case batch.Format != planfile.CheckList && batch.Format != planfile.SpecKit:
		return batch, fmt.Errorf("%s is not a Markdown check list", a.path)
	case !slices.ContainsFunc(batch.Drafts, func(d task.Draft) bool { return d.Standing == task.Wanted }):
		return batch, fmt.Errorf("%s has no open task", a.path)
	}
	return batch, nil
}
