package job_test

import (
	"errors"
	"flag"
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/sdk"
)

// model is a job as the manual tells it. Where the job keeps deadlines, it keeps
// stopwatches that only waking time moves, so it needs no rule for sleep.
type model struct {
	job.Terms
	stage  job.Stage
	ending job.Ending
	// report is the agent's ending, while children or a validation hold it back.
	report job.Ending

	next, lost, dialog, taken, silent, paused, checking bool
	// left is what remains of the budget, then of the wait for children, then of a validation.
	left, queued, quiet, pause, pauses, watched time.Duration

	extensions, attempts int
	granted              time.Duration
	progressed           bool
}

const (
	firstLook  = 3 * time.Second
	checkSlack = 10 * time.Second
)

func (m *model) pass(d time.Duration) {
	m.watched += d
	if m.paused {
		m.pause, m.pauses = m.pause+d, m.pauses+d
		return
	}
	if m.next {
		m.queued += d
	}
	if m.stage != job.Queued {
		m.left, m.quiet = m.left-d, m.quiet+d
	}
}

func (m *model) setPaused(paused bool) {
	m.paused = paused
	if !paused {
		m.pause = 0
	}
}

func (m *model) end(e job.Ending) {
	if m.stage != job.Over {
		m.stage, m.ending = job.Over, job.Ending{Status: e.Status, Label: e.Label}
	}
}

func (m *model) fail(label job.Label) { m.end(job.Ending{Status: job.Error, Label: label}) }

func (m *model) wantsCheck() bool {
	return m.report.Status == job.Completed && m.Validate.Command != ""
}

func (m *model) tick(f job.Facts, untilReset time.Duration) {
	switch {
	case m.stage == job.Over:
	case f.Disowned:
		m.end(job.Ending{Status: job.Cancelled})
	case m.stage == job.Finishing:
		if !m.checking && (f.OpenChildren == 0 || m.left <= 0) {
			m.checking = m.wantsCheck()
			if !m.checking {
				m.end(m.report)
			}
		}
	case f.Life == proc.Gone && m.stage == job.Queued:
		if !m.lost {
			m.lost, m.next, m.dialog, m.queued = true, true, false, 0
			m.setPaused(false)
		}
		if m.queued >= m.Queue && m.watched >= firstLook {
			m.end(job.Ending{Status: job.Cancelled, Label: job.TargetNotFound})
		}
	case m.lost:
		m.lost, m.queued = false, 0
	case f.Life == proc.Gone:
		m.fail(job.AgentExited)
	case m.paused:
		over := m.pauses - m.LimitWait - m.LimitResume
		overstayed := over >= 0 && m.watched >= firstLook || over > m.Grace && m.stage == job.Working
		if m.pauses+untilReset > m.LimitWait || overstayed {
			m.fail(job.UsageLimited)
		}
	case m.stage == job.Queued:
		m.next = true
		if m.queued < m.Queue || m.watched < firstLook {
			return
		}
		if m.dialog {
			m.fail(job.AgentBlocked)
		}
		m.end(job.Ending{Status: job.Cancelled, Label: job.SessionBusy})
	case m.left <= 0:
		m.fail(job.WallClockTimeout)
	case m.taken && f.Life != proc.Stopped:
		m.silent = false
	case !m.silent:
		m.silent, m.quiet = true, 0
	case m.quiet >= m.Idle && m.watched >= m.Idle:
		m.fail(job.DeadlineTimeout)
	}
}

// machine does everything to a job and to its model.
type machine struct {
	c *job.Change
	m model
	// limit is the agent's last usage limit, which is news until the agent is given a line.
	limit            session.Look
	news             bool
	children         int
	pointers, nudges int
	first            job.Ending
}

func span(t *rapid.T, most time.Duration) time.Duration {
	// Whole multiples make the clocks meet their limits exactly.
	return time.Duration(rapid.IntRange(1, int(most/(30*time.Second))).Draw(t, "half minutes")) * 30 * time.Second
}

