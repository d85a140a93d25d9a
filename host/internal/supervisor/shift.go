package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow"
)

// shift is the time for which a supervisor holds the lock.
type shift struct {
	Supervisor
	running sync.WaitGroup
	minded  map[job.ID]*minder
	// load is the number of jobs being minded, which sets the pace of routine looks.
	load atomic.Int64
	// busy counts the minders that have not returned, which includes those finishing an ended job.
	busy atomic.Int64
	// announceStart is when the present round of notices began, or zero.
	announceStart atomic.Int64

	mu sync.Mutex
	// since is when the present unbroken stretch of beats began.
	since, lastBeat time.Time
}

func (s *shift) work(ctx context.Context, l *lock) error {
	bell, err := s.Registry.Listen(registry.Work)
	if err != nil {
		return err
	}
	defer bell.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer s.running.Wait()
	defer cancel()
	notices := make(chan struct{}, 1)
	s.running.Go(func() { s.announce(ctx, notices) })
	crews := make([]crew, len(s.Workflows))
	for i, w := range s.Workflows {
		crews[i] = crew{workflow: w, log: s.Log, running: &s.running, hands: map[workflow.Key]*hand{}}
	}
	beat := time.NewTicker(beatEvery)
	defer beat.Stop()
	for lastWork, lastRead := time.Now(), time.Now(); ; {
		l.beat()
		s.noteBeat()
		if err := s.Registry.CheckFormat(ctx); errors.Is(err, registry.ErrSuperseded) {
			return err
		}
		if err := rotateOwnLog(s.Registry.Dir()); err != nil {
			s.Log.Debug("rotate the log", "error", err)
		}
		ring(notices)
		heads, err := s.Registry.Heads(ctx)
		switch {
		case err != nil && time.Since(lastRead) > giveUp:
			return err
		case err != nil:
			s.Log.Error("list the open jobs", "error", err)
		default:
			lastRead = time.Now()
			s.mind(ctx, heads)
		}
		due := false
		for i := range crews {
			due = crews[i].rouse(ctx) || due
		}
		if due || len(s.minded) > 0 || s.busy.Load() > 0 || s.announcing() {
			lastWork = time.Now()
		} else if time.Since(lastWork) > linger {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-bell.C:
		case <-beat.C:
		}
	}
}

// mind keeps a minder on each of these jobs, and on no other.
func (s *shift) mind(ctx context.Context, heads []job.ID) {
	slices.Sort(heads)
	for id, m := range s.minded {
		if _, head := slices.BinarySearch(heads, id); !head {
			m.dismiss()
			delete(s.minded, id)
		}
	}
	for _, id := range heads {
		if s.minded[id] == nil {
			m := s.newMinder(ctx, id)
			s.minded[id] = m
			s.running.Go(func() { m.run(ctx) })
		}
	}
	s.load.Store(int64(len(s.minded)))
}

// announce tells the person what there is to tell, apart from the jobs, which it must not hold up.
func (s *shift) announce(ctx context.Context, wake <-chan struct{}) {
	for woken(ctx, wake) {
		s.announceStart.Store(time.Now().UnixNano())
		if err := s.Announce(ctx); err != nil {
			s.Log.Error("tell the person", "error", err)
		}
		s.announceStart.Store(0)
	}
}

// announcing leaves out the routine look for notices, which every beat starts.
func (s *shift) announcing() bool {
	start := s.announceStart.Load()
	return start != 0 && time.Since(time.Unix(0, start)) > beatEvery/2
}

func (s *shift) noteBeat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.lastBeat) > longestGap {
		s.since = time.Now()
	}
	s.lastBeat = time.Now()
}

// watched is how long this supervisor has been at work without a break.
func (s *shift) watched() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.lastBeat) > longestGap {
		return 0
	}
	return time.Since(s.since)
}
