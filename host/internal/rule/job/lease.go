package job

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/text"
)

// Errand is what a worker does with a lease.
type Errand string

// The errands. Only the first two take an agent.
const (
	Create Errand = "create"
	Review Errand = "review"
	Gate   Errand = "gate"
	// Probe only fetches a commit and pushes one back, to show that both machines reach the same git remote.
	Probe Errand = "probe"
)

// NeedsAgent reports whether the errand is a job for one.
func (e Errand) NeedsAgent() bool { return e == Create || e == Review }

// LeaseRefs is where mam's refs lie on the git remote.
const LeaseRefs = "refs/mam/leases/"

// Lease makes a remote job a step of a backlog. It names commits, and never a command.
type Lease struct {
	Errand Errand `json:"errand"`
	Task   string `json:"task,omitempty"`
	// Ref is the lease's own on the git remote. It holds Commit, until the worker swaps that for its work.
	Ref    string `json:"ref"`
	Commit string `json:"commit"`
	// Head is the work so far, on top of Base. From, if set, is the tree at which a reviewer's diff begins.
	Base string `json:"base"`
	Head string `json:"head"`
	From string `json:"from,omitempty"`
	// Checks identifies the gate and the set-up that the origin goes by.
	Checks string `json:"checks,omitempty"`
	// Avoid has the makes that have written the work, with spaces between.
	Avoid string `json:"avoid,omitempty"`
	// Patient has the agent sit out a trouble that should soon pass.
	Patient bool `json:"patient,omitempty"`
	// Slot is the origin's number for the place that the task has at the worker.
	Slot int `json:"slot,omitempty"`
}

// Held reports whether there is a lease.
func (l Lease) Held() bool { return l.Ref != "" }

// IsHash reports whether another machine's text is the whole name of a git object.
func IsHash(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// Check refuses a lease that would have git touch a ref of the user's, or take some text for an option.
func (l Lease) Check() error {
	switch {
	case !l.Errand.NeedsAgent() && l.Errand != Gate && l.Errand != Probe:
		return fmt.Errorf("it knows no step %.40q: upgrade mam there", l.Errand)
	case !regexp.MustCompile(`^` + LeaseRefs + `[a-z0-9-]{1,64}/[a-z0-9]{1,64}$`).MatchString(l.Ref):
		return fmt.Errorf("%.80q is no ref of a lease", l.Ref)
	case !IsHash(l.Commit) || !IsHash(l.Base) || !IsHash(l.Head) || l.From != "" && !IsHash(l.From):
		return errors.New("the step does not name its commits by their hashes")
	case !regexp.MustCompile(`^(t\d{1,10})?$`).MatchString(l.Task):
		return fmt.Errorf("%.40q is no task's id", l.Task)
	}
	return nil
}

// Afar is how a step stands on its worker. The origin stores it only when it changes.
type Afar struct {
	// Trouble is what holds the step up and is tried again there, such as a git remote that is down.
	Trouble string `json:"trouble,omitempty"`
	// Wait is what else keeps its agent from work, such as a short usage limit.
	Wait string  `json:"wait,omitempty"`
	Need FarNeed `json:"need,omitzero"`
	// Answered is the number of the last [FarAnswer] that the worker has dealt with.
	Answered int `json:"answered,omitempty"`
}

// FarNeed is a need of a step's agent, as its worker has it.
type FarNeed struct {
	// ID is the worker's own.
	ID     int    `json:"id"`
	Kind   string `json:"kind"`
	Detail string `json:"detail"`
	// Choices has one on each line.
	Choices   string `json:"choices,omitempty"`
	TakesText bool   `json:"takes_text,omitempty"`
}

// FarAnswer is a person's latest answer to a need on a worker.
type FarAnswer struct {
	Number int    `json:"number"`
	Need   int    `json:"need"`
	Text   string `json:"text"`
}

// HearAfar takes in how the step stands on its worker.
func (c *Change) HearAfar(a Afar) {
	r := &c.Remote
	was := r.Afar
	if a == was || !c.Open() {
		return
	}
	r.Afar = a
	if was.Trouble == "" && a.Trouble != "" {
		r.TroubleSince = c.Now.Wall
		c.Note("on the worker: " + a.Trouble)
	}
	if a.Need.ID != 0 && a.Need.ID != was.Need.ID {
		c.log(PermissionRequired, text.Line(a.Need.Detail, 400), Data{Source: ByHost})
		c.appeal()
	}
}

// AnswerAfar keeps a person's answer for the worker. news is for the log.
func (c *Change) AnswerAfar(answer, news string) {
	r := &c.Remote
	r.Answer = FarAnswer{Number: r.Answer.Number + 1, Need: r.Afar.Need.ID, Text: answer}
	c.Note(news)
}

// Answering reports whether an answer is on its way to the worker.
func (r Remote) Answering() bool { return r.Answer.Number > r.Afar.Answered }

// Obstacle says what has held up a step although its lease stands, and since when.
func (r Remote) Obstacle() (what string, since time.Time) {
	switch {
	case r.Outage != "":
		return r.Outage, r.OutageSince
	case r.Afar.Trouble != "":
		return r.Afar.Trouble, r.TroubleSince
	}
	return "", time.Time{}
}

// TickLease ends a step whose lease has run out. silence is how long the origin has listened for the worker in vain,
// and watched how long it has been awake. The worker keeps the step's budget, so a result can wait for a sleeper.
func (c *Change) TickLease(silence, watched time.Duration) {
	t := c.Terms
	what, since := c.Remote.Obstacle()
	longest := t.Queue + c.Allowance() + t.LimitWait + t.AnswerWait
	switch {
	case c.Remote.Outage == "" && silence >= t.Idle+c.Remote.Crossing:
		c.Lapse(fmt.Sprintf("no sign of it for %s", t.Idle))
	case what != "" && min(c.Now.Wall.Sub(since), watched) >= max(t.LimitWait, t.Idle):
		c.Lapse(what)
	case min(c.Now.Wall.Sub(c.Created), watched) >= longest:
		c.Lapse(fmt.Sprintf("the step has not ended within %s", longest))
	}
}

// Lapse ends a lease. Whatever its worker sends from then on is refused.
func (c *Change) Lapse(why string) { c.End(Because(DeadlineTimeout, text.Line(why, 400))) }