func rarely(t *rapid.T, what string) bool { return rapid.IntRange(0, 15).Draw(t, what) == 7 }

func newMachine(t *rapid.T) *machine {
	terms := job.Terms{
		Budget: span(t, time.Hour), Idle: span(t, 3*time.Minute), Queue: span(t, 20*time.Minute), Grace: time.Minute,
		ChildWait: span(t, 5*time.Minute),
		ExtendMax: rapid.IntRange(0, 3).Draw(t, "extensions"), ExtendCap: span(t, 10*time.Minute),
		LimitWait: span(t, 20*time.Minute), LimitResume: time.Minute,
		Stall: stall.Settings{IdleAfter: time.Minute, LostAfter: time.Minute, RetryAfter: time.Minute},
		Validate: job.Check{
			Command: rapid.SampledFrom([]string{"", "make"}).Draw(t, "validation"), Timeout: 50 * time.Second,
		},
	}
	x := &machine{
		c: pending(), m: model{Terms: terms, left: terms.Budget}, children: rapid.IntRange(0, 2).Draw(t, "children"),
	}
	x.c.Terms = terms
	return x
}

func (x *machine) pass(d time.Duration) {
	pass(x.c, d)
	x.m.pass(d)
}

func (x *machine) tick(f job.Facts) {
	f.Watched, f.OpenChildren = x.m.watched, x.children
	if e, due := x.c.Tick(f); due {
		x.c.End(e)
	}
	x.m.tick(f, x.limit.Until.Sub(x.c.Now.Wall))
}

func (x *machine) look(t *rapid.T, s session.Look) {
	m, now, want := &x.m, x.c.Now.Wall, job.Wait
	if m.lost {
		return // there is no pane to look at
	}
	limited := s.State == sdk.StateLimited
	switch {
	case m.stage == job.Queued:
		m.dialog = s.State == sdk.StateBlocked
		if s.Err == nil {
			m.setPaused(limited && now.Before(s.Until))
		}
		if s.Ready() && !m.paused {
			want = job.TypePointer
		}
	case m.stage == job.Working && s.Err == nil:
		m.taken = m.taken || s.State == sdk.StateWorking || s.State == sdk.StateBlocked || limited && x.news
		m.setPaused(limited && x.news)
		if m.paused && m.pause >= m.LimitResume && now.Sub(s.Until) >= m.LimitResume {
			want, x.news = job.GoOn, false
			m.setPaused(false)
		}
	}
	got := x.c.Judge(s, typed, m.watched)
	switch {
	case got == job.Nudge && m.stage == job.Working && m.taken && s.Ready() && !limited:
		x.nudges++
	case got == job.Interrupt && m.ending.Status == job.Cancelled && x.pointers > 0:
	case got != want:
		t.Fatalf("the move is %d, want %d", got, want)
	case got == job.TypePointer:
		x.c.Deliver(proc.ID{PID: 1})
		if rarely(t, "nothing is typed") {
			x.c.Undeliver("a draft came")
			m.dialog = false
			return
		}
		m.stage, m.silent, m.quiet, x.news = job.Working, true, 0, false
		x.pointers++
	}
}

func (x *machine) hear(kind job.Kind, detail string) {
	x.c.Heard++
	x.c.Hear(job.Event{Kind: kind, Detail: detail})
	if x.m.stage == job.Working {
		x.m.taken, x.m.quiet = true, 0
		x.m.setPaused(false)
	}
}

// claim has a process offer to run the validation.
func (x *machine) claim(t *rapid.T, other proc.Life) {
	m := &x.m
	want := m.stage == job.Finishing && m.checking && (other == proc.Gone || m.left <= 0)
	if want && m.attempts == 3 {
		want = false
		m.fail(job.ValidationFailed)
	}
	if want {
		m.attempts, m.left = m.attempts+1, m.Validate.Timeout+checkSlack
	}
	if got := x.c.ClaimCheck(proc.ID{PID: 2}, other); got != want {
		t.Fatalf("the validation was claimed: %v", got)
	}
}

