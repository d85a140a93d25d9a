package mux_test

import (
	"fmt"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/test/rig/muxtest"
)

// against times work and its floor by turns, and reports their ratio.
func against(b *testing.B, work, floor func()) {
	var floorTime time.Duration
	for b.Loop() {
		work()
		b.StopTimer()
		start := time.Now()
		floor()
		floorTime += time.Since(start)
		b.StartTimer()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(floorTime), "x-floor")
}

func BenchmarkLookAt100Panes(b *testing.B) {
	for _, kind := range muxtest.Kinds {
		b.Run(string(kind), func(b *testing.B) {
			s := realServer(b, kind)
			m := s.Start()
			panes := make([]mux.Pane, 100)
			for i := range panes {
				panes[i] = s.Open(m, "sh", "-c", "seq -f 'line %g of what an agent has said so far' 30; exec cat")
			}
			against(b, func() {
				_, err := m.Look(b.Context(), panes)
				must(b, err)
			}, func() {
				if kind == mux.Tmux {
					s.Tmux("list-panes", "-a")
					return
				}
				s.Herdr("pane.list", "{}")
				for _, pane := range panes {
					s.Herdr("pane.read", fmt.Sprintf(`{"pane_id":%q,"source":"visible","format":"ansi"}`, pane.ID))
				}
			})
		})
	}
}

func BenchmarkSubmit(b *testing.B) {
	for _, kind := range muxtest.Kinds {
		b.Run(string(kind), func(b *testing.B) {
			s := realServer(b, kind)
			m := s.Start()
			pane := s.Record(m)
			against(b, func() { must(b, m.Submit(b.Context(), pane.Pane, "line")) }, func() {
				if kind == mux.Tmux {
					s.Tmux("send-keys", "-t", pane.ID, "line", "Enter")
				} else {
					s.Herdr("pane.send_input", fmt.Sprintf(`{"pane_id":%q,"text":"line","keys":["Enter"]}`, pane.ID))
				}
			})
		})
	}
}

func realServer(b *testing.B, kind mux.Kind) *muxtest.Scratch {
	s := muxtest.New(b, kind)
	if s.StandIn {
		b.Skip("herdr is not on PATH, and the stand-in's speed says nothing")
	}
	return s
}
