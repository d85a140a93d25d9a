package dispatch

import (
	"context"
	"errors"
	"fmt"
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

// Tend looks at the pane of a job at the head of its queue, and does what that
// calls for. watched is how long a supervisor has been at work without a break.
func (d *Dispatcher) Tend(ctx context.Context, id job.ID, watched time.Duration) (job.Job, error) {
	j, s, err := d.load(ctx, id)
	switch {
	case err != nil || !j.Active():
		return j, err
	case j.Stage() == job.Finishing:
		return d.Validate(ctx, j)
	case j.To == job.Human && j.Stage() == job.Queued:
		return d.handToPerson(ctx, j)
	case j.Route() != job.ToPane:
		return j, nil
	case !j.Open() && (s.Status != session.Running || s.Run.Agent != j.Process):
		return d.Revise(ctx, j, func(c *job.Change) { c.Delivery.Interrupt = false })
	case s.Status != session.Running, held(j, s), j.Status == job.Running && s.Run.Agent != j.Process:
		return j, nil
	}
	look := d.Console.Look(ctx, s)
	if ctx.Err() != nil {
		return j, nil
	}
	if look.Err != nil && j.Watch.BlindSince.IsZero() {
		d.Log.Warn("look at a pane", "session", s.Name, "error", look.Err)
	}
	// An acknowledgement that is already in the mailbox overrides the screen.
	j, err = d.Collect(ctx, j)
	if err != nil {
		return j, err
	}
	j, move, err := d.judge(ctx, j, s, look, watched)
	if err != nil {
		return j, err
	}
	if line, ok := j.Line(move); ok {
		return d.prompt(ctx, j, s, look, move, line)
	}
	switch move {
	case job.TypePointer:
		return d.deliver(ctx, j, s, look)
	case job.TryLogin:
		return d.prompt(ctx, j, s, look, move, j.LoginLine())
	case job.PressEnter:
		err = d.Console.Send(ctx, s, look, sdk.Stroke{Key: sdk.KeyEnter}, func(now session.Look) bool {
			return now.Holds(s.Typed[0].Text)
		})
	case job.ClearOwnLine:
		err = d.Console.ClearOwnLine(ctx, s, look)
	case job.Interrupt:
		err = d.Console.Interrupt(ctx, s, look)
	case job.Halt:
		err = d.Console.Halt(ctx, s, look)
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
func (d *Dispatcher) judge(
	ctx context.Context, j job.Job, s session.Session, look session.Look, watched time.Duration,
) (job.Job, job.Move, error) {
	trial := job.Change{Job: j, Now: proc.Now()}
	trial.Wake()
	move := trial.Judge(look, s.Typed, watched)
	if trial.Job == j {
		return j, move, nil
	}
	if len(trial.Notices) > 0 && look.Err == nil {
		d.keep(ctx, j.ID, d.gather(ctx, s))
	}
	j, err := d.change(ctx, j, func(tx *registry.Tx, c *job.Change) error {
		move = c.Judge(look, s.Typed, watched)
		if len(c.Notices) == 0 || look.State != sdk.StateNeedsLogin || look.Since.IsZero() {
			return nil
		}
		// Every job in the queue meets the same missing login, and the person is told once.
		// Each try of it is a new refusal, so the lapse lasts until a job is delivered.
		now, err := tx.Session(ctx, s.ID)
		if err != nil || now.LoginTold.Equal(look.Since) || !now.LoginTold.IsZero() && c.Status == job.Pending {
			c.Notices = nil
			return err
		}
		now.LoginTold = look.Since
		return tx.SaveSession(ctx, now)
	})
	return j, move, err
}

// prompt types one of mam's sentences to the agent of a running job.
func (d *Dispatcher) prompt(
	ctx context.Context, j job.Job, s session.Session, look session.Look, move job.Move, line session.TypedLine,
) (job.Job, error) {
	_, err := d.Registry.ChangeSession(ctx, s.ID, func(_ *registry.Tx, now *session.Session) error {
		now.NoteTyped(line)
		return nil
	})
	if err == nil && move == job.PointToReply {
		err = d.leaveReply(ctx, j)
	}
	if err == nil {
		err = d.Console.Send(ctx, s, look, sdk.Stroke{Line: line.Text}, session.Look.Ready)
		if !pane.NothingSent(err) {
			return j, err
		}
	}
	j, undoErr := d.Revise(ctx, j, func(c *job.Change) { c.Unprompt(move) })
	return j, errors.Join(err, undoErr)
}

// refuse ends a job whose mailbox cannot be made.
func (d *Dispatcher) refuse(ctx context.Context, j job.Job, cause error) (job.Job, error) {
	return d.end(ctx, j, job.Because(job.TargetNotFound, fmt.Sprintf("its mailbox cannot be made: %v", cause)),
		evidence{})
}

var errOvertaken = errors.New("the job or its session changed before delivery")

// deliver writes the brief, records the delivery and only then types, so that no crash can type a pointer twice.
func (d *Dispatcher) deliver(ctx context.Context, j job.Job, s session.Session, look session.Look) (job.Job, error) {
	if err := d.writeBrief(ctx, j, s.Run.Mam); err != nil {
		return d.refuse(ctx, j, err)
	}
	line := j.PointerLine()
	delivered, err := d.change(ctx, j, func(tx *registry.Tx, c *job.Change) error {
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
		now.LoginTold = time.Time{}
		now.NoteTyped(line)
		return tx.SaveSession(ctx, now)
	})
	if errors.Is(err, errOvertaken) {
		return j, nil
	}
	if err != nil {
		return j, err
	}
	err = d.Console.Send(context.WithoutCancel(ctx), s, look, sdk.Stroke{Line: line.Text}, session.Look.Ready)
	if pane.NothingSent(err) {
		return d.Revise(ctx, delivered, func(c *job.Change) { c.Undeliver(err.Error()) })
	}
	d.Console.Label(ctx, s)
	return delivered, err
}
