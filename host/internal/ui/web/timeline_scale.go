package web

import (
	"fmt"
	"time"

	"mam.local/mam/host/internal/ui/view"
)

// scale places times across the timeline. The policy allows no inline style, so places are SVG's percentages.
type scale struct{ view.Period }

func (s scale) share(at time.Time) float64 {
	return min(max(float64(at.Sub(s.From))/float64(max(s.Length(), 1)), 0), 1)
}

// X is the place of a moment.
func (s scale) X(at time.Time) string { return fmt.Sprintf("%.2f%%", 100*s.share(at)) }

// Width is that of as much of a period as is shown, and enough to be seen.
func (s scale) Width(p view.Period) string {
	return fmt.Sprintf("%.2f%%", max(100*(s.share(p.To)-s.share(p.From)), 0.2))
}

// Fits reports whether a period has room for a label of some letters.
func (s scale) Fits(p view.Period, label string) bool {
	const margin, letter = 0.008, 0.0075
	return s.share(p.To)-s.share(p.From) >= margin+letter*float64(len(label))
}

// tick is a part of the axis.
type tick struct {
	view.Period
	// Label is empty if the part begins before what is shown.
	Label string
}

// Ticks divides the scale into a few parts that begin at round times on the local clock.
func (s scale) Ticks() (ticks []tick) {
	const most = 9
	steps := []time.Duration{43200, 21600, 10800, 7200, 3600, 1800, 900, 600, 300, 120, 60, 30, 15, 5, 2, 1}
	step, layout := s.Length()/most/(24*time.Hour)*(24*time.Hour)+24*time.Hour, "2 Jan"
	for _, seconds := range steps {
		if seconds*time.Second*most >= s.Length() {
			step, layout = seconds*time.Second, "15:04"
		}
	}
	if step < time.Minute {
		layout = time.TimeOnly
	}
	_, offset := s.From.Local().Zone()
	east := time.Duration(offset) * time.Second
	for at := s.From.Add(east).Truncate(step).Add(-east); at.Before(s.To); at = at.Add(step) {
		t := tick{Period: view.Period{From: at, To: at.Add(step)}}
		if label := at.Local().Format(layout); !at.Before(s.From) && s.Fits(t.Period, label) {
			t.Label = label
		}
		ticks = append(ticks, t)
	}
	return ticks
}
