package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/mqtt"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Worker takes the jobs that are sent to a name. They are ordinary jobs of its
// own registry, so they go on while the worker is down.
type Worker struct {
	Registry *registry.Registry
	Jobs     WorkerJobs
	Dial     Dial
	Log      hclog.Logger
	// Mam is this program.
	Mam string

	Name   string
	Broker config.Broker
	// Request returns the local request for a prompt, with this machine's settings for all that the limits leave open.
	Request func(to session.Name, prompt []byte, limits job.Terms) dispatch.Request
	// Session does the jobs, unless Command does, which gets CommandEnviron and runs in Folder.
	Session        session.Name
	Command        []string
	CommandEnviron []string
	Folder         string
	// Steps does those of backlogs. With none, the worker takes only text.
	Steps Steps
	// Supervise keeps a supervisor running, and Say tells the person what happens.
	Supervise func(context.Context) error
	Say       func(format string, args ...any)

	link     *link
	identity string
	self     presence
	// unechoed fires unless the broker has passed the worker's own greeting back.
	unechoed <-chan time.Time
	followed map[job.ID]*followed
	// started is when a runner was last started for the command's next job.
	started map[job.ID]time.Time
	// told is how each job's large result was last sent.
	told map[job.ID]telling
	// hands has one for each step that is not done, and listeners one for each origin that wants its offer.
	hands     map[stepKey]*hand
	working   sync.WaitGroup
	listeners map[string]*listener
}

// WorkerJobs is what a worker needs of [dispatch.Dispatcher].
type WorkerJobs interface {
	Admissible(ctx context.Context, tx *registry.Tx, req dispatch.Request) error
	Register(ctx context.Context, tx *registry.Tx, req dispatch.Request) (job.Job, error)
	Cancel(ctx context.Context, id job.ID, reason string) (job.Job, error)
	Republish(ctx context.Context, j job.Job)
}

// followed is an open job whose events are published as they come.
type followed struct {
	registry.Mirror
	sent int
	at   time.Time
}

// probation is how long a new worker listens for another of its name.
const probation = time.Second

// Run serves until ctx ends.
func (w *Worker) Run(ctx context.Context) (err error) {
	if err := w.Broker.Check(); err != nil {
		return err
	}
	if err := w.claimName(ctx); err != nil {
		return err
	}
	// A fence that cannot be lowered falls with this process.
	defer func() { err = cmp.Or(err, w.Registry.Lower(ctx, registry.WorkerFence(w.Name))) }()
	news, err := w.Registry.Listen(registry.News)
	if err != nil {
		return err
	}
	defer news.Close()
	w.link, err = connect(ctx, w.Dial, w.Broker, w.Log)
	if err != nil {
		return err
	}
	defer w.link.Close()
	if err := w.openSteps(ctx); err != nil {
		return err
	}
	if w.Steps != nil {
		defer w.Steps.Close(context.WithoutCancel(ctx))
	}
	if err := errors.Join(w.link.Subscribe(ctx, presenceTopic(w.Name)), w.show(ctx, hello, "")); err != nil {
		return err
	}
	defer w.leave(ctx)
	ctx, stop := context.WithCancel(ctx)
	defer w.working.Wait()
	defer stop()
	admitted := time.After(probation)
	w.unechoed = time.After(roundTripPatience)
	tick := time.NewTicker(originTick)
	defer tick.Stop()
	for {
		var trouble error
		select {
		case <-ctx.Done():
			return nil
		case <-admitted:
			if err := w.begin(ctx); err != nil {
				return err
			}
		case <-w.unechoed:
			w.Say("The broker has not passed on this worker's greeting, so no origin may hear it: " +
				"check its access list, and that MQTT_USERNAME is this worker's.")
		case cause := <-w.link.changes:
			if cause != nil {
				w.Say("The broker is out, and jobs go on: %v", cause)
			} else {
				w.Say("The broker is back.")
				trouble = w.show(ctx, hello, "")
			}
		case got := <-w.link.received:
			trouble = w.take(ctx, got)
			if taken, ok := errors.AsType[*takenError](trouble); ok {
				return taken
			}
		case <-news.C:
			trouble = w.follow(ctx)
		case <-tick.C:
			trouble = errors.Join(w.Supervise(ctx), w.follow(ctx))
		}
		if errors.Is(trouble, registry.ErrSuperseded) {
			return w.Registry.CheckFormat(ctx)
		}
		if trouble != nil && ctx.Err() == nil && !errors.Is(trouble, mqtt.ErrUnavailable) {
			w.Log.Warn(trouble.Error())
		}
	}
}