func (x *machine) actions() map[string]func(*rapid.T) {
	c, m := x.c, &x.m
	looks := []session.Look{
		showing(sdk.StateIdle, ""), showing(sdk.StateWorking, ""), showing(sdk.StateBlocked, ""),
		showing(sdk.StateIdle, "a draft"), {Err: errors.New("no server")},
	}
	return map[string]func(*rapid.T){
		"":     x.check,
		"wait": func(t *rapid.T) { x.pass(span(t, 5*time.Minute)) },
		"sleep": func(t *rapid.T) {
			c.Now.Wall = c.Now.Wall.Add(span(t, 10*time.Hour))
			c.Wake()
		},
		"replace the supervisor": func(t *rapid.T) {
			x.pass(span(t, 3*time.Minute))
			m.watched = 0
		},
		"tick": func(t *rapid.T) {
			f := job.Facts{Life: rapid.SampledFrom([]proc.Life{proc.Alive, proc.Stopped, proc.Unknown}).Draw(t, "life")}
			if rarely(t, "death") || m.lost && rapid.Bool().Draw(t, "still lost") {
				f.Life, f.Disowned = proc.Gone, rapid.Bool().Draw(t, "disowned")
			}
			x.tick(f)
		},
		"look": func(t *rapid.T) { x.look(t, looks[rapid.IntRange(0, len(looks)-1).Draw(t, "look")]) },
		"see a limit": func(t *rapid.T) {
			if !m.paused && (!x.limit.Reading || rapid.Bool().Draw(t, "a new one")) {
				x.pass(30 * time.Second)
				x.limit, x.news = showing(sdk.StateLimited, ""), true
				x.limit.TurnEnded = true
				x.limit.Since = c.Now.Wall
				x.limit.Until = c.Now.Wall.Add(span(t, 10*time.Minute))
			}
			x.look(t, x.limit)
		},
		"report": func(t *rapid.T) {
			x.hear(rapid.SampledFrom(job.Reportable).Draw(t, "kind"), "news")
			m.progressed = true
		},
		"ask for time": func(t *rapid.T) {
			wish := span(t, 5*time.Minute)
			x.hear(job.Progress, fmt.Sprintf("%s%.0f", job.ExtendRequest, wish.Seconds()))
			earned := m.extensions < m.ExtendMax && (m.extensions == 0 || m.progressed)
			if give := min(wish, m.ExtendCap-m.granted); m.stage == job.Working && give > 0 && earned {
				m.extensions, m.granted, m.left, m.progressed = m.extensions+1, m.granted+give, m.left+give, false
			}
		},
		"extend": func(t *rapid.T) {
			by, allowed := span(t, 2*time.Minute), m.stage <= job.Working
			if err := c.Extend(by); (err == nil) != allowed {
				t.Fatalf("extend: %v", err)
			}
			if allowed {
				m.left += by
			}
		},
		"finish": func(t *rapid.T) {
			if x.pointers == 0 || rapid.IntRange(0, 2).Draw(t, "not yet") != 1 {
				return
			}
			e := job.Ending{
				Status: rapid.SampledFrom([]job.Status{job.Completed, job.Error}).Draw(t, "status"), By: job.ByAgent,
			}
			c.Conclude(e, x.children)
			if m.stage == job.Working {
				m.stage, m.report, m.left, m.checking, m.paused = job.Finishing, e, m.ChildWait, x.children == 0, false
				if x.children == 0 && !m.wantsCheck() {
					m.end(e)
				}
			}
		},
		"cancel": func(t *rapid.T) {
			if rarely(t, "cancel") {
				c.End(job.Cancellation("enough"))
				m.end(job.Ending{Status: job.Cancelled})
			}
		},
		"end a child": func(t *rapid.T) {
			x.children = rapid.IntRange(max(0, x.children-1), x.children).Draw(t, "children")
		},
		"validate": func(t *rapid.T) {
			x.claim(t, rapid.SampledFrom([]proc.Life{proc.Gone, proc.Alive}).Draw(t, "last checker"))
			if m.attempts == 0 || !rapid.Bool().Draw(t, "a checker returns") {
				return
			}
			attempt, failure := rapid.IntRange(1, m.attempts).
				Draw(t, "attempt"), rapid.SampledFrom([]error{nil, errors.New("red")}).Draw(t, "failure")
			c.Checked(attempt, failure)
			if attempt == m.attempts {
				if failure != nil {
					m.fail(job.ValidationFailed)
				}
				m.end(m.report)
			}
		},
	}
}

