//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig"
)

func BenchmarkSupervisorWithAHundredJobs(b *testing.B) {
	b.Run("hooks", func(b *testing.B) { superviseAHundred(b, newWorld(b, mux.Tmux)) })
	b.Run("screen", func(b *testing.B) { superviseAHundred(b, newWorld(b, mux.Tmux).With("MAM_HOOKS=0")) })
}

func superviseAHundred(b *testing.B, w *rig.World) {
	const dialogs = 20
	var ids []string
	for i, name := range fill(w, nil, 100) {
		task := "@sleep 1h"
		if i < dialogs {
			task = fmt.Sprintf("@sh mkfifo %d.go; cat %[1]d.go\n@ask May I?", i)
		}
		ids = append(ids, w.Submit(name, task))
	}
	w.AwaitEvent(ids[99], "started")
	time.Sleep(10 * time.Second) // the figures are for open jobs, and not for their delivery
	supervisor, err := process.NewProcess(int32(w.Supervisor().PID))
	w.Must(err)
	children, err := supervisor.Children()
	w.Must(err)
	plugin := children[slices.IndexFunc(children, func(p *process.Process) bool {
		name, _ := p.Name()
		return strings.HasPrefix(name, "mam-plugin-")
	})]
	measured := map[string]*process.Process{"": supervisor, "plugin-": plugin}
	cost := func(phase string, meanwhile func()) {
		for _, p := range measured {
			_, err := p.Percent(0) // it begins the span that the next call reports
			w.Must(err)
		}
		meanwhile()
		for prefix, p := range measured {
			percent, err := p.Percent(0)
			w.Must(err)
			memory, err := p.MemoryInfo()
			w.Must(err)
			b.ReportMetric(percent, prefix+phase+"cpu-percent")
			b.ReportMetric(float64(memory.RSS)/1e6, prefix+phase+"rss-MB")
		}
	}
	cost("", func() { time.Sleep(time.Minute) }) // two whole rounds of routine looks
	var delays []time.Duration
	cost("dialogs-", func() { delays = openDialogs(b, w, ids[:dialogs]) })
	b.ReportMetric(quantile(delays, 0.5), "dialog-ms")
	b.ReportMetric(quantile(delays, 1), "dialog-worst-ms")
	for _, id := range ids {
		w.OK("job", "cancel", id)
	}
	gone := timed(func() { w.Await("the supervisor to leave", func() bool { return w.Supervisor().PID == 0 }) })
	b.ReportMetric(gone.Seconds(), "gone-s")
	b.ReportMetric(0, "ns/op")
}

// openDialogs lets one agent after another go on to its dialog, and times each until the job's log has it.
func openDialogs(b *testing.B, w *rig.World, ids []string) (delays []time.Duration) {
	r, err := registry.Open(b.Context(), w.State)
	w.Must(err)
	defer r.Close()
	for i, id := range ids {
		time.Sleep(time.Second + rand.N(time.Second)) // or they would fall into step with the supervisor's timers
		delays = append(delays, timed(func() {
			w.Write(fmt.Sprintf("%d.go", i), "")
			for known := false; !known; time.Sleep(5 * time.Millisecond) {
				events, err := r.Events(b.Context(), job.ID(id), 0)
				w.Must(err)
				known = slices.ContainsFunc(events, func(e job.Event) bool {
					return strings.Contains(e.Detail, "May I?")
				})
			}
		}))
	}
	return delays
}
