package job_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

const id job.ID = "0a1b2c3d"

var (
	line  = job.Job{ID: id}.PointerLine()
	typed = []session.TypedLine{line}
)

func pending() *job.Change {
	c := &job.Change{
		Job: job.Job{ID: id, Terms: job.Terms{
			Budget: time.Hour, Idle: 2 * time.Minute, Queue: 10 * time.Minute, Grace: time.Minute,
		}},
		Now: proc.Instant{Wall: time.Unix(1e9, 0), Boot: "boot"},
	}
	c.Register()
	return c
}

func running() *job.Change {
	c := pending()
	c.Deliver(proc.ID{PID: 1})
	return c
}

func pass(c *job.Change, d time.Duration) {
	c.Now.Wall, c.Now.Awake = c.Now.Wall.Add(d), c.Now.Awake+d
	c.Wake()
}

func showing(state sdk.State, box string) session.Look {
	return session.Look{
		Observation: sdk.Observation{State: state, Box: sdk.Box{Readable: true, Text: box}}, Reading: true,
	}
}

// watch shows the job one look ten times a second, and returns the moves other than Wait.
func watch(c *job.Change, s session.Look, d time.Duration) (moves []job.Move) {
	for range d / (100 * time.Millisecond) {
		pass(c, 100*time.Millisecond)
		if move := c.NextMove(s, typed); move != job.Wait {
			moves = append(moves, move)
		}
	}
	return moves
}

func TestPointerIsTypedOnlyIntoAnEmptyBox(t *testing.T) {
	idle := func(change func(*session.Look)) session.Look {
		s := showing(sdk.StateIdle, "")
		change(&s)
		return s
	}
	limited := func(until int64) session.Look {
		return idle(func(s *session.Look) {
			s.State, s.TurnEnded, s.Until = sdk.StateLimited, true, time.Unix(until, 0)
		})
	}
	for name, c := range map[string]struct {
		look      session.Look
		move      job.Move
		hindrance job.Hindrance
	}{
		"idle":              {showing(sdk.StateIdle, ""), job.TypePointer, ""},
		"limit lifted":      {limited(1), job.TypePointer, ""},
		"own line, wrapped": {showing(sdk.StateIdle, line.Text[:30]+"\n  "+line.Text[30:]), job.ClearOwnLine, ""},
		"own line, halved":  {showing(sdk.StateIdle, line.Text[:30]), job.ClearOwnLine, ""},
		"limit":             {limited(2e9), job.Wait, job.Limit},
		"working":           {showing(sdk.StateWorking, ""), job.Wait, job.Busy},
		"retrying":          {showing(sdk.StateAPIError, ""), job.Wait, job.Busy},
		"dialog":            {showing(sdk.StateBlocked, ""), job.Wait, job.Dialog},
		"login":             {showing(sdk.StateNeedsLogin, ""), job.Wait, job.Login},
		"unknown":           {showing(sdk.StateUnknown, ""), job.Wait, job.Unreadable},
		"no box":            {idle(func(s *session.Look) { s.Box.Readable = false }), job.Wait, job.Unreadable},
		"suspended":         {idle(func(s *session.Look) { s.Reading = false }), job.Wait, job.NotReading},
		"another process": {
			idle(func(s *session.Look) { s.Drift = session.AnotherProcess }), job.Wait, job.Unreachable,
		},
		"no answer": {idle(func(s *session.Look) { s.Err = errors.New("x") }), job.Wait, job.Unreachable},
		"draft":     {showing(sdk.StateIdle, "안녕"), job.Wait, job.Draft},
	} {
		j := pending()
		if move := j.NextMove(c.look, typed); move != c.move || j.Delivery.Hindrance != c.hindrance {
			t.Errorf("%s: move %d, hindrance %q", name, move, j.Delivery.Hindrance)
		}
	}
}

func TestDraftOrDialogNeverGetsAKey(t *testing.T) {
	for _, s := range []session.Look{
		showing(sdk.StateIdle, "mine"), showing(sdk.StateIdle, "Job"), showing(sdk.StateIdle, line.Text+" please"),
		showing(sdk.StateIdle, "no "+line.Text),
		showing(sdk.StateIdle, job.Job{ID: "ffffffff"}.PointerLine().Text), showing(sdk.StateBlocked, line.Text),
	} {
		cancelled := running()
		cancelled.End(job.Cancellation(""))
		for _, c := range []*job.Change{pending(), running(), cancelled} {
			logged := c.Logged
			if moves := watch(c, s, time.Minute); moves != nil || c.Logged > logged+1 {
				t.Errorf("%s at %s %q: moves %v, log %+v", c.Status, s.State, s.Box.Text, moves, c.Events)
			}
		}
		if cancelled.Active() {
			t.Errorf("%s %q: a cancelled job still holds the queue", s.State, s.Box.Text)
		}
	}
}

func TestOnlyEnterIsRepeatedUntilTheAgentAcknowledges(t *testing.T) {
	c, holding := running(), showing(sdk.StateIdle, line.Text)
	if moves := watch(c, holding, 3*time.Second); !slices.Equal(moves, []job.Move{
		job.PressEnter, job.PressEnter, job.PressEnter,
	}) {
		t.Errorf("with its line in the box: %v", moves)
	}
	if moves := watch(c, showing(sdk.StateIdle, ""), time.Minute); moves != nil || c.Delivery.Taken {
		t.Errorf("with an empty box: %v, %+v", moves, c.Delivery)
	}
	c.Hear(job.Event{Kind: job.Started})
	c.Undeliver("late")
	if moves := watch(c, holding, time.Minute); moves != nil || !c.Delivery.Taken || c.Status != job.Running {
		t.Errorf("once acknowledged: %v, %+v", moves, c.Job)
	}
}

func TestCancelInterruptsAndClearsOwnLine(t *testing.T) {
	for _, stuck := range []time.Duration{0, 26 * time.Second} {
		c := running()
		watch(c, showing(sdk.StateIdle, line.Text), stuck)
		c.End(job.Cancellation(""))
		moves := slices.Concat(watch(c, showing(sdk.StateWorking, ""), time.Second),
			watch(c, showing(sdk.StateIdle, line.Text), 3*time.Second),
			watch(c, showing(sdk.StateIdle, ""), time.Second))
		if !slices.Equal(slices.Compact(moves), []job.Move{job.Interrupt, job.ClearOwnLine}) || c.Active() {
			t.Errorf("after %s of Enters: %v, active %v", stuck, moves, c.Active())
		}
	}
}

func TestFirstEndingWinsAndTheSecondIsLogged(t *testing.T) {
	c := running()
	first := job.Because(job.WallClockTimeout, "spent")
	c.End(first)
	c.End(job.Cancellation("late"))
	c.Hear(job.Event{Kind: job.Done})
	if last := c.Events[len(c.Events)-1]; c.Ending != first || c.Active() || last.Seq != 4 || !last.Data.Refused {
		t.Errorf("%+v, %+v", c.Ending, c.Events)
	}
}
