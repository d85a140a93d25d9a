//go:build bench

package bench

import (
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
)

// A wait for ten times the jobs should cost about ten times the CPU.
func BenchmarkWaitForAQueue(b *testing.B) {
	w := newWorld(b, mux.Tmux)
	w.CommandLimit = 10 * time.Minute
	name := w.Create()
	cost := func(jobs int) float64 {
		gate := w.Submit(name, "@until "+name+".go\n@sh rm "+name+".go")
		args := []string{"job", "wait", gate}
		for range jobs - 1 {
			args = append(args, w.Submit(name, "hello"))
		}
		waiter := w.Start(args...)
		waiter.AwaitStderr(args[len(args)-1])
		w.Write(name+".go", "")
		waiter.Result().Exits(0)
		return (waiter.ProcessState.UserTime() + waiter.ProcessState.SystemTime()).Seconds() * 1000
	}
	few, many := cost(30), cost(300)
	b.ReportMetric(few, "30-jobs-cpu-ms")
	b.ReportMetric(many, "300-jobs-cpu-ms")
	b.ReportMetric(many/few, "ratio")
}
