//go:build bench

// Package bench times whole commands against their floor, in one run, with durability
// and the sandbox on. It prints ratios and asserts none. Run it with `make bench`.
package bench

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/muxtest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// newWorld runs tmux itself, since the rig's wrapper script would be timed with it.
func newWorld(b *testing.B, kind mux.Kind) *rig.World {
	w := rig.New(b, kind)
	if w.Mux.StandIn {
		b.Skip("herdr is not on PATH, and its stand-in says nothing about speed")
	}
	if kind == mux.Tmux {
		return w.With("PATH=" + rig.Path())
	}
	return w
}

func onEach(b *testing.B, bench func(*testing.B, *rig.World)) {
	for _, kind := range muxtest.Kinds {
		b.Run(string(kind), func(b *testing.B) { bench(b, newWorld(b, kind)) })
	}
}

// run runs a program to its end, and returns its peak memory in the system's own unit.
func run(w *rig.World, argv ...string) int64 {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = w.Folder, w.Environ
	if err := cmd.Run(); err != nil {
		w.T.Fatalf("%q: %v", argv, err)
	}
	return cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
}

func command(w *rig.World, argv ...string) func() { return func() { run(w, argv...) } }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func quantile(times []time.Duration, q float64) float64 {
	slices.Sort(times)
	return float64(times[int(q*float64(len(times)-1)+0.5)]) / float64(time.Millisecond)
}

// compare takes turns at some work and its floor, and reports their medians and the ratio.
func compare(b *testing.B, name string, turns int, work, floor func()) {
	work()
	var works, floors []time.Duration
	for range turns {
		works, floors = append(works, timed(work)), append(floors, timed(floor))
	}
	b.ReportMetric(quantile(works, 0.5), name+"-ms")
	b.ReportMetric(quantile(floors, 0.5), name+"-floor-ms")
	b.ReportMetric(quantile(works, 0.5)/quantile(floors, 0.5), name+"-ratio")
	b.ReportMetric(0, "ns/op")
}

// fill creates sessions until there are this many, and returns their names.
func fill(w *rig.World, names []string, total int) []string {
	for len(names) < total {
		var batch []*rig.Command
		for ; len(batch) < 4 && len(names) < total; names = append(names, fmt.Sprint("s", len(names))) {
			batch = append(batch, w.Start("create", fmt.Sprint("s", len(names)), "--agent", "example"))
		}
		for _, c := range batch {
			c.Result().Exits(0)
		}
	}
	return names
}

func tmux(w *rig.World, args ...string) func() {
	program, err := exec.LookPath("tmux")
	w.Must(err)
	return command(w, slices.Concat([]string{program, "-S", w.Mux.Server.Socket}, args)...)
}

// megabytes converts what run returns.
func megabytes(peak int64) float64 {
	if runtime.GOOS == "darwin" {
		return float64(peak) / 1e6
	}
	return float64(peak) * 1024 / 1e6
}
