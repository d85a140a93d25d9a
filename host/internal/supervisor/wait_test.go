package supervisor_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/test/rig/sim"
)

var errNoStart = errors.New("out of descriptors")

// wait returns the jobs as a wait leaves them, and how long it took.
func wait(w *sim.World, what supervisor.Wait) ([]job.Job, time.Duration) {
	w.T.Helper()
	began := time.Now()
	ctx, cancel := context.WithTimeout(w.T.Context(), sim.Patience)
	defer cancel()
	jobs, err := w.Waiter.Wait(ctx, what)
	w.Must(err)
	return jobs, time.Since(began)
}

func TestAWaitEndsAtItsBoundOrWithTheFirstEndingOrWithTheLast(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Start("slow", sim.Obeys)
		w.Start("fast", sim.Obeys)
		ids := []job.ID{w.Submit("slow", "work 5s; completed"), w.Submit("fast", "work 2s; completed")}
		const bound = 1300 * time.Millisecond
		jobs, took := wait(w, supervisor.Wait{Jobs: ids, For: bound})
		if took != bound || !jobs[0].Open() || !jobs[1].Open() {
			t.Errorf("the bounded wait returned after %s with %+v", took, jobs)
		}
		jobs, _ = wait(w, supervisor.Wait{Jobs: ids, Any: true})
		if !jobs[0].Open() || jobs[1].Status != job.Completed || !jobs[1].Ended.Equal(time.Now()) {
			t.Errorf("the wait for any returned at %s with %+v", time.Now(), jobs)
		}
		jobs, _ = wait(w, supervisor.Wait{Jobs: ids})
		if jobs[0].Status != job.Completed || !jobs[0].Ended.Equal(time.Now()) {
			t.Errorf("the wait for all returned at %s with %+v", time.Now(), jobs)
		}
	})
}

func TestAnEndingWrittenInTimeWinsThoughNoSupervisorRan(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		// The first is found by the next supervisor, and the second by a waiter that can start none.
		for _, failure := range []error{nil, errNoStart} {
			id := w.Submit(job.Human, "decide")
			w.Supervisor.Forbid(failure)
			w.Must(sim.Report(w.Job(id), job.Done, "in time"))
			w.Pass(2 * w.Terms.Budget)
			if failure == nil {
				w.Must(w.Supervisor.Ensure(t.Context()))
			} else {
				wait(w, supervisor.Wait{Jobs: []job.ID{id}})
			}
			w.Ends(id, "completed: in time")
		}
	})
}

func TestAWaiterAppliesTheClockOnceTheGraceHasPassed(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		// It is longer than a wait that could do nothing would go on.
		w.Terms.Budget = 15 * time.Second
		w.Start("a", sim.Obeys)
		id := w.Submit("a", "started; work 1h")
		w.AwaitEvent(id, "started")
		w.Supervisor.Forbid(errNoStart)
		jobs, _ := wait(w, supervisor.Wait{Jobs: []job.ID{id}})
		late := jobs[0].Ended.Sub(jobs[0].Clocks.Deadline)
		if jobs[0].Label != job.WallClockTimeout || late <= w.Terms.Grace || late > w.Terms.Grace+time.Second {
			t.Errorf("it ended %s after its deadline: %+v", late, jobs[0].Ending)
		}
	})
}

func TestAWaitForAQueuedJobGivesUpWithTheReasonThatNoSupervisorStarts(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Start("a", sim.Obeys)
		w.Supervisor.Forbid(errNoStart)
		queued := supervisor.Wait{Jobs: []job.ID{w.Submit("a", "completed kept")}, For: time.Minute}
		began := time.Now()
		_, err := w.Waiter.Wait(t.Context(), queued)
		if took := time.Since(began); !errors.Is(err, errNoStart) || took != 8*time.Second {
			t.Errorf("after %s: %v", took, err)
		}
		if warnings := strings.Count(w.Logged(), errNoStart.Error()); warnings != 1 {
			t.Errorf("it warned %d times", warnings)
		}
		w.Supervisor.Forbid(nil)
		if jobs, _ := wait(w, queued); jobs[0].Detail != "kept" {
			t.Errorf("got %+v", jobs[0].Ending)
		}
	})
}

func TestAWaitEndsWhenEachSupervisorEndsAsItStartsAndTheJobIsKept(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Start("a", sim.Obeys)
		// A folder in the lock's place ends each supervisor as it starts, as a lack of descriptors or memory would.
		lock := filepath.Join(w.Registry.Dir(), "supervisor.lock")
		w.Must(os.Mkdir(lock, 0o700))
		w.Terms.Budget, w.Terms.Queue = 3*time.Second, 3*time.Second
		queued := supervisor.Wait{Jobs: []job.ID{w.Submit("a", "completed kept")}, For: time.Minute}
		_, err := w.Waiter.Wait(t.Context(), queued)
		said := fmt.Sprint(err)
		if !strings.Contains(said, "no supervisor can move") || !strings.Contains(said, supervisor.LogFile) {
			t.Errorf("got %v", err)
		}
		w.Must(os.Remove(lock))
		if jobs, _ := wait(w, queued); jobs[0].Detail != "kept" {
			t.Errorf("got %+v", jobs[0].Ending)
		}
	})
}