func (x *machine) check(t *rapid.T) {
	c, m := x.c, x.m
	if c.Stage() != m.stage || m.stage == job.Over && (c.Status != m.ending.Status || c.Label != m.ending.Label) {
		t.Fatalf("the job is at stage %d with %+v, and the model is %+v", c.Stage(), c.Ending, m)
	}
	left := c.Clocks.Deadline.Sub(c.Now.Wall)
	if m.stage == job.Working && (c.Paused() != m.paused || !m.paused && left != m.left) {
		t.Fatalf("%s is left (paused: %v), and the model is %+v", left, c.Paused(), m)
	}
	if e := c.Extension; e.Count != m.extensions || e.Granted != m.granted || x.pointers > 1 || x.nudges > 1 {
		t.Fatalf("%d pointers, %d nudges and %+v, and the model is %+v", x.pointers, x.nudges, e, m)
	}
	endings := 0
	for i, e := range c.Events {
		if e.Seq != i+1 {
			t.Fatalf("event %d has seq %d", i+1, e.Seq)
		}
		if e.Kind.Ends() && !e.Data.Refused {
			endings++
		}
	}
	if x.first.Status == "" && !c.Open() {
		x.first = c.Ending
	}
	if c.Open() && endings != 0 || !c.Open() && (endings != 1 || c.Ending != x.first) {
		t.Fatalf("%d endings are logged; the first was %+v, and now it is %+v", endings, x.first, c.Ending)
	}
}

// abandon lets time pass with nobody doing anything, and every validation hanging.
func (x *machine) abandon(t *rapid.T) {
	const step = 30 * time.Second
	m := x.m
	bound := max(m.left, 0)
	switch {
	case m.stage == job.Finishing:
		bound += 3 * (m.Validate.Timeout + checkSlack)
	case m.paused:
		bound = m.LimitWait + m.LimitResume
	case m.stage == job.Queued:
		bound = m.Queue
	}
	for waited := time.Duration(0); x.c.Open(); waited += step {
		if waited > bound+step {
			t.Fatalf("still open after %s: %+v", waited, x.c.Job)
		}
		x.tick(job.Facts{Life: proc.Alive})
		x.claim(t, proc.Alive)
		x.check(t)
		x.pass(step)
	}
}

func TestAJobFollowsItsModelToOneEnding(t *testing.T) {
	given := map[string]bool{}
	flag.Visit(func(f *flag.Flag) { given[f.Name] = true })
	for name, value := range map[string]string{
		"rapid.seed": "1", "rapid.checks": "1000", "rapid.steps": "60", "rapid.nofailfile": "true",
	} {
		if !given[name] {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	reached := map[job.Ending]int{}
	rapid.Check(t, func(t *rapid.T) {
		x := newMachine(t)
		t.Repeat(x.actions())
		x.abandon(t)
		reached[x.m.ending]++
	})
	// Eight labels, the agent's two reports, and a cancel.
	if !t.Failed() && len(reached) != 11 {
		t.Errorf("the sequences reach only these endings: %v", reached)
	}
}
