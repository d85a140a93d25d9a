package backlog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mam.local/mam/host/internal/edge/git"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
)

// runner is the process that carries a run out. All its fields belong to the goroutine in work.
type runner struct {
	*shop
	queue queue
	board task.Board
	run   task.Run
	// standings are the accounts', as last read.
	standings task.Accounts
	running   sync.WaitGroup

	hands map[task.ID]hand
	// revision is that of the jobs, as the hands were last woken.
	revision registry.Revision
	// untidy has the git remote swept, after the tasks have changed.
	untidy       chan struct{}
	stopSweeping func()

	left chan departure
	// halt keeps tasks from starting, and stall the queue from turning.
	halt, stall backoff

	// stopTurn is set while the queue is taking a turn, and turned then receives how that went.
	stopTurn context.CancelFunc
	turning  task.ID
	turned   chan turn
	lastTurn time.Time
	// nudged is set until the next turn begins. One that is under way may have looked before the cause was mended.
	nudged bool
}

// hand is the goroutine of a task that has a seat.
type hand struct {
	wake chan struct{}
	stop context.CancelFunc
	nap  *atomic.Pointer[nap]
}

// nap spares a hand the wake-ups that are not about its job, until some time. A run on workers may have a thousand.
type nap struct {
	job   job.ID
	until time.Time
}

type departure struct {
	id      task.ID
	trouble error
}

// Carry makes this process the one that carries out the workspace's run, unless another does, until the run ends.
func (b Backlog) Carry(ctx context.Context) error {
	run, mine, err := b.takeOver(ctx)
	if err != nil || !mine {
		return err
	}
	s := b.open(run)
	s.green[git.Hash(run.Tip.Tree)] = verdict{}
	s.finishMerge(ctx)
	r := &runner{
		shop: s, queue: queue{shop: s}, run: run, nudged: true,
		hands: map[task.ID]hand{}, left: make(chan departure), turned: make(chan turn),
		untidy: make(chan struct{}, 1),
	}
	r.revision, err = b.Registry.Revision(ctx)
	if err := cmp.Or(err, b.Registry.Refresh(ctx, b.Workspace, &r.board)); err != nil {
		return err
	}
	s.slots.restore(r.board.Seated())
	return r.work(ctx)
}

func (r *runner) work(ctx context.Context) error {
	news, err := r.Registry.Listen(registry.News)
	if err != nil {
		return err
	}
	defer news.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer r.running.Wait()
	defer cancel()
	r.stopSweeping = r.keepTidy(ctx, r.untidy)
	defer func() { r.stopSweeping() }()
	beat := time.NewTicker(time.Second)
	defer beat.Stop()
	for {
		over, err := r.decide(ctx)
		if over || errors.Is(err, registry.ErrSuperseded) {
			return err
		}
		if err != nil {
			r.Log.Error("move the run on", "error", err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-news.C:
		case gone := <-r.left:
			r.seeOff(gone)
		case t := <-r.turned:
			r.endTurn(t)
		case <-beat.C:
			// Nothing else is worth a word each second: a job that no supervisor moves shows as such.
			if err := r.Supervise(ctx); errors.Is(err, registry.ErrSuperseded) {
				return err
			}
		}
	}
}

// decide starts all that is due, and reports whether the run is over.
func (r *runner) decide(ctx context.Context) (over bool, err error) {
	before := r.board.Revision
	if err := r.Registry.Refresh(ctx, r.Workspace, &r.board); err != nil {
		return false, err
	}
	if r.board.Revision != before {
		ring(r.untidy)
	}
	backlog, err := r.Registry.Backlog(ctx, r.Workspace)
	if err != nil {
		return false, err
	}
	if backlog.Run.Owner != r.run.Owner {
		return true, nil
	}
	if backlog.Run.Nudges != r.run.Nudges {
		if err := r.hasten(ctx, r.standings); err != nil {
			return false, err
		}
		r.halt.lift()
		r.nudged = true
	}
	r.run = backlog.Run
	asked := r.board.AskedFor()
	r.standings, err = r.readAccounts(ctx, asked...)
	if err := cmp.Or(err, r.askFor(ctx, task.WorkersAmong(asked))); err != nil {
		return false, err
	}
	r.turnQueue(ctx)
	if err := r.start(ctx); err != nil {
		return false, err
	}
	if err := r.mind(ctx); err != nil {
		return false, err
	}
	return r.report(ctx)
}

// askFor has the supervisor also listen to the workers that tasks have named since the run began.
func (r *runner) askFor(ctx context.Context, workers []string) error {
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.run.Plan.Workers, workers))))
	if r.plan.Broker == "" || len(all) == len(r.run.Plan.Workers) {
		return nil
	}
	return r.changeRun(ctx, func(_ *registry.Tx, run *task.Run) error {
		run.Plan.Workers = all
		return nil
	})
}

