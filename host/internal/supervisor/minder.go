package supervisor

import (
	"context"
	"sync"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
)

// minder sees to one job. Its clocks and its route are served side by side, so
// that a frozen multiplexer or adapter never delays an ending.
type minder struct {
	*shift
	id job.ID
	// minding ends when the job has left the head of its queue.
	minding context.Context
	dismiss context.CancelFunc
	// mailed wakes the clocks, and turned the route, when the job is at a new stage or there is news.
	mailed, turned chan struct{}
}

func (s *shift) newMinder(ctx context.Context, id job.ID) *minder {
	m := &minder{shift: s, id: id, mailed: make(chan struct{}, 1), turned: make(chan struct{}, 1)}
	m.minding, m.dismiss = context.WithCancel(ctx)
	s.busy.Add(1)
	return m
}

func (m *minder) run(ctx context.Context) {
	defer m.busy.Add(-1)
	var wg sync.WaitGroup
	wg.Go(m.keepClocks)
	wg.Go(m.tend)
	wg.Wait()
	if ctx.Err() == nil {
		m.complain("finish", m.Jobs.Finish(ctx, m.id))
	}
}

func (m *minder) keepClocks() {
	watching := ""
	defer func() { m.Mail.Forget(watching) }()
	for {
		j, err := m.aside(m.Jobs.Settle)
		m.complain("apply the clocks", err)
		wait := m.routine(j, 500*time.Millisecond)
		switch {
		case err != nil:
		case !j.Open():
			ring(m.turned)
			return
		case j.Stage() == job.Finishing:
			ring(m.turned)
		case j.MailboxFault != "":
			// A mailbox that is made again is a new folder to the kernel.
			m.Mail.Forget(watching)
			watching, wait = "", m.routine(j, 250*time.Millisecond)
		case j.Status == job.Running && watching == "" && j.HasMailbox():
			watching = j.Mailbox()
			m.Mail.Watch(watching, m.mailed)
			continue // something may have come before the watch began
		}
		if until := time.Until(j.Due()); until > 0 {
			wait = min(wait, until)
		}
		if !m.sleep(wait, m.mailed) {
			return
		}
	}
}

func (m *minder) tend() {
	var stage job.Stage
	var due time.Time
	since := time.Now()
	var ear Ear
	if m.Listen != nil {
		ear = m.Listen(m.id, m.turned)
		defer ear.Close()
	}
	for failures := 0; ; {
		// Until a job is delivered, its session may be started anew.
		if ear != nil && stage == job.Queued {
			ear.Tune(m.minding)
		}
		j, err := m.aside(m.Jobs.Tend)
		m.complain("tend the job", err)
		if err == nil && !j.Active() {
			return
		}
		if j.Stage() != stage {
			stage, since = j.Stage(), time.Now()
			ring(m.mailed)
		}
		if stage == job.Working && !j.Due().Equal(due) {
			due = j.Due()
			ring(m.mailed)
		}
		wait := m.routine(j, time.Second)
		unreachable := stage == job.Queued && j.Delivery.Hindrance == job.Unreachable
		switch {
		case !j.Route.Traits().Process && stage != job.Finishing && err == nil:
		case err != nil || !j.Watch.BlindSince.IsZero() || unreachable:
			failures++
			wait = min(100*time.Millisecond<<min(failures, 6), 5*time.Second)
		case stage == job.Working && (j.Acknowledged.IsZero() || j.Dialogue.Untold || j.Delivery.Prompted):
			failures, wait = 0, min(wait, 100*time.Millisecond+time.Since(since)/4)
		case stage != job.Working:
			// An agent that has just reported is idle a moment later, and the next job should not wait for a tick.
			failures, wait = 0, min(wait, 2*time.Millisecond+time.Since(since)/8)
		default:
			failures = 0
		}
		routinely := time.Now().Add(wait)
		if !m.sleep(wait, m.turned) {
			return
		}
		if stage == job.Working && time.Now().Before(routinely) {
			ring(m.mailed) // the news may be the agent's death
		}
	}
}

// aside takes a step on a goroutine of its own. A step needs a deep stack, which a sleeping minder would keep.
func (m *minder) aside(step func(context.Context, job.ID, time.Duration) (job.Job, error)) (j job.Job, err error) {
	var stepping sync.WaitGroup
	stepping.Go(func() { j, err = step(m.minding, m.id, m.watched()) })
	stepping.Wait()
	return j, err
}

// slowestPace bounds how much less often routine looks come under load.
const slowestPace = 30

// routine returns the time until the next routine look. It grows with the load, and three times as fast for a job
// whose news comes by its ear. It ends at the same moment for all alike, so that their looks share a batch.
func (m *minder) routine(j job.Job, shortest time.Duration) time.Duration {
	tens := m.load.Load() / 10
	period := shortest * time.Duration(min(1+tens, slowestPace))
	if tens > 0 && m.Listen != nil && j.Session != 0 && j.Stage() == job.Working && j.MailboxFault == "" {
		period = time.Second * time.Duration(min(3*tens, slowestPace))
	}
	return proc.UntilNext(period)
}

func (m *minder) sleep(d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-m.minding.Done():
		return false
	case <-wake:
	case <-time.After(d):
	}
	return true
}

func (m *minder) complain(doing string, err error) {
	if err != nil && m.minding.Err() == nil {
		m.Log.Error(doing, "job", m.id, "error", err)
	}
}

func ring(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
