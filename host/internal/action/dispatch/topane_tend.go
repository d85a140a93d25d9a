package dispatch

import (
	"context"
	"errors"
	"time"

	"mam.local/mam/host/internal/action/pane"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// commandGrace is how long a cancelled job's commands get to end by themselves.
const commandGrace = 2 * time.Second

// Tend looks at the job's pane, and does what that calls for.
func (r toPane) Tend(ctx context.Context, j job.Job, watched time.Duration) (job.Job, error) {
	s, err := r.session(ctx, j)
	switch {
	case err != nil:
		return j, err
	case !j.Open() && (s.Status != session.Running || s.Run.Agent != j.Process):
		return r.jobs.Revise(ctx, j, func(c *job.Change) { c.Delivery.Interrupt = false })
	case s.Status != session.Running, held(j, s), j.Status == job.Running && s.Run.Agent != j.Process:
		return j, nil
	}
	look := r.panes.Look(ctx, s)
	if ctx.Err() != nil {
		return j, nil
	}
	if look.Err != nil && j.Watch.BlindSince.IsZero() {
		r.log.Warn("look at a pane", "session", s.Name, "error", look.Err)
	}
	seen, current, err := r.jobs.See(ctx, s, look, j)
	if err != nil || !current {
		return j, err
	}
	s.Wait = seen.Wait
	// An acknowledgement that is already in the mailbox overrides the screen.
	j, err = r.jobs.Collect(ctx, j)
	if err != nil {
		return j, err
	}
	j, move, err := r.judge(ctx, j, s, look, watched)
	if err != nil {
		return j, err
	}
	if line, ok := j.Line(move); ok {
		return r.prompt(ctx, j, s, look, move, line)
	}
	switch move {
	case job.TypePointer:
		return r.deliver(ctx, j, s, look)
	case job.TryLogin:
		return r.prompt(ctx, j, s, look, move, j.LoginLine())
	case job.PressEnter:
		err = r.panes.Send(ctx, s, look, sdk.Stroke{Key: sdk.KeyEnter}, func(now session.Look) bool {
			return now.Holds(s.Typed[0].Text)
		})
	case job.ClearOwnLine:
		err = r.panes.ClearOwnLine(ctx, s, look)
	case job.Interrupt:
		err = r.panes.Interrupt(ctx, s, look)
	case job.Halt:
		err = r.panes.Halt(ctx, s, look)
	case job.EndCommands:
		err = proc.EndOwn(ctx, commandGrace, look.StartedSince(j.Delivered), s.Run.Keeper, s.Run.Agent)
	default:
	}
	if pane.NothingSent(err) {
		err = nil
	}
	return j, err
}

// judge applies the rules to a look, and records what they decide before anything is typed.
func (r toPane) judge(
	ctx context.Context, j job.Job, s session.Session, look session.Look, watched time.Duration,
) (job.Job, job.Move, error) {
	trial := r.jobs.trial(j)
	trial.Meet(s.Wait)
	move := trial.Judge(look, s.Typed, watched)
	if trial.Job == j {
		return j, move, nil
	}
	if len(trial.Notices) > 0 && look.Err == nil {
		r.jobs.keep(ctx, j.ID, r.gather(ctx, s))
	}
	j, err := r.jobs.change(ctx, j, func(_ *registry.Tx, c *job.Change) error {
		c.Meet(s.Wait)
		move = c.Judge(look, s.Typed, watched)
		return nil
	})
	return j, move, err
}

// prompt types one of mam's sentences to the agent of a running job.
func (r toPane) prompt(
	ctx context.Context, j job.Job, s session.Session, look session.Look, move job.Move, line session.TypedLine,
) (job.Job, error) {
	_, err := r.registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		now.NoteTyped(line, r.registry.Now().Wall)
		return nil
	})
	if err == nil && move == job.PointToReply {
		err = r.jobs.leaveReply(ctx, j)
	}
	if err == nil && move == job.PointToNote {
		err = r.jobs.publish(ctx, j)
	}
	if err == nil {
		err = r.panes.Send(ctx, s, look, sdk.Stroke{Line: line.Text}, session.Look.Ready)
		if !pane.NothingSent(err) {
			return j, err
		}
	}
	j, undoErr := r.jobs.Revise(ctx, j, func(c *job.Change) { c.Unprompt(move) })
	return j, errors.Join(err, undoErr)
}

var errOvertaken = errors.New("the job or its session changed before delivery")

// deliver writes the brief, records the delivery and only then types, so that no crash can type a pointer twice.
func (r toPane) deliver(ctx context.Context, j job.Job, s session.Session, look session.Look) (job.Job, error) {
	if err := r.jobs.writeBrief(ctx, j, s.Run.Mam); err != nil {
		return r.jobs.refuse(ctx, j, err)
	}
	line := j.PointerLine()
	delivered, err := r.jobs.change(ctx, j, func(tx *registry.Tx, c *job.Change) error {
		now, err := tx.Session(ctx, s.ID)
		if err != nil {
			return err
		}
		gone, err := disowned(ctx, tx.View, c.Job)
		if err != nil {
			return err
		}
		if gone || c.Status != job.Pending || now.Status != session.Running || now.Run.Agent != s.Run.Agent {
			return errOvertaken
		}
		c.Deliver(s.Run.Agent)
		now.NoteTyped(line, c.Now.Wall)
		return tx.SaveSession(ctx, now)
	})
	if errors.Is(err, errOvertaken) {
		return j, nil
	}
	if err != nil {
		return j, err
	}
	err = r.panes.Send(context.WithoutCancel(ctx), s, look, sdk.Stroke{Line: line.Text}, session.Look.Ready)
	if pane.NothingSent(err) {
		return r.jobs.Revise(ctx, delivered, func(c *job.Change) { c.Undeliver(err.Error()) })
	}
	r.panes.Label(ctx, s)
	return delivered, err
}
