package pane

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/bell"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

const (
	// strayAfter is how long a waiting hook may belong to no dialog: the screen can lag behind it.
	strayAfter = 2 * time.Second
	// hiddenFor is the longest that a hook may hide a dialog. Until it shows, the agent's own clocks run on.
	hiddenFor = 20 * time.Second
	// recheck is how often an open dialog is looked at for its hook's sake. An answer in the pane may send no signal.
	recheck = 30 * time.Second
	// Among a crowd of panes, signals are acted on together, at each gathering. Among fewer, routine looks
	// come as often as a pulse could call for one.
	crowd     = 10
	gathering = 250 * time.Millisecond
)

// Ear follows the session of one job between looks. It wakes its owner when a look is worth taking,
// and lets go of the hooks that should not wait. It is for one goroutine's use.
type Ear struct {
	console *Console
	job     job.ID
	wake    chan<- struct{}
	// heard is the pane that it follows, and stop ends that.
	heard session.Pane
	stop  func()
}

// Ear returns an ear that hears nothing until it is tuned.
func (c *Console) Ear(id job.ID, wake chan<- struct{}) *Ear {
	return &Ear{console: c, job: id, wake: wake, stop: func() {}}
}

// Tune turns the ear to the agent that the job's session runs now, if it has one.
func (e *Ear) Tune(ctx context.Context) {
	j, err := e.console.registry.Job(ctx, e.job)
	if err != nil || j.Session == 0 {
		return
	}
	s, err := e.console.registry.Session(ctx, j.Session)
	if err != nil || s.Run.Agent.PID == 0 || s.Run.Pane == e.heard {
		return
	}
	e.stop()
	l := &listener{console: e.console, session: s, spool: spool.In(s.Run.Dir), wake: e.wake}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	if rung, err := l.spool.Listen(); err == nil { // an agent without hooks has only its pulse
		running.Go(func() { l.listen(ctx, rung) })
	}
	e.console.join(l)
	e.heard = s.Run.Pane
	e.stop = func() {
		e.console.leave(l)
		cancel()
		running.Wait()
	}
}

// Close stops listening.
func (e *Ear) Close() { e.stop() }

// listener follows one life of an agent.
type listener struct {
	console *Console
	session session.Session
	spool   spool.Spool
	wake    chan<- struct{}

	// hidden is the signal whose waiting hook hides a dialog, if any.
	hidden atomic.Int64
	// stamp is the pane's at the last pulse, and rested that with which it last came to rest.
	stamp, rested mux.Stamp
}

func (l *listener) listen(ctx context.Context, rung *bell.Listener) {
	defer rung.Close()
	var owned sdk.SignalID
	for {
		var again <-chan time.Time
		before, pause := owned, time.Duration(0)
		owned, pause = l.seeToHooks(ctx)
		if owned != before {
			l.rouse()
		}
		if pause > 0 {
			again = time.After(pause)
		}
		select {
		case <-ctx.Done():
			return
		case <-again:
		case <-rung.C:
			if l.console.crowded() {
				time.Sleep(proc.UntilNext(gathering))
			}
			l.rouse()
		}
	}
}

// seeToHooks lets go of the waiting hooks that belong to no open dialog. It returns
// the one that does, and how soon to come again if any still waits.
func (l *listener) seeToHooks(ctx context.Context) (owned sdk.SignalID, pause time.Duration) {
	waiting := slices.DeleteFunc(l.spool.Signals(), func(s sdk.Signal) bool { return !s.Waiting })
	var look session.Look
	if len(waiting) > 0 {
		look = l.look(ctx)
	}
	var hidden sdk.SignalID
	for _, signal := range waiting {
		age, next := time.Since(signal.At).Abs(), proc.UntilNext(recheck)
		belongs := look.State == sdk.StateBlocked && look.Dialog.Hook == signal.ID
		switch {
		case ctx.Err() != nil: // the next supervisor sees to it
		case belongs && !look.Dialog.Hidden:
			owned = signal.ID
		case belongs && age < hiddenFor:
			owned, hidden, next = signal.ID, signal.ID, min(next, hiddenFor-age)
		case age < strayAfter:
			next = proc.UntilNext(gathering)
		default:
			l.spool.LetGo(signal.ID)
		}
		pause = min(cmp.Or(pause, next), next)
	}
	before := l.hidden.Swap(int64(hidden))
	if hidden != 0 && int64(hidden) != before {
		reveal(ctx, l)
	}
	return owned, pause
}

// look reads the session afresh, since an adapter may go by its conversation and by what mam has typed.
func (l *listener) look(ctx context.Context) session.Look {
	s, err := l.console.registry.Session(ctx, l.session.ID)
	if err != nil || s.Run.Agent != l.session.Run.Agent {
		s = l.session
	}
	return l.console.Look(ctx, s)
}

func (l *listener) rouse() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}
