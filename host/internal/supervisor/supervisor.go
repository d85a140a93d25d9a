// Package supervisor is the clockwork: the lock that makes one process per
// registry responsible for its jobs, the wake-ups and the timers. It holds no
// rules and nothing that the registry lacks, so it may be killed at any moment.
package supervisor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
)

const (
	beatEvery = time.Second
	// linger spares the next of a series of jobs the cost of a start.
	linger = 3 * time.Second
	// giveUp is how long a supervisor stays with a registry that it cannot read.
	giveUp = time.Minute
	// longestGap between two beats, beyond which this process must have been suspended.
	longestGap = 3 * beatEvery
)

// Run supervises until shortly after the last job. It returns at once if another supervisor runs.
func Run(ctx context.Context, d *dispatch.Dispatcher, mam string) error {
	built := builtAt(mam)
	for ctx.Err() == nil {
		l, err := acquire(d.Registry.Dir(), built)
		if l == nil {
			return err
		}
		err = supervise(ctx, d, l)
		l.release()
		if err != nil {
			return err
		}
		// A job may have come while the lock said that someone would see to it.
		if active, err := d.Registry.AnyActive(ctx); err != nil || !active {
			return err
		}
	}
	return nil
}

type supervisor struct {
	*dispatch.Dispatcher
	mail *mailWatch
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

func supervise(ctx context.Context, d *dispatch.Dispatcher, l *lock) error {
	work, err := d.Registry.Listen(registry.Work)
	if err != nil {
		return err
	}
	defer work.Close()
	s := &supervisor{Dispatcher: d, mail: watchMail(d.Log)}
	defer s.mail.close()

	ctx, cancel := context.WithCancel(ctx)
	var minders sync.WaitGroup
	defer minders.Wait()
	defer cancel()

	notices := make(chan struct{}, 1)
	minders.Go(func() { s.announce(ctx, notices) })

	nudgeWorkflows := s.workflows(&minders)
	minded := map[job.ID]*minder{}
	beat := time.NewTicker(beatEvery)
	defer beat.Stop()
	for lastWork, lastRead := time.Now(), time.Now(); ; {
		l.beat()
		s.noteBeat()
		if err := d.Registry.CheckFormat(ctx); errors.Is(err, registry.ErrSuperseded) {
			return err
		}
		if err := rotateOwnLog(d.Registry.Dir()); err != nil {
			d.Log.Debug("rotate the log", "error", err)
		}
		ring(notices)
		heads, err := d.Registry.Heads(ctx)
		switch {
		case err != nil && time.Since(lastRead) > giveUp:
			return err
		case err != nil:
			d.Log.Error("list the open jobs", "error", err)
		default:
			lastRead = time.Now()
			slices.Sort(heads)
			for id, m := range minded {
				if _, head := slices.BinarySearch(heads, id); !head {
					m.dismiss()
					delete(minded, id)
				}
			}
			for _, id := range heads {
				if minded[id] == nil {
					m := s.newMinder(ctx, id)
					minded[id] = m
					minders.Go(func() { m.run(ctx) })
				}
			}
			s.load.Store(int64(len(minded)))
		}
		if nudgeWorkflows(ctx) || len(minded) > 0 || s.busy.Load() > 0 || s.announcing() {
			lastWork = time.Now()
		} else if time.Since(lastWork) > linger {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-work.C:
		case <-beat.C:
		}
	}
}

// announce tells the person what there is to tell, apart from the jobs, which it must not hold up.
func (s *supervisor) announce(ctx context.Context, wake <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-wake:
		}
		s.announceStart.Store(time.Now().UnixNano())
		if err := s.Announce(ctx); err != nil {
			s.Log.Error("tell the person", "error", err)
		}
		s.announceStart.Store(0)
	}
}

// announcing leaves out the routine look for notices, which every beat starts.
func (s *supervisor) announcing() bool {
	start := s.announceStart.Load()
	return start != 0 && time.Since(time.Unix(0, start)) > beatEvery/2
}

func (s *supervisor) noteBeat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.lastBeat) > longestGap {
		s.since = time.Now()
	}
	s.lastBeat = time.Now()
}

// watched is how long this supervisor has been at work without a break.
func (s *supervisor) watched() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.lastBeat) > longestGap {
		return 0
	}
	return time.Since(s.since)
}
