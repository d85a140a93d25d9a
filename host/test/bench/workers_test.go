//go:build bench

package bench

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/fleet"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/workflow/remote"
	"mam.local/mam/host/test/rig/fleettest"
	"mam.local/mam/host/test/rig/mqtttest"
)

// newOrigin returns a project with a git remote, and the variables with which a worker reaches both.
func newOrigin(b *testing.B, broker *mqtttest.Broker) (*project, []string) {
	p := newProject(b, 100)
	run(p.World, "git", "init", "-q", "--bare", p.Dir+"/depot.git")
	shared := append(broker.Environ(), "MAM_GIT_REMOTE="+p.Dir+"/depot.git")
	p.World = p.With(shared...)
	return p, shared
}

func runOn(workers []string, parallel int, more ...string) []string {
	agents := job.RemotePrefix + strings.Join(workers, ","+job.RemotePrefix)
	return append([]string{
		"task", "run", "--agent", agents, "--reviewer", agents, "--permissions", "auto", "--validate", "true",
		"--parallel", fmt.Sprint(parallel),
	}, more...)
}

// BenchmarkThreeWorkersAgainstOne has all four machines share this one's cores, so more slots cost speed-up.
func BenchmarkThreeWorkersAgainstOne(b *testing.B) {
	for _, slots := range []int{1, 2} {
		b.Run(fmt.Sprint("slots=", slots), func(b *testing.B) { threeAgainstOne(b, slots) })
	}
}

