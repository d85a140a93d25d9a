package browser

import (
	"fmt"
	"testing"
	"time"
)

func TestTheTimelineMarksLimitsCrashesAndMergesInTheirCheckouts(t *testing.T) {
	reset := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
	s := newSite(t, `
		t1:implement:1) echo t1 > t1; echo 'limited `+reset+`' > $dir/a/account;;
		t2:implement:1) if mkdir $dir/crashed; then kill -9 $PPID; else touch red; fi;;
		t2:repair:2) mv red t2;;`)
	s.Configure(fmt.Sprintf("agents:\n  a: {plugin: example, env: {MAM_EXAMPLE_HOME: %s}}\n"+
		"  b: {plugin: example, env: {MAM_EXAMPLE_HOME: %s}}\n", s.Mkdir(s.Dir, "a"), s.Mkdir(s.Dir, "b")))
	b := s.open("timeline")
	b.sees(".empty", "No run to show")
	b.look("empty-timeline")

	// The agent asks its account again before a second directive, which also makes the run long enough to zoom.
	s.add("Limited", "", "--acceptance", "@sleep 1s")
	s.add("Crashed", "", "--after", "t1")
	s.OK("task", "run", "--agent", "a,b", "--permissions", "auto", "--validate", "! test -e red")
	b.sees("#lane-work-1 .is-limit", "t1 Limited", "usage limit")
	b.sees("#lane- .spell.limit", "a is at its limit")
	b.sees("#lane-work-1 .is-crash", "t2 Crashed")
	b.sees("#lane-gate-1 .spell.against", "t2 Crashed", "the gate is red")
	b.sees("#lane-review-1 .spell", "t2 Crashed", "review by b")
	b.sees("#lane-merge .is-merge", "t2 Crashed")
	b.look("timeline-mishaps")

	s.add("Later", "")
	s.run().Exits(0)
	b.sees(".moments", "Later")
	b.seesNo(".chart .is-crash")
	b.press("[")
	b.sees(".moments", "Limited", "Crashed")
	b.awaitLive()
	b.click(".axis a:nth-of-type(2)")
	b.sees(".heading", "Whole run")
	b.awaitLive()
	b.press("]")
	b.sees(".moments", "Later")
}
