package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

func (a *app) statusCommand() *cobra.Command {
	var scope scopeFlag
	var finished bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each session's state, job and drift",
		Example: "  mam status\n  mam status -A --json",
		Args:    noArgs,
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			standings, err := a.Sessions.LookAtAll(ctx, scope.workspace(a))
			if err != nil {
				return err
			}
			if err := a.Sessions.Follow(ctx, standings); err != nil {
				a.warn("%v", err)
			}
			jobs, err := a.Registry.Jobs(ctx, scope.workspace(a), 0)
			if err != nil {
				return err
			}
			listed := len(standings)
			if !finished && !a.json {
				standings = slices.DeleteFunc(standings, func(st launch.Standing) bool { return st.Session.Finished() })
			}
			if hidden := listed - len(standings); hidden > 0 {
				defer a.say("Sessions of a finished `mam run` are left out (%d): --finished shows them.", hidden)
			}
			sessions := append(view.All(standings, view.OfStanding), view.OfWorkers(jobs)...)
			if len(sessions) == 0 {
				return errors.Join(a.explainNoSessions(ctx), a.print(sessions, nil))
			}
			defer a.advise(standings)
			return a.print(sessions, func(w io.Writer) { sessionTable(w, sessions, scope.all) })
		}),
	}
	scope.add(cmd)
	cmd.Flags().BoolVar(&finished, "finished", false, "also show the sessions of a finished mam run, as --json does")
	return cmd
}

func (a *app) explainNoSessions(ctx context.Context) error {
	a.say("No sessions here. Start a team with `mam init` and `mam up`, or one agent with: mam create --agent NAME")
	moved, err := a.Sessions.MovedTo(ctx, a.Place.Workspace)
	for _, s := range moved {
		a.say("%s was started when this folder was %s. End it with: mam stop %[1]s", s.Name, s.Workspace)
	}
	return err
}

func sessionTable(w io.Writer, sessions []view.Session, everywhere bool) {
	rows := [][]string{{"NAME", "AGENT", "STATUS", "STATE", "JOB", "TOKENS", "DRIFT", "WORKSPACE"}}
	for _, s := range sessions {
		state, job := string(s.State), string(s.JobID)
		if s.State == view.NoProcess {
			state = ""
		}
		if s.Queued > 0 {
			job = strings.TrimSpace(fmt.Sprintf("%s +%d queued", job, s.Queued))
		}
		rows = append(rows, []string{
			string(s.Name), s.Agent, string(s.Status), state, job, s.Tokens.String(), string(s.Drift), s.Workspace,
		})
	}
	table(w, dropLastColumn(rows, !everywhere))
}

// advise gives the next command for each session that needs one.
func (a *app) advise(standings []launch.Standing) {
	var said []string
	for _, st := range standings {
		s := st.Session
		name, there, advice := s.Name, a.elsewhere(s.Workspace), ""
		switch {
		case s.Status == session.Stopping && s.Owner.Life() == proc.Gone:
			advice = fmt.Sprintf("The stop of %s was cut short; finish it with: mam stop %[1]s%s", name, there)
		case st.Drift == session.FolderMissing && !s.AtRest():
			advice = fmt.Sprintf("The folder of %s has been moved or removed; end it with: mam stop %[1]s%s",
				name, there)
		case st.Drift == session.FolderMissing:
			advice = fmt.Sprintf("The folder of %s is gone; move it back, or remove the session with: "+
				"mam stop %[1]s --forget%s", name, there)
		case launch.Lost(s) && len(st.Queue) > 0:
			advice = fmt.Sprintf("%s has lost its agent, and its jobs wait; reopen it with: mam resume %[1]s%s",
				name, there)
		case !s.AtRest() && launch.Lost(s):
			advice = fmt.Sprintf("%s has lost its agent; reopen it with: mam resume %[1]s%s", name, there)
		case st.Look.Err != nil:
			advice = fmt.Sprintf("Some states are unknown: %v", st.Look.Err)
		case st.Look.State == sdk.StateBlocked || st.Look.State == sdk.StateNeedsLogin:
			advice = fmt.Sprintf("%s is asking: %s\n  answer with: mam attach %[1]s%[3]s", name,
				view.OfStanding(st).Detail, there)
		case len(st.Queue) > 0 && st.Queue[0].Asking():
			advice = fmt.Sprintf("%s is asking: %s\n  answer with: mam job reply %s \"...\"", name,
				text.Line(st.Queue[0].Dialogue.Question, 400), st.Queue[0].ID)
		}
		if advice != "" && !slices.Contains(said, advice) {
			said = append(said, advice)
			a.say("%s", advice)
		}
	}
}
