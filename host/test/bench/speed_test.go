//go:build bench

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func BenchmarkStatusOfAHundred(b *testing.B) {
	onEach(b, func(b *testing.B, w *rig.World) {
		fill(w, nil, 100)
		floor := tmux(w, "list-panes", "-a")
		if sessions := rig.JSON[[]view.Session](w, "status"); w.Mux.Server.Kind == mux.Herdr {
			floor = func() {
				w.Mux.Herdr("pane.list", "{}")
				for _, s := range sessions {
					w.Mux.Herdr("pane.read", fmt.Sprintf(`{"pane_id":%q,"source":"visible","format":"ansi"}`, s.Pane))
				}
			}
		}
		compare(b, "status", 41, command(w, w.Mam, "status", "--json"), floor)
	})
}

func BenchmarkSubmitAndWait(b *testing.B) {
	onEach(b, func(b *testing.B, w *rig.World) {
		name, other := w.Create(), w.Session(w.Create()).Pane
		submit := command(w, w.Mam, "job", "submit", "--to", name, "--prompt", "hello", "--wait")
		floor := tmux(w, "send-keys", "-t", other, "C-u")
		if w.Mux.Server.Kind == mux.Herdr {
			floor = func() { w.Mux.Herdr("pane.send_keys", fmt.Sprintf(`{"pane_id":%q,"keys":["ctrl+u"]}`, other)) }
		}
		b.ReportMetric(quantile([]time.Duration{timed(submit)}, 0), "cold-ms")
		compare(b, "submit", 60, submit, floor)
	})
}

func BenchmarkReport(b *testing.B) {
	w := newWorld(b, mux.Tmux)
	empty := filepath.Join(w.Dir, "empty")
	w.Must(exec.Command("go", "build", "-ldflags=-s -w", "-o", empty,
		w.Write("empty.go", "package main\n\nfunc main() {}\n")).Run())
	compare(b, "report", 100, command(w, w.Mam, "report", ".mam/jobs/"+w.Submit("human", "x"), "progress"),
		command(w, empty))

	// The delay runs from the start of the reporting process to the end of the waiting one.
	var delays []time.Duration
	for range 200 {
		id := w.Submit("human", "x")
		waiter := w.Start("job", "wait", id)
		run(w, w.Mam, "report", ".mam/jobs/"+id, "started")
		waiter.AwaitStderr("started")
		delays = append(delays, timed(func() {
			run(w, w.Mam, "report", ".mam/jobs/"+id, "completed")
			waiter.Result().Exits(0)
		}))
	}
	b.ReportMetric(quantile(delays, 0.5), "delay-ms")
	b.ReportMetric(quantile(delays, 0.99), "delay-p99-ms")
}

func BenchmarkAHundredThousandPastJobs(b *testing.B) {
	old, fresh := newWorld(b, mux.Tmux), newWorld(b, mux.Tmux)
	name := old.Create()
	fresh.Create()
	old.Do(name, "hello").Exits(0)
	r, err := registry.Open(b.Context(), old.State)
	old.Must(err)
	past, err := r.Jobs(b.Context(), registry.Everywhere, 1)
	old.Must(err)
	old.Must(r.Update(b.Context(), func(tx *registry.Tx) (err error) {
		for i := 0; i < 100_000 && err == nil; i++ {
			past[0].ID = job.ID(fmt.Sprintf("%08x", i))
			err = tx.AddEndedJob(b.Context(), job.Change{Job: past[0]}, []byte("hello"))
		}
		return err
	}))
	old.Must(r.Close())
	for _, args := range [][]string{{"list", "job", "list"}, {"status", "status"}, {
		"submit", "job", "submit", "--to", name, "--prompt", "x", "--wait",
	}} {
		compare(b, args[0], 30, command(old, append([]string{old.Mam}, args[1:]...)...),
			command(fresh, append([]string{fresh.Mam}, args[1:]...)...))
	}
}

func BenchmarkAThousandSessions(b *testing.B) {
	if os.Getenv("THOUSAND") == "" {
		b.Skip("it takes minutes and 2,000 processes: set THOUSAND=1")
	}
	w := newWorld(b, mux.Tmux)
	var names []string
	var times, memory []float64
	for _, total := range []int{100, 1000} {
		names = fill(w, names, total)
		var turns []time.Duration
		var peak int64
		for range 7 {
			turns = append(turns, timed(func() { peak = run(w, w.Mam, "status", "--json") }))
		}
		times, memory = append(times, quantile(turns, 0.5)), append(memory, float64(peak))
	}
	b.ReportMetric(times[1], "status-ms")
	b.ReportMetric(times[1]/times[0], "time-ratio")
	b.ReportMetric(memory[1]/memory[0], "memory-ratio")
	b.ReportMetric(0, "ns/op")
}
