package task_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/loop"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/sdk"
)

var night = time.Date(2030, 1, 1, 3, 0, 0, 0, time.UTC)

func limited(agents ...string) task.Accounts {
	a := task.Accounts{Now: night, Of: map[string]account.Standing{}}
	for i, agent := range agents {
		until := night.Add(time.Duration(i+1) * time.Hour)
		a.Of[agent] = account.Standing{Outage: account.Outage{Cause: account.Limit, Until: until, Stated: true}}
	}
	return a
}

func TestARoleGoesToTheFirstAgentThatIsFreeAndAReviewToAMakeThatWroteNothing(t *testing.T) {
	all := []string{"work", "home", "codex", "hermes"}
	run := task.Run{
		Orders: task.Orders{Agents: all, Reviewers: all},
		Plan:   task.Plan{Makes: map[string]string{"work": "claude", "home": "claude"}},
	}
	byBoth := task.Task{Attempt: task.Attempt{Creator: "work", Authors: []string{"codex", "work"}}}
	for name, c := range map[string]struct {
		task          task.Task
		role          session.Role
		out           []string
		shunned, want string
	}{
		"all are free":           {role: session.Creator, want: "work"},
		"a second account":       {role: session.Creator, out: []string{"work"}, want: "home"},
		"none is free":           {role: session.Creator, out: all},
		"one keeps crashing":     {role: session.Creator, shunned: "work", want: "home"},
		"and no other is free":   {role: session.Creator, out: all[1:], shunned: "work", want: "work"},
		"the task names its own": {task: task.Task{Agent: "codex"}, role: session.Creator, out: []string{"codex"}},
		"a third make":           {task: byBoth, role: session.Reviewer, want: "hermes"},
		"not the last writer":    {task: byBoth, role: session.Reviewer, out: []string{"hermes"}, want: "codex"},
		"the same make":          {task: byBoth, role: session.Reviewer, out: all[2:], want: "work"},
	} {
		if got, ok := run.Cast(c.task, c.role, limited(c.out...), c.shunned); got != c.want || ok != (got != "") {
			t.Errorf("%s: %q, %t", name, got, ok)
		}
	}
	if run.SameMake(byBoth, "hermes") || !run.SameMake(byBoth, "codex") || !run.SameMake(byBoth, "home") {
		t.Error("the makes are confused")
	}
}

func TestOnlyWhatIsNotTheWorksFaultTakesAStepFromItsAgent(t *testing.T) {
	running, stopped := job.Ending{Status: job.Running}, job.Cancellation("it was stopped")
	ended := func(state sdk.State) job.Trouble { return job.Trouble{State: state, Since: night, TurnEnded: true} }
	retrying := func(since time.Duration) job.Trouble {
		return job.Trouble{State: sdk.StateAPIError, Since: night.Add(-since)}
	}
	limit := func(left time.Duration, trouble job.Trouble) job.Job {
		return job.Job{Ending: running, Trouble: trouble, Pause: job.Pause{Since: night, Until: night.Add(left)}}
	}
	weekly := limit(72*time.Hour, ended(sdk.StateLimited))
	weekly.Ending = job.Because(job.UsageLimited, "")
	atWork := func(j job.Job) job.Job {
		j.Acknowledged = night
		return j
	}
	for name, c := range map[string]struct {
		job             job.Job
		lost            bool
		what            string
		counts, passing bool
	}{
		"at work":            {job: job.Job{Ending: running}},
		"it reports failure": {job: job.Job{Ending: job.Ending{Status: job.Error, By: job.ByAgent}}, lost: true},
		"a person stops it":  {job: job.Job{Ending: stopped}},
		"a dialog":           {job: job.Job{Ending: running, Watch: stall.Watch{Episode: stall.Blocked, Told: true}}},
		"a short throttle":   {job: limit(5*time.Second, job.Trouble{State: sdk.StateLimited, Since: night})},
		"its own retries":    {job: job.Job{Ending: running, Trouble: retrying(time.Second)}},

		"found dead": {job: job.Job{Ending: stopped}, lost: true, what: "crashed", counts: true},
		"frozen":     {job: job.Job{Ending: job.Because(job.DeadlineTimeout, "")}, what: "hangs", counts: true},
		"idle": {
			job:  job.Job{Ending: running, Watch: stall.Watch{Episode: stall.Idle, Told: true}},
			what: "hangs", counts: true,
		},
		"a short limit":    {job: limit(time.Minute, ended(sdk.StateLimited)), what: "limit until", passing: true},
		"a long countdown": {job: limit(2*time.Hour, job.Trouble{Since: night}), what: "limit until"},
		"a weekly limit":   {job: weekly, what: "limit until"},
		"a past reset":     {job: limit(-time.Hour, ended(sdk.StateLimited)), what: "usage limit"},
		"endless retries":  {job: job.Job{Ending: running, Trouble: retrying(time.Hour)}, what: "API", passing: true},
		"a login":          {job: job.Job{Ending: running, Trouble: ended(sdk.StateNeedsLogin)}, what: "login"},

		"a long limit at work":          {job: atWork(weekly), what: "limit until"},
		"a limit with no reset at work": {job: atWork(limit(0, ended(sdk.StateLimited))), what: "limit", counts: true},
		"an error at work": {
			job: job.Job{
				Ending: running, Trouble: ended(sdk.StateAPIError), Acknowledged: night,
				Watch: stall.Watch{Retries: stall.MaxRetries + 1},
			},
			what: "API", counts: true,
		},
	} {
		m, struck := task.Diagnose(c.job, c.lost, night)
		if struck != (c.what != "") || !strings.Contains(m.What, c.what) || m.Counts != c.counts ||
			m.Passing != c.passing {
			t.Errorf("%s: %t, %+v", name, struck, m)
		}
	}
}

