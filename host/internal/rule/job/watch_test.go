package job_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/sdk"
)

func watched(c *job.Change) *job.Change {
	c.Terms.Stall = stall.Settings{IdleAfter: 10 * time.Minute, LostAfter: time.Minute, RetryAfter: 30 * time.Second}
	return c
}

func started() *job.Change {
	c := watched(running())
	c.Hear(job.Event{Kind: job.Started})
	return c
}

// judge shows the job one look each second, and returns the moves other than Wait.
func judge(c *job.Change, s session.Look, d time.Duration) (moves []job.Move) {
	for range d / time.Second {
		pass(c, time.Second)
		if move := c.Judge(s, typed, 24*time.Hour); move != job.Wait {
			moves = append(moves, move)
		}
	}
	return moves
}

func logged(c *job.Change, words string) int {
	other := func(e job.Event) bool { return !strings.Contains(e.Detail, words) }
	return len(slices.DeleteFunc(slices.Clone(c.Events), other))
}

func TestNoJobWaitsInSilence(t *testing.T) {
	replied := func() *job.Change {
		c := started()
		c.Hear(job.Event{Kind: job.Question, Detail: "which?"})
		if err := c.Reply("this"); err != nil {
			t.Fatal(err)
		}
		return c
	}
	jobs := map[string]func() *job.Change{
		"pending": func() *job.Change { return watched(pending()) }, "started": started, "replied to": replied,
	}
	states := []sdk.State{
		sdk.StateUnknown, sdk.StateStarting, sdk.StateIdle, sdk.StateWorking, sdk.StateBlocked,
		sdk.StateLimited, sdk.StateAPIError, sdk.StateNeedsLogin,
	}
	for name, begin := range jobs {
		for _, state := range states {
			for bits := range 1 << 5 {
				has := func(bit int) bool { return bits>>bit&1 == 1 }
				c, s := begin(), showing(state, map[bool]string{true: "my words"}[has(0)])
				s.Box.Readable, s.Reading, s.Background, s.TurnEnded = has(1), has(2), has(3), has(4)
				s.Since = c.Now.Wall.Add(time.Second)
				if s.Busy() && c.Status == job.Running {
					continue // It is not waiting.
				}
				before := c.Logged
				moves := judge(c, s, 11*time.Minute)
				if news := c.Logged - before; news == 0 && !slices.Contains(moves, job.TypePointer) || news > 4 {
					t.Errorf("a %s job at %+v: moves %v, log %+v", name, s, moves, c.Events[before:])
				}
			}
		}
	}
}

func TestAResetThatIsLearnedAfterThePauseBeganIsToldOnce(t *testing.T) {
	c, s := started(), showing(sdk.StateLimited, "")
	judge(c, s, 5*time.Second)
	before := c.Logged
	s.Until = c.Now.Wall.Add(time.Hour)
	judge(c, s, 5*time.Second)
	news := c.Events[before:]
	if !c.Paused() || len(news) != 1 || !strings.Contains(news[0].Detail, s.Until.UTC().Format(time.RFC3339)) {
		t.Errorf("paused: %v, and the log gained %+v", c.Paused(), news)
	}
}

func TestALapsedLoginIsTriedLessAndLessOftenAndToldOnce(t *testing.T) {
	for want, c := range map[job.Move]*job.Change{job.TryLogin: watched(pending()), job.Retry: started()} {
		refused := showing(sdk.StateNeedsLogin, "")
		refused.TurnEnded, refused.Since = true, c.Now.Wall
		var waits []time.Duration
		for len(waits) < 6 && c.Now.Wall.Sub(c.Created) < time.Hour {
			if moves := judge(c, refused, time.Second); slices.Equal(moves, []job.Move{want}) {
				waits = append(waits, c.Now.Wall.Sub(refused.Since).Round(10*time.Second)/time.Second)
				judge(c, showing(sdk.StateWorking, ""), time.Second)
				refused.Since, refused.Detail = c.Now.Wall, refused.Detail+"another request"
			}
		}
		if !slices.Equal(waits, []time.Duration{30, 60, 120, 240, 300, 300}) || len(c.Notices) != 1 {
			t.Errorf("a %s job waited %d s, and told %+v", c.Status, waits, c.Notices)
		}
		refused.Box.Text = "/login"
		if moves := judge(c, refused, time.Hour); moves != nil {
			t.Errorf("over a draft: %v", moves)
		}
	}
}

