package web

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"golang.org/x/sync/errgroup"

	"mam.local/mam/host/internal/rule/task"
)

// errand is an action that runs a gate, and so may take minutes. Every page shows the latest, until it is dismissed.
type errand struct {
	// Title is empty if there is none.
	Title   string
	Running bool
	Failed  bool
	// Steps are its words of progress so far.
	Steps []string
	outcome
}

// outcome is how an errand has ended.
type outcome struct {
	Words string
	// ToTick are the landed tasks that are still open in their check list or beads, and Offer says where.
	ToTick []task.ID
	Offer  string
}

// errands runs one errand at a time, for as long as the server lasts.
type errands struct {
	ctx   context.Context
	group *errgroup.Group

	mu   sync.Mutex
	last errand
}

func (e *errands) latest() errand {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.last
}

// replace refuses while an errand is running.
func (e *errands) replace(next errand) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.last.Running {
		return fmt.Errorf("%s is still under way: wait for its result", e.last.Title)
	}
	e.last = next
	return nil
}

// progress is told each step of an errand.
type progress = func(format string, args ...any)

// runErrand starts some work, and leaves it to go on.
func (s *Server) runErrand(title string, work func(context.Context, progress) (outcome, error)) error {
	e := &s.errands
	if err := e.replace(errand{Title: title, Running: true}); err != nil {
		return err
	}
	tell := func(change func(*errand)) {
		e.mu.Lock()
		defer e.mu.Unlock()
		change(&e.last)
		s.pulse.beat()
	}
	e.group.Go(func() error {
		result, err := work(e.ctx, func(format string, args ...any) {
			tell(func(now *errand) { now.Steps = append(now.Steps, fmt.Sprintf(format, args...)) })
		})
		if err != nil {
			result = outcome{Words: err.Error()}
		}
		tell(func(now *errand) { now.Running, now.Failed, now.outcome = false, err != nil, result })
		return nil
	})
	return nil
}

func (s *Server) dismissErrand(context.Context, *http.Request) (done, error) {
	return done{}, s.errands.replace(errand{})
}
