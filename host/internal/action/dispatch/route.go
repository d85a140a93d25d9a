package dispatch

import (
	"context"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
)

// Route carries jobs to one kind of recipient. All that differs between a pane, the person,
// a command and a remote worker is behind it, or among the [job.Traits] of its name.
type Route interface {
	// Address fills in who does a requested job and where, or says why they cannot. It changes nothing.
	Address(ctx context.Context, v registry.View, req Request, j *job.Job) error
	// Submit registers a job, after whatever has to be in place first.
	Submit(ctx context.Context, req Request) (job.Job, error)
	// Tend moves on a job that is at the head of its queue. The supervisor calls it again and again.
	Tend(ctx context.Context, j job.Job, watched time.Duration) (job.Job, error)
	// Presence tells the clocks of a queued or working job whether anyone is left to do it.
	Presence(ctx context.Context, j job.Job) (Presence, error)
	// Evidence gathers what shows why a job is going wrong. why is the label of its coming ending, if it has one.
	Evidence(ctx context.Context, j job.Job, why job.Label) Evidence
	// CatchUp logs what is still to be logged of a job that has only just ended.
	CatchUp(ctx context.Context, j job.Job)
	// Finish does what follows a job's ending and must not delay it.
	Finish(ctx context.Context, j job.Job) error
}

// Presence is how it stands with whoever does a job.
type Presence struct {
	Life proc.Life
	// Closed says why they take no more jobs, if they do not.
	Closed string
	// Mam is the path by which they are allowed to report, unless any will do.
	Mam string
}

// Blind is embedded by a route that cannot watch its recipient. It supplies all but Address and Submit.
type Blind struct{}

// Tend does nothing.
func (Blind) Tend(_ context.Context, j job.Job, _ time.Duration) (job.Job, error) { return j, nil }

// Presence takes the recipient to be there, so that only the clocks end its jobs.
func (Blind) Presence(context.Context, job.Job) (Presence, error) {
	return Presence{Life: proc.Alive}, nil
}

// Evidence has none.
func (Blind) Evidence(context.Context, job.Job, job.Label) Evidence { return Evidence{} }

// CatchUp does nothing.
func (Blind) CatchUp(context.Context, job.Job) {}

// Finish does nothing.
func (Blind) Finish(context.Context, job.Job) error { return nil }

// AddRoute is called before the dispatcher is used.
func (d *Dispatcher) AddRoute(name job.Route, r Route) { d.routes[name] = r }

// route chooses how a requested job travels. Only a worker reaches a command, and it passes no job on to another.
func (req Request) route() job.Route {
	route := job.RouteTo(req.To)
	if route == job.ToCommand && !req.ByWorker || route == job.ToRemote && req.ByWorker {
		return job.ToPane
	}
	return route
}

// Tend does what is due for a job at the head of its queue, other than its clocks.
// watched is how long a supervisor has been at work without a break.
func (d *Dispatcher) Tend(ctx context.Context, id job.ID, watched time.Duration) (job.Job, error) {
	j, err := d.registry.Job(ctx, id)
	switch {
	case err != nil || !j.Active():
		return j, err
	case j.Stage() == job.Finishing:
		return d.Validate(ctx, j)
	}
	return d.routes[j.Route].Tend(ctx, j, watched)
}

// Finish does what follows a job's ending and must not delay it.
func (d *Dispatcher) Finish(ctx context.Context, id job.ID) error {
	j, err := d.registry.Job(ctx, id)
	if err != nil {
		return err
	}
	if !j.Open() {
		// A runner that was killed has left its command behind.
		j.Command.EndCommand()
	}
	return d.routes[j.Route].Finish(ctx, j)
}

// justEnded is how long after a job's ending the supervisor may still be about to finish it.
const justEnded = 3 * time.Second

// CatchUp completes the logs of those jobs that have only just ended, for a caller that is about to
// show them. It may fail in silence, since the supervisor does the same.
func (d *Dispatcher) CatchUp(ctx context.Context, jobs ...job.Job) {
	ctx, cancel := context.WithTimeout(ctx, evidenceWait)
	defer cancel()
	for _, j := range jobs {
		if time.Since(j.Ended) <= justEnded {
			d.routes[j.Route].CatchUp(ctx, j)
		}
	}
}