func TestACancelEndsSubagentsAndThenTheJobsOwnCommands(t *testing.T) {
	c := started()
	idle := showing(sdk.StateIdle, "")
	idle.Commands = []session.Command{{Started: c.Delivered.Add(-time.Second), Processes: []proc.ID{{PID: 7}}}}
	leftover, delegating := idle, showing(sdk.StateWorking, "")
	leftover.Commands = append(leftover.Commands, session.Command{Started: c.Delivered, Processes: []proc.ID{{PID: 8}}})
	delegating.Halt = sdk.Stroke{Key: sdk.KeyCtrlC}
	c.End(job.Cancellation(""))
	moves := slices.Concat(judge(c, showing(sdk.StateWorking, ""), time.Second), judge(c, delegating, 5*time.Second),
		judge(c, leftover, 2*time.Second), judge(c, showing(sdk.StateWorking, ""), 2*time.Second),
		judge(c, idle, 3*time.Second))
	if !slices.Equal(moves, []job.Move{job.Interrupt, job.Halt, job.EndCommands, job.Interrupt}) || c.Active() {
		t.Errorf("moves %v, active %v", moves, c.Active())
	}
	if own := leftover.StartedSince(c.Delivered); !slices.Equal(own, []proc.ID{{PID: 8}}) {
		t.Errorf("the job's own are %v", own)
	}

	c = started()
	c.End(job.Cancellation(""))
	delegating.Box.Text = "my words"
	overDraft := judge(c, delegating, time.Minute)
	if slices.Contains(overDraft, job.Halt) || logged(c, "sub-agents run on") != 1 {
		t.Errorf("over a draft: moves %v, log %+v", overDraft, c.Events)
	}
}

func TestADenialIsLoggedOnceByTheJobThatMetIt(t *testing.T) {
	c := watched(pending())
	denials := []sdk.Denial{{ID: "untimed before", What: "old"}, {ID: "before", At: c.Now.Wall, What: "old"}}
	c.NoteDenials(denials)
	pass(c, time.Second)
	c.Deliver(proc.ID{PID: 1})
	pass(c, time.Second)
	denials = append(denials, sdk.Denial{ID: "untimed", What: "Bash a — b\n\x1b[1mc", Reason: "no — never"})
	c.NoteDenials(denials)
	c.NoteDenials(denials)
	denials = append(denials, sdk.Denial{ID: "last", At: c.Now.Wall, What: "Write .npmrc", Reason: "protected"})
	pass(c, time.Second)
	c.End(job.Cancellation(""))
	c.NoteDenials(append(denials, sdk.Denial{ID: "the next job's", At: c.Now.Wall.Add(time.Second), What: "new"}))
	c.Hear(job.Event{Kind: job.Progress, Detail: "denied: forged — by the agent"})
	var got []string
	for _, e := range c.Events {
		if what, reason, ok := e.Denial(); ok {
			got = append(got, what, reason)
		}
	}
	if !slices.Equal(got, []string{"Bash a - b c", "no — never", "Write .npmrc", "protected"}) {
		t.Errorf("got %q", got)
	}

	c = started()
	for i := range 500 {
		c.NoteDenials([]sdk.Denial{{ID: string(rune('a' + i))}})
	}
	if logged(c, "denied: ") != 50 || logged(c, "the rest are not logged") != 1 || len(c.Denials.Seen) > 1000 {
		t.Errorf("%d events, and %d bytes remembered", c.Logged, len(c.Denials.Seen))
	}
}