func threeAgainstOne(b *testing.B, slots int) {
	const each = 10 * time.Second
	tasks := 18 * slots
	on := func(workers ...string) time.Duration {
		p, shared := newOrigin(b, mqtttest.New(b))
		for _, name := range workers {
			machine := newWorld(b, mux.Tmux).With(shared...)
			machine.CommandLimit = p.CommandLimit
			worker := machine.Start("worker", "--name", name, "--agent", "example", "--slots", fmt.Sprint(slots),
				"--permissions", "auto", "--validate", "true")
			defer worker.Result()
			defer worker.Process.Signal(os.Interrupt) //nolint:errcheck // the world ends what is left
			worker.AwaitStderr("Serving")
		}
		plan := p.plan(make([][]int, tasks), each)
		took := timed(func() { p.OK(runOn(workers, slots*len(workers), plan)...) })
		if merged := p.merged(); merged != tasks {
			b.Fatalf("%d of %d tasks are merged", merged, tasks)
		}
		return took
	}
	one, three := on("a"), on("a", "b", "c")
	b.ReportMetric(one.Seconds(), "one-s")
	b.ReportMetric(three.Seconds(), "three-s")
	b.ReportMetric(one.Seconds()/three.Seconds(), "speed-up")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkTheMergeQueue times the origin's serial part: all tasks start at once, and their agents take no time.
func BenchmarkTheMergeQueue(b *testing.B) {
	const tasks = 30
	p := newProject(b, 100)
	p.OK(runArgs(1, p.plan(make([][]int, 1), 0))...)
	first := p.Spawn("git", "branch", "--show-current").Result().Stdout
	// While the branch is checked out nothing is merged, so the queue fills.
	run(p.World, "git", "switch", "-q", "mam/next")
	p.Run(runArgs(4, p.plan(make([][]int, tasks), 0))...).Exits(7, fmt.Sprint(tasks, " merging"))
	run(p.World, "git", "switch", "-q", strings.TrimSpace(first))
	took := timed(func() { p.OK("task", "wait") })
	b.ReportMetric(took.Seconds()/tasks, "s/merge")
	b.ReportMetric(0, "ns/op")
}

func BenchmarkAnOriginWithAThousandOpenSteps(b *testing.B) {
	const workers, slots, span = 200, 5, time.Minute
	broker := mqtttest.New(b)
	p, _ := newOrigin(b, broker)
	r, err := registry.Open(b.Context(), p.State)
	p.Must(err)
	defer r.Close()
	var open atomic.Int64
	names := startWorkers(b, r, broker.Config, workers, slots, func(wanted context.Context, _ job.Lease) fleet.Outcome {
		open.Add(1)
		defer open.Add(-1)
		<-wanted.Done()
		return fleet.Outcome{}
	})
	plan := p.plan(make([][]int, workers*slots), 0)
	handedOut := timed(func() {
		p.OK(runOn(names, workers*slots, plan, "--detach")...)
		if !proc.Poll(b.Context(), p.CommandLimit, func() bool { return open.Load() == workers*slots }) {
			b.Fatalf("%d steps are open", open.Load())
		}
	})
	time.Sleep(30 * time.Second) // the figures are for open steps, and not for handing them out

	var origin []*process.Process
	for _, id := range slices.Concat(p.Running(proc.BacklogCommand), p.Running(proc.SupervisorCommand),
		p.Running(proc.WatchdogCommand)) {
		one, err := process.NewProcess(int32(id.PID))
		p.Must(err)
		_, err = one.Percent(0) // it begins the span that the next call reports
		p.Must(err)
		origin = append(origin, one)
	}
	beats := broker.Sub("mam/workers/+/to/+")
	commits := countCommits(p, span)
	var percent, resident, shared float64
	for _, one := range origin {
		own, err := one.Percent(0)
		p.Must(err)
		memory, err := one.MemoryInfo()
		p.Must(err)
		percent, resident = percent+own, resident+float64(memory.RSS)/1e6
		shared += proportionalMB(p, one.Pid)
	}
	if open.Load() != workers*slots {
		b.Fatalf("only %d steps have stayed open", open.Load())
	}
	b.ReportMetric(handedOut.Seconds(), "start-s")
	b.ReportMetric(percent, "cpu-percent")
	b.ReportMetric(shared, "MB")
	b.ReportMetric(resident, "sum-of-rss-MB")
	b.ReportMetric(float64(len(origin)), "processes")
	b.ReportMetric(float64(len(beats.Messages())), "heartbeats")
	b.ReportMetric(float64(commits), "commits")
	b.ReportMetric(0, "ns/op")
}

// proportionalMB is a process's memory, with only its share of the pages that others have too. Only Linux tells that.
func proportionalMB(p *project, pid int32) (mb float64) {
	_, rest, _ := strings.Cut(p.Read(fmt.Sprintf("/proc/%d/smaps_rollup", pid)), "\nPss:")
	_, _ = fmt.Sscan(rest, &mb) // elsewhere it stays zero
	return mb * 1024 / 1e6
}

// startWorkers enrols and starts simulated ones, and returns their names.
func startWorkers(
	b *testing.B, origin *registry.Registry, broker config.Broker, count, slots int, play fleettest.Play,
) (names []string) {
	offer := fleet.Offer{Slots: slots, Agents: []fleet.Agent{{Name: "example", Make: "example"}}}
	var starting sync.WaitGroup
	for i := range count {
		name := fmt.Sprint("w", i)
		key, err := remote.Enrol(b.Context(), origin, name)
		if err != nil {
			b.Fatal(err)
		}
		names = append(names, name)
		starting.Go(func() { fleettest.Start(b, broker.WithKey(key), name, offer, play) })
		if i%20 == 19 { // each makes a registry and a TLS link
			starting.Wait()
		}
	}
	starting.Wait()
	return names
}

// countCommits watches the registry's log for a while. Commits less than 10 ms apart count as one.
func countCommits(p *project, span time.Duration) (commits int) {
	written := func() time.Time {
		info, err := os.Stat(p.State + "/registry.db-wal")
		p.Must(err)
		return info.ModTime()
	}
	for began, last := time.Now(), written(); time.Since(began) < span; time.Sleep(10 * time.Millisecond) {
		if now := written(); !now.Equal(last) {
			commits, last = commits+1, now
		}
	}
	return commits
}
