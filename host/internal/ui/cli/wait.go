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

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/stall"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

func (a *app) waitCommand() *cobra.Command {
	var wait supervisor.Wait
	cmd := &cobra.Command{
		Use:   "wait ID...",
		Short: "Wait for jobs, print their results, and exit with their code",
		Long: "Wait for jobs, print their results, and exit with the code of the first that did not complete.\n" +
			"Ending the wait cancels nothing.",
		Example: "  mam job wait 0a1b2c3d\n  mam job wait 0a1b2c3d 4e5f6a7b --any --for 90",
		Args:    checked(cobra.MinimumNArgs(1)),
		RunE: a.connected(func(ctx context.Context, args []string) error {
			for _, arg := range args {
				id, err := job.ParseID(arg)
				if err != nil {
					return err
				}
				wait.Jobs = append(wait.Jobs, id)
			}
			return a.waitAndPrint(ctx, wait)
		}),
	}
	cmd.Flags().BoolVar(&wait.Any, "any", false, "return when the first of them ends")
	cmd.Flags().Var((*durationFlag)(&wait.For), "for", "give up after this long with exit 7; the jobs go on")
	return cmd
}

func (a *app) waitAndPrint(ctx context.Context, wait supervisor.Wait) error {
	jobs, err := a.wait(ctx, wait)
	if err != nil {
		return err
	}
	return a.printOutcomes(ctx, jobs, wait.Any)
}

// wait shows the jobs' progress until the wait is over.
func (a *app) wait(ctx context.Context, wait supervisor.Wait) ([]job.Job, error) {
	wait.Event = func(j job.Job, e job.Event) {
		a.say("%s %s %s", clock(e.Timestamp), j.ID, view.Describe(e, 300))
		if j.Open() && needsPerson(e) {
			a.say("  answer with: mam attach %s%s", j.To, a.elsewhere(j.Workspace))
		}
	}
	jobs, err := a.Supervisor.Wait(ctx, wait)
	if err != nil {
		if !errors.Is(err, registry.ErrNotFound) {
			err = fmt.Errorf("%w; nothing was cancelled. Go on waiting with: mam job wait %s", err, wait.Jobs[0])
		}
		return nil, err
	}
	return jobs, nil
}

// elsewhere returns the flag that a suggested command needs in order to act on another workspace than this command.
func (a *app) elsewhere(workspace string) string {
	if workspace == a.Place.Workspace {
		return ""
	}
	return " --workspace " + text.Quote(workspace)
}

func needsPerson(e job.Event) bool {
	return e.Kind == job.PermissionRequired ||
		e.Data.Source == job.ByHost && strings.HasPrefix(e.Detail, stall.Prefix+string(stall.Blocked))
}

// printOutcomes prints the results, and returns the jobs' exit code. With firstCounts, open jobs do not spoil it.
func (a *app) printOutcomes(ctx context.Context, jobs []job.Job, firstCounts bool) error {
	outcomes := make([]view.Outcome, len(jobs))
	code := Done
	for i, j := range jobs {
		var err error
		outcomes[i], err = view.OutcomeOf(ctx, a.Registry, j)
		if err != nil {
			return err
		}
		switch {
		case j.Asking():
			a.say("Job %s is asking: %s\nAnswer with: mam job reply %[1]s \"...\"", j.ID, j.Dialogue.Question)
		case j.Open():
			a.say("Job %s is still %s after %s.", j.ID, j.Status, view.Span(time.Since(j.Created)))
		case j.Status != job.Completed:
			code = cmp.Or(code, codeOfJob(j))
			if printed := strings.TrimSpace(outcomes[i].Validation); printed != "" {
				a.say("%s", printed[max(0, len(printed)-2000):])
			}
			a.say("See what happened with: mam job show %s", j.ID)
		}
	}
	anyEnded := slices.ContainsFunc(jobs, func(j job.Job) bool { return !j.Open() })
	if slices.ContainsFunc(jobs, job.Job.Open) && (!firstCounts || !anyEnded) {
		code = StillOpen
	}
	human := func(w io.Writer) {
		for i, o := range outcomes {
			if len(jobs) > 1 && !jobs[i].Open() {
				fmt.Fprintf(w, "== %s %s\n", o.JobID, view.Ending(jobs[i]))
			}
			if answer := cmp.Or(o.Result, o.Detail); answer != "" && (o.EndedBy == job.ByAgent || o.Result != "") {
				line(answer)(w)
			}
		}
	}
	var err error
	if len(outcomes) == 1 {
		err = a.print(outcomes[0], human)
	} else {
		err = a.print(outcomes, human)
	}
	if err != nil {
		return err
	}
	return code
}