func TestReplacementsSpendNoRoundAndHaveABoundAndABackOffOfTheirOwn(t *testing.T) {
	l := loop.Loop{MaxRounds: 1}
	l.Begin()
	var x task.Task
	var waits []time.Duration
	for x.Status != task.Failed && len(waits) < 100 {
		x.Relieve(&l, len(l.Steps)-1, task.Mishap{What: "is at its limit"}, night)
		x.Relieve(&l, len(l.Steps)-1, task.Mishap{What: "has crashed", Counts: true}, night)
		waits = append(waits, max(0, l.Steps[len(l.Steps)-1].NotBefore.Sub(night))/time.Second)
	}
	if !slices.Equal(waits[:len(waits)-1], []time.Duration{0, 2, 4, 8, 16}) || l.Round() != 1 {
		t.Errorf("it waited %d seconds, and is in round %d", waits, l.Round())
	}
}

func TestTasksThatWaitForAPersonOrAnAgentHoldUpNoOtherUpToABound(t *testing.T) {
	run := task.Run{Orders: task.Orders{Agents: []string{"a"}, Reviewers: []string{"b", "c"}}}
	out := limited("c", "b")
	room := task.Room{Parallel: 1, Unstaffed: func(t task.Task) bool { return run.Unstaffed(t, out) }}
	for name, stick := range map[string]func(*task.Task, task.Start){
		"a person": func(t *task.Task, s task.Start) {
			t.Status, t.Seat = task.Working, task.Seat{Number: s.Seat, Away: true}
		},
		"an agent": func(t *task.Task, _ task.Start) { t.Await(session.Reviewer, "") },
	} {
		var board task.Board
		for id := range task.ID(30) {
			board.Put(task.Task{ID: id + 1, Status: task.Waiting})
		}
		begun := 0
		for starts := board.Starts(room); len(starts) == 1 && begun < 30; starts = board.Starts(room) {
			x := task.Task{ID: starts[0].ID}
			stick(&x, starts[0])
			board.Put(x)
			begun++
		}
		if begun < 8 || begun > 9 {
			t.Errorf("%d have begun, to wait for %s", begun, name)
		}
		if name != "an agent" {
			continue
		}
		board.Put(task.Task{ID: 31, Status: task.Waiting, Priority: -1})
		if got := run.Survey(&board, out).Resumes; !got.Equal(night.Add(time.Hour)) {
			t.Errorf("the run goes on at %s", got)
		}
		if got := board.Starts(task.Room{Parallel: 1}); got[0].ID != 1 {
			t.Errorf("after the reset, %v goes first", got)
		}
	}
}