func (w *Worker) claimName(ctx context.Context) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	w.self = presence{Instance: rand.Text(), Host: host, PID: self.PID}
	w.followed = map[job.ID]*followed{}
	w.started = map[job.ID]time.Time{}
	w.told = map[job.ID]telling{}
	w.hands, w.listeners = map[stepKey]*hand{}, map[string]*listener{}
	w.identity, err = w.Registry.Identity(ctx)
	if err != nil {
		return err
	}
	err = w.Registry.Update(ctx, func(tx *registry.Tx) error {
		return tx.Raise(ctx, registry.WorkerFence(w.Name), registry.Fence{Owner: self, Purpose: "a worker"})
	})
	if fenced, ok := errors.AsType[*registry.FencedError](err); ok {
		return &takenError{w.Name, presence{Host: host, PID: fenced.Owner.PID}}
	}
	return err
}

// begin takes up the jobs that an earlier run left open, and starts to take orders.
func (w *Worker) begin(ctx context.Context) error {
	mirrors, err := w.Registry.OpenMirrors(ctx, w.Name)
	if err != nil {
		return err
	}
	for _, m := range mirrors {
		// The origin asks for what it has missed.
		j, err := w.Registry.Job(ctx, m.Job)
		if err != nil {
			return err
		}
		w.followed[m.Job] = &followed{Mirror: m, sent: j.Logged - 1}
	}
	w.self.Since = time.Now().UnixMicro()
	if err := w.link.Subscribe(ctx, ordersTopic(w.Name)); err != nil && !errors.Is(err, mqtt.ErrUnavailable) {
		return err
	}
	if w.Steps == nil {
		w.Say("Serving jobs for %s%s.", job.RemotePrefix, w.Name)
		return nil
	}
	offer, err := w.Steps.Offer(ctx)
	w.Say("Serving steps and jobs for %s%s: %s.", job.RemotePrefix, w.Name, offer)
	return err
}

func (w *Worker) take(ctx context.Context, got delivery) error {
	w.link.taken(got)
	if got.topic == presenceTopic(w.Name) {
		return w.meet(ctx, got.message)
	}
	act := w.obey
	if got.Kind == callOrder {
		act = w.heed
	}
	if err := act(ctx, got); err != nil {
		return fmt.Errorf("dropped a message on %s: %w", got.topic, err)
	}
	return nil
}

// follow publishes what is new in each open job, or else a heartbeat when one is due.
func (w *Worker) follow(ctx context.Context) error {
	if w.self.Since == 0 {
		return nil
	}
	failure := errors.Join(w.startCommand(ctx), w.followSteps(ctx))
	for id, f := range w.followed {
		j, err := w.Registry.Job(ctx, id)
		if err == nil && (j.Logged > f.sent || time.Since(f.at) >= beatEvery(j.Terms.Idle)) {
			err = w.answer(ctx, f.Mirror, delivery{message: message{Seq: f.sent}})
		}
		if errors.Is(err, registry.ErrNotFound) || err == nil && !j.Open() {
			w.Say("Job %s from %s, here %s: %s %s", f.ID, f.Origin, id, j.Status, j.Label)
			delete(w.followed, id)
		} else if err != nil {
			return errors.Join(failure, err)
		}
	}
	return failure
}
