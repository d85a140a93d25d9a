package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

// jobFollower shows jobs as they go, and then how they ended.
type jobFollower struct {
	out      *printer
	registry *registry.Registry
	waiter   supervisor.Waiter
}

func (f *factory) jobFollower(c *core.Core) jobFollower {
	return jobFollower{out: f.out, registry: c.Registry, waiter: c.Supervisor}
}

// follow waits, prints the results, and returns the jobs' exit code.
func (f jobFollower) follow(ctx context.Context, wait supervisor.Wait) error {
	jobs, err := f.wait(ctx, wait)
	if err != nil {
		return err
	}
	return f.printOutcomes(ctx, jobs, wait.Any)
}

// wait shows the jobs' progress until the wait is over.
func (f jobFollower) wait(ctx context.Context, wait supervisor.Wait) ([]job.Job, error) {
	wait.Event = func(j job.Job, e job.Event) {
		f.out.say("%s %s %s", clock(e.Timestamp), j.ID, view.Describe(e, 300))
		if j.Open() && needsPerson(e) {
			f.sayHowToAnswer(ctx, j, e)
		}
	}
	jobs, err := f.waiter.Wait(ctx, wait)
	switch {
	case errors.Is(err, registry.ErrNotFound):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%w; nothing was cancelled. Go on waiting with: mam job wait %s", err, wait.Jobs[0])
	}
	return jobs, nil
}

// sayHowToAnswer names a need only under its own event: under an earlier dialog's, it would seem to allow that one.
func (f jobFollower) sayHowToAnswer(ctx context.Context, j job.Job, e job.Event) {
	needs, _ := f.registry.Needs(ctx, j.Workspace) // attaching works in any case
	how := []string{}
	for _, n := range needs {
		if n.Session == j.To && n.Kind == need.Dialog && e.Data.Source == job.ByHost && !e.Timestamp.Before(n.Raised) {
			how = n.Commands()
		}
	}
	how = append(how, fmt.Sprintf("mam attach %s%s", j.To, f.out.elsewhere(j.Workspace)))
	f.out.say("  answer with: %s", strings.Join(how, "  or  "))
}

func needsPerson(e job.Event) bool {
	return e.Kind == job.PermissionRequired ||
		e.Data.Source == job.ByHost && strings.HasPrefix(e.Detail, stall.Prefix+string(stall.Blocked))
}

// printOutcomes prints the results, and returns the jobs' exit code. With firstCounts, open jobs do not spoil it.
func (f jobFollower) printOutcomes(ctx context.Context, jobs []job.Job, firstCounts bool) error {
	outcomes := make([]view.Outcome, len(jobs))
	for i, j := range jobs {
		var err error
		outcomes[i], err = view.OutcomeOf(ctx, f.registry, j)
		if err != nil {
			return err
		}
		f.sayNext(j, outcomes[i])
	}
	human := func(w io.Writer) { showOutcomes(w, jobs, outcomes) }
	var err error
	if len(outcomes) == 1 {
		err = f.out.print(outcomes[0], human)
	} else {
		err = f.out.print(outcomes, human)
	}
	if err != nil {
		return err
	}
	return codeOfJobs(jobs, firstCounts)
}

// sayNext says what to do about a job that has not completed.
func (f jobFollower) sayNext(j job.Job, outcome view.Outcome) {
	switch {
	case j.Asking():
		f.out.say("Job %s is asking: %s\nAnswer with: mam job reply %[1]s \"...\"", j.ID, j.Dialogue.Question)
	case j.Open():
		f.out.say("Job %s is still %s after %s.", j.ID, j.Status, view.Span(time.Since(j.Created)))
	case j.Status != job.Completed:
		if printed := strings.TrimSpace(outcome.Validation); printed != "" {
			f.out.say("%s", printed[max(0, len(printed)-2000):])
		}
		f.out.say("See what happened with: mam job show %s", j.ID)
	}
}

func showOutcomes(w io.Writer, jobs []job.Job, outcomes []view.Outcome) {
	for i, o := range outcomes {
		if len(jobs) > 1 && !jobs[i].Open() {
			fmt.Fprintf(w, "== %s %s\n", o.JobID, view.Ending(jobs[i]))
		}
		if answer := cmp.Or(o.Result, o.Detail); answer != "" && (o.EndedBy == job.ByAgent || o.Result != "") {
			line(answer)(w)
		}
	}
}

// codeOfJobs is the code of the first job that ended and did not complete, unless open ones spoil it.
func codeOfJobs(jobs []job.Job, firstCounts bool) Code {
	ended := slices.DeleteFunc(slices.Clone(jobs), job.Job.Open)
	if len(ended) < len(jobs) && (!firstCounts || len(ended) == 0) {
		return StillOpen
	}
	return cmp.Or(view.All(ended, codeOfJob)...)
}