// start gives seats to the tasks whose turn it is. None starts from a tip that may be red, or behind the base.
func (r *runner) start(ctx context.Context) error {
	_, green := r.passed(git.Hash(r.run.Tip.Tree))
	if !green || r.run.Tip.Commit == "" || r.run.Stop == task.StopNow || r.halt.waiting() || r.run.Spent() {
		return nil
	}
	room := task.Room{
		Parallel: r.parallel(), ReturnsOnly: r.run.Closing(time.Now()), QueuePaused: r.stall.reason() != "",
	}
	if r.standings.AnyOut() {
		room.Unstaffed = func(t task.Task) bool { return r.run.Unstaffed(t, r.standings) }
	}
	if len(r.board.Starts(room)) == 0 {
		return nil
	}
	err := r.Registry.Update(ctx, func(tx *registry.Tx) error {
		backlog, err := tx.Backlog(ctx, r.Workspace)
		if err == nil {
			err = tx.Refresh(ctx, r.Workspace, &r.board)
		}
		if err != nil || backlog.Run.Stop != r.run.Stop {
			return err
		}
		for _, start := range r.board.Starts(room) {
			if err := r.begin(ctx, tx, backlog.Run, start); err != nil {
				return err
			}
		}
		return nil
	})
	return cmp.Or(err, r.Registry.Refresh(ctx, r.Workspace, &r.board))
}

// parallel has a run on many workers begin its tasks as the earlier ones are handed out, and not all at once.
func (r *runner) parallel() int {
	handedOut := 0
	for _, h := range r.hands {
		if h.nap.Load() != nil {
			handedOut++
		}
	}
	return min(r.orders.Parallel, handedOut+fleet.MostSlots)
}

// mind keeps a goroutine on each task that has a seat, and stops the rounds of those that a person has taken away.
func (r *runner) mind(ctx context.Context) error {
	changed, revision, err := r.Registry.ChangedJobs(ctx, r.revision)
	if err != nil {
		return err
	}
	r.revision = revision
	for t := range r.board.All() {
		if !t.Seat.Taken() {
			continue
		}
		h, minded := r.hands[t.ID]
		if !minded && !t.Status.InRounds() && r.halt.waiting() {
			continue // it could not give its seat back
		}
		if !minded {
			h = r.hire(ctx, t)
			r.hands[t.ID] = h
		}
		if !t.Status.InRounds() {
			h.stop()
		}
		if n := h.nap.Load(); n == nil || time.Now().After(n.until) || slices.Contains(changed, n.job) {
			ring(h.wake)
		}
	}
	return nil
}

func (r *runner) hire(ctx context.Context, t task.Task) hand {
	wanted, stop := context.WithCancel(ctx)
	h := hand{wake: make(chan struct{}, 1), stop: stop, nap: new(atomic.Pointer[nap])}
	r.running.Go(func() {
		defer stop()
		trouble := r.serve(ctx, wanted, t, h)
		if trouble != nil {
			rest(ctx, time.Second) // a seat that cannot even be claimed is tried again at this pace
		}
		send(ctx, r.left, departure{t.ID, trouble})
	})
	return h
}

func (r *runner) seeOff(gone departure) {
	delete(r.hands, gone.id)
	if gone.trouble != nil {
		r.halt.fail(need{gone.trouble})
	} else if !r.halt.waiting() {
		r.halt = backoff{}
	}
}

// report records what the run needs and whether it is idle, and ends it if there is nothing more to wait for.
func (r *runner) report(ctx context.Context) (over bool, err error) {
	doubtful := r.stall.trouble != nil && r.stall.reason() == ""
	quiet := len(r.hands) == 0 && r.stopTurn == nil && !r.turnIsDue() && (!doubtful || r.run.Stop == task.StopNow)
	ends := quiet && (r.run.Closing(time.Now()) || r.board.Outcome() != task.Open)
	shown := r.run
	shown.QueueNeed, shown.StartNeed = r.stall.reason(), ""
	if r.halt.waiting() {
		shown.StartNeed = r.halt.reason()
	}
	shown.Outlook = r.run.Survey(&r.board, r.standings)
	// The routine look at the branches is no work.
	shown.Idle = quiet || r.run.Idle && len(r.hands) == 0 && shown.QueueNeed == r.run.QueueNeed
	shown.Idle = shown.Idle && shown.Resumes.IsZero()
	if !ends && shown.Idle == r.run.Idle && slices.Equal(shown.Needs(), r.run.Needs()) && shown.Equal(r.run.Outlook) {
		return false, nil
	}
	if ends {
		r.tearDown(ctx)
		r.stopSweeping()
		if err := r.sweep(ctx, ending); err != nil {
			r.note(ctx, "%v", err)
		}
		r.stopSweeping = r.keepTidy(ctx, r.untidy) // the run may yet go on
	}
	revision := r.board.Revision
	err = r.changeRun(ctx, func(tx *registry.Tx, run *task.Run) error {
		// What has been asked meanwhile has rung the bell, and is decided on next.
		if err := tx.Refresh(ctx, r.Workspace, &r.board); err != nil ||
			r.board.Revision != revision || run.Nudges != r.run.Nudges {
			return err
		}
		news := shown.News(run.Outlook)
		for _, need := range shown.Needs() {
			if !slices.Contains(run.Needs(), need) {
				news = append(news, "needs you: "+need)
			}
		}
		run.QueueNeed, run.StartNeed, run.Idle = shown.QueueNeed, shown.StartNeed, shown.Idle && !ends
		run.Outlook = shown.Outlook
		if err := r.noteIn(ctx, tx, news...); err != nil || !ends {
			return err
		}
		run.Stage, run.Ended, over = task.Ended, time.Now().UTC(), true
		return tx.Mark(ctx, r.Workspace, task.TheRun, "ended", task.Mark{Kind: task.MarkEnded})
	})
	return over && err == nil, err
}

func send[T any](ctx context.Context, to chan<- T, value T) {
	select {
	case to <- value:
	case <-ctx.Done():
	}
}

func ring(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func rest(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
