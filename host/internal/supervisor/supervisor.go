// Package supervisor is the clockwork: the lock that makes one process per
// registry responsible for its jobs, the wake-ups and the timers. It holds no rules, knows no
// workflow by name, and keeps nothing that the registry lacks, so it may be killed at any moment.
package supervisor

import (
	"context"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow"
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

// Supervisor minds the jobs at the heads of the queues, and ticks the workflows.
type Supervisor struct {
	Registry  *registry.Registry
	Jobs      Jobs
	Workflows []workflow.Workflow
	// Announce tells the person whatever is waiting to be told.
	Announce func(context.Context) error
	Mail     MailWatch
	// Listen gives a job an ear, which sends on wake when its route has news. It may be nil.
	Listen func(id job.ID, wake chan<- struct{}) Ear
	Log    hclog.Logger
	// Mam is this program.
	Mam string
}

// Jobs is what a supervisor needs of a dispatcher. watched is how long it has been at work without a break.
type Jobs interface {
	Settle(ctx context.Context, id job.ID, watched time.Duration) (job.Job, error)
	Tend(ctx context.Context, id job.ID, watched time.Duration) (job.Job, error)
	Finish(ctx context.Context, id job.ID) error
}

// MailWatch wakes a minder when its mailbox changes. It only saves time: every mailbox is also read on a timer.
type MailWatch interface {
	Watch(mailbox string, wake chan<- struct{})
	Forget(mailbox string)
}

// Ear follows whoever does a job. Tune turns it to whoever that is now.
type Ear interface {
	Tune(ctx context.Context)
	Close()
}

// Run supervises until shortly after the last work. It returns at once if another supervisor runs.
func (s Supervisor) Run(ctx context.Context) error {
	built := builtAt(s.Mam)
	for ctx.Err() == nil {
		l, err := acquire(s.Registry.Dir(), built)
		if l == nil {
			return err
		}
		err = (&shift{Supervisor: s, minded: map[job.ID]*minder{}}).work(ctx, l)
		l.release()
		if err != nil {
			return err
		}
		// Work may have come while the lock said that someone would see to it.
		if needed, err := anyWork(ctx, s.Registry, s.Workflows); err != nil || !needed {
			return err
		}
	}
	return nil
}
