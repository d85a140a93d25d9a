package web

import (
	"testing"
	"time"

	"mam.local/mam/host/internal/ui/view"
)

func TestTheAxisOfARunOfAnyLengthHasAFewRoundTicksThatCoverIt(t *testing.T) {
	from := time.Date(2030, 1, 31, 22, 7, 13, 0, time.Local)
	for length := 3 * time.Second; length < 90*24*time.Hour; length = length * 3 / 2 {
		s := scale{view.Period{From: from, To: from.Add(length)}}
		ticks := s.Ticks()
		if n := len(ticks); n < 3 || n > 10 || ticks[0].From.After(s.From) || ticks[n-1].To.Before(s.To) {
			t.Fatalf("%s has the ticks %v", length, ticks)
		}
		if ticks[1].Label == "" || ticks[1].Label == ticks[2].Label {
			t.Errorf("%s has the ticks %v", length, ticks)
		}
	}
	night := scale{view.Period{From: from, To: from.Add(8 * time.Hour)}}
	if got := night.Ticks()[1].Label; got != "23:00" {
		t.Errorf("the first hour of the night is %q", got)
	}
	begunEarlier := view.Period{From: from.Add(-time.Hour), To: from.Add(2 * time.Hour)}
	if x, width := night.X(begunEarlier.From), night.Width(begunEarlier); x != "0.00%" || width != "25.00%" {
		t.Errorf("a spell that began earlier is at %s, and %s wide", x, width)
	}
}
