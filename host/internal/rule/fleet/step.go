package fleet

import (
	"cmp"
	"time"

	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/account"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/rule/task"
)

// Step is a lease as its worker keeps it. Each stage is recorded before the next, so a new process goes on from there.
type Step struct {
	Lease job.Lease `json:"lease"`
	Taken time.Time `json:"taken"`
	// Prompt is kept until the agent has its job.
	Prompt string    `json:"prompt,omitempty"`
	Terms  job.Terms `json:"terms,omitzero"`
	// Clone is the workspace whose checkouts and sessions it has.
	Clone string `json:"clone,omitempty"`
	// Slot counts from one, and is zero while the step waits for one.
	Slot    int          `json:"slot,omitempty"`
	Session session.Name `json:"session,omitempty"`
	// Recalled is set once the origin has ended the lease.
	Recalled bool          `json:"recalled,omitempty"`
	Answer   job.FarAnswer `json:"answer,omitzero"`
	Afar     job.Afar      `json:"afar,omitzero"`
	// Outcome grows as the step goes. It is whole once Settled, and goes to the origin once its commit has: Done.
	Outcome Outcome `json:"outcome,omitzero"`
	Settled bool    `json:"settled,omitempty"`
	Done    bool    `json:"done,omitempty"`
}

// Finish has the outcome go to the origin, and drops what is no longer needed.
func (s *Step) Finish() {
	s.Done, s.Prompt, s.Terms, s.Afar = true, "", job.Terms{}, job.Afar{}
}

// Outcome is how a step has come out, besides its job's ending and report.
type Outcome struct {
	// Agent is the worker's that had the step.
	Agent  string         `json:"agent,omitempty"`
	Make   string         `json:"make,omitempty"`
	Tokens session.Tokens `json:"tokens,omitzero"`
	// Mishap is set if the step has to be asked again. A creator's work up to there is in Commit even so.
	Mishap task.Mishap `json:"mishap,omitzero"`

	// Commit is a creator's, under the lease's ref. Unfit says why there is none, and Ignored what git has left out.
	Commit  string   `json:"commit,omitempty"`
	Unfit   string   `json:"unfit,omitempty"`
	Ignored []string `json:"ignored,omitempty"`
	// Changed are the tracked files that a reviewer has changed.
	Changed []string `json:"changed,omitempty"`
	Verdict Verdict  `json:"verdict,omitzero"`
}

// Verdict is a gate's, with what it is about.
type Verdict struct {
	Tree   string `json:"tree"`
	Checks string `json:"checks"`
	// Failure is empty for a pass, and Flaky set for one on the second try.
	Failure string `json:"failure,omitempty"`
	Output  string `json:"output,omitempty"`
	Flaky   bool   `json:"flaky,omitempty"`
}

// Unable returns the mishap of a step that fails for a reason on the worker which any step would meet.
func Unable(why string, now time.Time) task.Mishap {
	why = text.Line(why, 400)
	return task.Mishap{
		What: "cannot take the step: " + why, Outage: account.Outage{Cause: account.Unable, Detail: why, Since: now},
	}
}

// Tidied returns an outcome that has come from another machine, fit to store, to show and to hand to git.
func (o Outcome) Tidied() Outcome {
	const mostPaths, longestName, longestOutput = 20, 80, 16 << 10
	paths := func(all []string) (some []string) {
		for _, path := range all[:min(len(all), mostPaths)] {
			some = append(some, text.Line(path, 300))
		}
		return some
	}
	if !job.IsHash(o.Commit) {
		o.Commit = ""
	}
	if t := o.Tokens; min(t.Input, t.Output, t.CacheRead, t.CacheWrite, t.Total()) < 0 {
		o.Tokens = session.Tokens{}
	}
	o.Agent, o.Make, o.Unfit = text.Line(o.Agent, longestName), text.Line(o.Make, longestName), text.Line(o.Unfit, 2000)
	o.Ignored, o.Changed = paths(o.Ignored), paths(o.Changed)
	o.Mishap.What, o.Mishap.Outage = text.Line(o.Mishap.What, 500), tidiedOutage(o.Mishap.Outage)
	v := &o.Verdict
	v.Failure, v.Output = text.Line(v.Failure, 1000), text.Clean(text.End(v.Output, longestOutput))
	return o
}

// Diagnose returns what has befallen the job of a lease, if anything has. sent is false if no outcome has come in time.
func Diagnose(j job.Job, o Outcome, sent bool, now time.Time) (task.Mishap, bool) {
	worked := !j.Acknowledged.IsZero()
	what, since := j.Remote.Obstacle()
	switch {
	case j.Open():
		m := Stuck(what, worked, now)
		if j.Remote.Outage != "" { // it is out of reach, and should have steps again as soon as the broker is back
			m.Outage, m.Counts = account.Outage{}, false
		}
		return m, what != "" && now.Sub(since) >= j.Terms.Idle
	case o.Mishap.What != "":
		m := o.Mishap
		// A reset that has passed by this machine's clock would pace nothing.
		m.Outage.Stated, m.Outage.Since = m.Outage.Stated && m.Outage.Holds(now), now
		// With neither, nothing would bound how often it comes back.
		m.Passing, m.Counts = false, m.Counts || m.Outage.Cause == ""
		return m, true
	case j.By == job.ByCancel:
		return task.Mishap{}, false
	case !sent && worked:
		return task.Mishap{What: "has lost its lease (" + j.Detail + ")", Counts: true}, true
	case !sent:
		m := Unable(j.Detail, now)
		m.What = "has lost its lease (" + j.Detail + ")"
		return m, true
	case j.Status == job.Completed && j.Remote.Lease.Errand == job.Create && cmp.Or(o.Commit, o.Unfit) == "":
		return Unable("it has reported, and sent no work", now), true
	}
	return task.Mishap{}, false
}

// Stuck returns the mishap of a step that is held up by something which may pass, such as a git remote that is down.
// It counts once an agent has worked, since it may be that very work which the remote will not take.
func Stuck(why string, worked bool, now time.Time) task.Mishap {
	m := Unable(why, now)
	m.What, m.Passing, m.Counts = "is held up ("+m.Outage.Detail+")", true, worked
	return m
}
