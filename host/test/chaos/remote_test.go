//go:build chaos

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/mqtttest"
)

const (
	// brokerDown is the exit code of a submitter or a worker that cannot reach the broker.
	brokerDown = 3
	// remoteWork records each run before it does anything else, and takes long enough to be caught at it.
	remoteWork = `read -r task pause; echo "$task" >>"$HOME/runs"; sleep "$pause"; echo "result of $task"`
)

// fleet is an origin and its workers, each with a home of its own, and the broker between them.
type fleet struct {
	*arena
	broker  *mqtttest.Broker
	workers []*remoteWorker
}

type remoteWorker struct {
	*rig.World
	name string
	kill chan struct{}
	// owed are the tasks that were submitted to it.
	owed tally
}

func TestNoRemoteJobIsLostOrRunTwiceWhileTheBrokerAndWorkersRestart(t *testing.T) {
	seed, count := setting(t, "SEED", rand.Uint64N(1e9)), max(int(setting(t, "JOBS", 1000))/5, 10)
	t.Logf("SEED=%d, %d remote jobs", seed, count)
	v := newVerdict(t, seed)
	f := &fleet{broker: mqtttest.New(v)}
	machine := func() *rig.World {
		w := rig.New(v, mux.Tmux).With(f.broker.Environ()...)
		w.CommandLimit = time.Hour
		return w
	}
	f.arena = &arena{World: machine(), seed: seed, steps: make(chan struct{}, 4)}
	f.CommandLimit = 5 * time.Minute
	for _, name := range []string{"east", "west"} {
		w := &remoteWorker{World: machine(), name: name, kill: make(chan struct{}, 1)}
		w.Configure(fmt.Sprintf("workers:\n  %s:\n    command: [/bin/sh, -c, %q]\n", name, remoteWork))
		f.workers = append(f.workers, w)
	}

	began := time.Now()
	storm, calm := context.WithCancel(t.Context())
	var weather, work sync.WaitGroup
	defer weather.Wait()
	defer calm()
	weather.Go(func() { f.restartAtRandom(storm) })
	for _, w := range f.workers {
		weather.Go(func() { f.keepServing(storm, w) })
	}
	var next atomic.Int64
	for range 6 {
		work.Go(func() {
			for n := int(next.Add(1)); n <= count && !t.Failed(); n = int(next.Add(1)) {
				f.do(fmt.Sprint("task-", n))
			}
		})
	}
	work.Wait()
	calm()
	weather.Wait()
	t.Logf("the work took %s\nfaults: %s\nrefusals: %s", time.Since(began).Round(time.Second), &f.faults, &f.incidents)
	f.check(count)
}

// keepServing starts a worker again whenever it has ended, as a service manager would.
func (f *fleet) keepServing(ctx context.Context, w *remoteWorker) {
	dice := f.dice("worker " + w.name)
	for ctx.Err() == nil {
		run := w.Start("worker", "--name", w.name)
		ended := make(chan rig.Result, 1)
		go func() { ended <- run.Result() }()
		select {
		case r := <-ended:
			f.incidents.add("a worker could not start")
			if r.Code != brokerDown {
				f.T.Errorf("a worker ended by itself: %s", r)
			}
			pause(ctx, 300*time.Millisecond)
			continue
		case <-w.kill:
			f.faults.add("kill a worker")
		case <-ctx.Done():
		}
		_ = run.Process.Kill() // it may have just ended
		<-ended
		pause(ctx, upTo(dice, time.Second))
	}
}

// restartAtRandom deals every kind of fault in each round, in a new order.
func (f *fleet) restartAtRandom(ctx context.Context) {
	dice := f.dice("remote faults")
	faults := []func(){
		func() {
			f.broker.Stop()
			f.faults.add("kill the broker")
			pause(ctx, upTo(dice, 1500*time.Millisecond))
			f.broker.Start()
		},
		func() { f.killSupervisor("the origin's", f.World) },
		func() { f.killSupervisor("a worker's", f.workers[dice.IntN(len(f.workers))].World) },
	}
	for _, w := range f.workers {
		faults = append(faults, func() { offer(w.kill) })
	}
	for {
		for _, i := range dice.Perm(len(faults)) {
			select {
			case <-ctx.Done():
				return
			case <-f.steps:
			}
			pause(ctx, upTo(dice, 400*time.Millisecond))
			faults[i]()
		}
	}
}

func (f *fleet) killSupervisor(whose string, w *rig.World) {
	if id := w.Supervisor(); id.PID != 0 {
		id.Signal(syscall.SIGKILL)
		f.faults.add("kill " + whose + " supervisor")
	}
}

// do submits a task, once the broker lets it, and checks its result.
func (f *fleet) do(task string) {
	dice := f.dice(task)
	w := f.workers[dice.IntN(len(f.workers))]
	submit := []string{
		"job", "submit", "--to", job.RemotePrefix + w.name, "--prompt",
		fmt.Sprintf("%s %.2f\n", task, dice.Float64()/2),
	}
	r := f.Run(submit...)
	for began := time.Now(); r.Code == brokerDown && time.Since(began) < hung; r = f.Run(submit...) {
		f.incidents.add("a submit met an outage")
		pause(f.T.Context(), 300*time.Millisecond)
	}
	id, err := job.ParseID(r.Stdout)
	if err != nil {
		f.T.Errorf("%s was not submitted: %s", task, r)
		return
	}
	w.owed.add(task)
	f.step()
	var outcome view.Dossier
	r = f.Run("job", "wait", string(id), "--json")
	if json.Unmarshal([]byte(r.Stdout), &outcome) != nil || r.Code != 0 ||
		strings.TrimSpace(outcome.Result) != "result of "+task {
		f.T.Errorf("%s did not come back: %s\n%s", task, r, f.Run("job", "logs", string(id)).Stdout)
	}
}

// check goes by the commands' own records, and then by each registry.
func (f *fleet) check(count int) {
	registered := map[*rig.World]int{f.World: count}
	for _, w := range f.workers {
		runs, owed := strings.Fields(w.Read(filepath.Join(w.Home, "runs"))), slices.Sorted(maps.Keys(w.owed.counts))
		slices.Sort(runs)
		if !slices.Equal(runs, owed) {
			f.T.Errorf("%s was sent\n%v\nand ran\n%v", w.name, owed, runs)
		}
		registered[w.World] = len(owed)
	}
	for w, want := range registered {
		machine := &arena{World: w}
		jobs, r := machine.allJobs(), machine.openRegistry()
		if len(jobs) != want {
			f.T.Errorf("%s has %d jobs, want %d", w.State, len(jobs), want)
		}
		for _, j := range jobs {
			events, err := r.Events(f.T.Context(), j.ID, 0)
			f.Must(err)
			machine.checkLog(j, events)
		}
		f.Must(r.Close())
		machine.checkIntegrity()
	}
	for _, fault := range []string{"kill the broker", "kill a worker"} {
		if f.faults.counts[fault] == 0 {
			f.T.Errorf("the run proves nothing: it did not %s", fault)
		}
	}
}
