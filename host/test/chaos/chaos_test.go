//go:build chaos

// Package chaos runs workloads on the real programs while their processes are
// killed and frozen at random, and then checks what mam promises whatever dies.
//
// SEED fixes the work and the order of the faults, though not the scheduler's
// part. JOBS is the number of jobs, which sets those of loops, resets and tasks too.
package chaos

import (
	"context"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"mam.local/mam/host/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// workload is one kind of use. All run at once, in one arena and under the same faults.
type workload interface {
	// run returns when its work has ended. It calls [arena.step] for each piece, which paces the faults.
	run()
	// check is called once the faults are over and the sessions are stopped.
	check()
}

func TestEveryPromiseHoldsWhileProcessesAreKilledAndFrozen(t *testing.T) {
	seed, count := setting(t, "SEED", rand.Uint64N(1e9)), setting(t, "JOBS", 1000)
	t.Logf("SEED=%d JOBS=%d", seed, count)
	a := newArena(newVerdict(t, seed), seed)
	workloads := []workload{newJobs(a, int(count)), newLoops(a, int(count)), newResets(a, int(count))}

	began := time.Now()
	storm, calm := context.WithCancel(t.Context())
	var weather, work sync.WaitGroup
	weather.Go(func() { a.injectFaults(storm, jobDeck) })
	for _, s := range a.seats {
		weather.Go(func() { a.keepResumed(storm, s) })
	}
	for _, load := range workloads {
		work.Go(load.run)
	}
	work.Wait()
	calm()
	weather.Wait()
	t.Logf("the work took %s", time.Since(began).Round(time.Second))
	t.Logf("faults: %s", &a.faults)
	t.Logf("refusals and recoveries: %s", &a.incidents)

	a.stopSessions()
	for _, load := range workloads {
		load.check()
	}
	a.checkLedger()
	a.checkTyping()
	a.checkNoProcessIsLeft()
	a.checkIntegrity()
}

func setting(t *testing.T, name string, usual uint64) uint64 {
	if os.Getenv(name) == "" {
		return usual
	}
	value, err := strconv.ParseUint(os.Getenv(name), 10, 63)
	if err != nil {
		t.Fatalf("%s must be a whole number: %v", name, err)
	}
	return value
}
