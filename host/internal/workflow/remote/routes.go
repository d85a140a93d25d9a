package remote

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Submitter is what the routes need of [dispatch.Dispatcher].
type Submitter interface {
	Draft(ctx context.Context, req dispatch.Request) (job.Job, error)
	Register(ctx context.Context, tx *registry.Tx, req dispatch.Request) (job.Job, error)
	SubmitHere(ctx context.Context, req dispatch.Request) (job.Job, error)
}

// ToWorker is the [dispatch.Route] to another machine. Once it has registered a job, [Origin] does the rest.
type ToWorker struct {
	dispatch.Blind
	Registry *registry.Registry
	Jobs     Submitter
	// Broker is the caller's.
	Broker config.Broker
	Dial   Dial
	Log    hclog.Logger
}

// Address accepts any worker, since none need be running yet.
func (ToWorker) Address(_ context.Context, _ registry.View, req dispatch.Request, j *job.Job) error {
	j.Agent, j.Remote.Broker = "remote", req.Broker
	if req.Lease.Held() {
		j.Agent, j.Remote.Lease, j.Session, j.OfTask = string(req.To), req.Lease, registry.LeaseQueue, true
	}
	return nil
}

// Submit registers a job, provided that the broker is up.
func (r ToWorker) Submit(ctx context.Context, req dispatch.Request) (job.Job, error) {
	name, nameErr := fleet.ParseName(workerOf(req.To))
	keys, keysErr := r.Registry.Keys(ctx)
	_, err := keys.Reach(r.Broker, name)
	if err := errors.Join(nameErr, keysErr, err); err != nil {
		return job.Job{}, err
	}
	req.To = session.Name(job.RemotePrefix + name)
	j, err := r.Jobs.Draft(ctx, req)
	if err != nil {
		return job.Job{}, err
	}
	l, err := connect(ctx, r.Dial, r.Broker, r.Log)
	if err != nil {
		return job.Job{}, fmt.Errorf("%w; nothing was submitted", err)
	}
	l.Close()
	req.Parent = j.Parent
	err = r.Registry.Update(ctx, func(tx *registry.Tx) error {
		req.Broker, err = tx.SaveBroker(ctx, r.Broker)
		if err == nil {
			j, err = r.Jobs.Register(ctx, tx, req)
		}
		return err
	})
	return j, err
}

func workerOf(to session.Name) string {
	worker, _ := job.WorkerIn(to)
	return worker
}

// ToCommand is the [dispatch.Route] to a worker's own command. Its jobs wait in a queue until a [Runner] takes them.
type ToCommand struct {
	dispatch.Blind
	Jobs Submitter
}

// Address puts the job in its command's queue.
func (ToCommand) Address(_ context.Context, _ registry.View, req dispatch.Request, j *job.Job) error {
	j.Agent, j.Session = "command", commandQueue(req.To)
	j.Unattended, j.Delivery.Hindrance = true, job.NoWorker
	return nil
}

// Submit registers a job.
func (r ToCommand) Submit(ctx context.Context, req dispatch.Request) (job.Job, error) {
	return r.Jobs.SubmitHere(ctx, req)
}

// Presence is that of the job's runner. A queued job has none yet, and loses nothing by that.
func (ToCommand) Presence(_ context.Context, j job.Job) (dispatch.Presence, error) {
	if j.Stage() != job.Working {
		return dispatch.Presence{Life: proc.Alive}, nil
	}
	return dispatch.Presence{Life: j.Process.Life()}, nil
}

// commandQueue returns the queue of a worker's command. It is below every session's, and every lone job's.
func commandQueue(to session.Name) session.ID {
	return session.ID(-1<<48 - int64(crc32.ChecksumIEEE([]byte(to))))
}
