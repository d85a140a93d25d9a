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
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/internal/workflow/recovery"
	"mam.local/mam/sdk"
)

type statusOptions struct {
	scope    scopeFlag
	finished bool

	out       *printer
	workspace string
	sessions  *launch.Launcher
	registry  *registry.Registry
}

func statusCommand(f *factory) *cobra.Command {
	o := statusOptions{out: f.out}
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show each session's state, job and drift",
		Example: "  mam status\n  mam status -A --json",
		Args:    noArgs,
		RunE: f.connected(rescuing|urgent, func(ctx context.Context, c *core.Core, _ []string) error {
			o.workspace = c.Place.Workspace
			o.sessions = c.Sessions
			o.registry = c.Registry
			return o.run(ctx)
		}),
	}
	o.scope.add(cmd)
	cmd.Flags().BoolVar(&o.finished, "finished", false, "also show the sessions of a finished mam run, as --json does")
	return cmd
}

func (o statusOptions) run(ctx context.Context) error {
	standings, err := o.sessions.LookAtAll(ctx, o.scope.or(o.workspace))
	if err != nil {
		return err
	}
	if err := o.sessions.Follow(ctx, standings); err != nil {
		o.out.warn("%v", err)
	}
	jobs, err := o.registry.Jobs(ctx, o.scope.or(o.workspace), 0)
	workers, workersErr := o.registry.Workers(ctx)
	if err := errors.Join(err, workersErr); err != nil {
		return err
	}
	if recovery.Needed(ctx, o.registry) {
		defer o.out.say(recovery.Advice)
	}
	listed := len(standings)
	if !o.finished && !o.out.json {
		standings = slices.DeleteFunc(standings, func(st launch.Standing) bool { return st.Session.Finished() })
	}
	if hidden := listed - len(standings); hidden > 0 {
		defer o.out.say("Sessions of a finished `mam run` or task are left out (%d): --finished shows them.", hidden)
	}
	sessions := append(view.All(standings, view.OfStanding), view.OfWorkers(jobs, workers)...)
	if len(sessions) == 0 {
		return errors.Join(o.explainNoSessions(ctx), o.out.print(sessions, nil))
	}
	defer advise(o.out, standings)
	return o.out.print(sessions, func(w io.Writer) { sessionTable(w, sessions, o.scope.all) })
}

func (o statusOptions) explainNoSessions(ctx context.Context) error {
	o.out.say("No sessions here. Start a team with `mam init` and `mam up`, or one agent with: mam create --agent NAME")
	moved, err := o.sessions.MovedTo(ctx, o.workspace)
	for _, s := range moved {
		o.out.say("%s was started when this folder was %s. End it with: mam stop %[1]s", s.Name, s.Workspace)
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
func advise(out *printer, standings []launch.Standing) {
	var said []string
	for _, st := range standings {
		advice := adviceFor(st, out.elsewhere(st.Session.Workspace))
		if advice != "" && !slices.Contains(said, advice) {
			said = append(said, advice)
			out.say("%s", advice)
		}
	}
}

// adviceFor ends each command that names the session with there.
func adviceFor(st launch.Standing, there string) string {
	switch s := st.Session; {
	case s.Status == session.Stopping && s.Owner.Life() == proc.Gone:
		return fmt.Sprintf("The stop of %s was cut short; finish it with: mam stop %[1]s%s", s.Name, there)
	case st.Drift == session.FolderMissing && !s.AtRest():
		return fmt.Sprintf("The folder of %s has been moved or removed; end it with: mam stop %[1]s%s", s.Name, there)
	case st.Drift == session.FolderMissing:
		return fmt.Sprintf("The folder of %s is gone; move it back, or remove the session with: "+
			"mam stop %[1]s --forget%s", s.Name, there)
	case launch.Lost(s) && s.OfBacklog(): // its run replaces it
	case launch.Lost(s) && len(st.Queue) > 0:
		return fmt.Sprintf("%s has lost its agent, and its jobs wait; reopen it with: mam resume %[1]s%s",
			s.Name, there)
	case !s.AtRest() && launch.Lost(s):
		return fmt.Sprintf("%s has lost its agent; reopen it with: mam resume %[1]s%s", s.Name, there)
	case st.Look.Err != nil:
		return fmt.Sprintf("Some states are unknown: %v", st.Look.Err)
	case st.Look.State == sdk.StateBlocked || st.Look.State == sdk.StateNeedsLogin:
		how := fmt.Sprintf("mam attach %s%s", s.Name, there)
		if st.Look.Dialog.Answerable() {
			how = "mam answer  or  " + how
		}
		return fmt.Sprintf("%s is asking: %s\n  answer with: %s", s.Name, view.OfStanding(st).Detail, how)
	case len(st.Queue) > 0 && st.Queue[0].Asking():
		return fmt.Sprintf("%s is asking: %s\n  answer with: mam job reply %s \"...\"",
			s.Name, text.Line(st.Queue[0].Dialogue.Question, 400), st.Queue[0].ID)
	}
	return ""
}
