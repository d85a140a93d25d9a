package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
)

type reconcileOptions struct {
	dryRun, watch bool

	out        *printer
	workspace  string
	sessions   *launch.Launcher
	registry   *registry.Registry
	supervisor supervisor.Starter
}

func reconcileCommand(f *factory) *cobra.Command {
	o := reconcileOptions{out: f.out}
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Record the drift that status shows",
		Long: "Record the drift that status shows: a session whose agent is gone becomes exited, " +
			"and can be resumed.\n" +
			"Nothing is concluded of a session whose multiplexer cannot be reached, and the exit code is then 3.",
		Example: "  mam reconcile --dry-run\n  mam reconcile --watch",
		Args:    noArgs,
		RunE: f.connected(rescuing, func(ctx context.Context, c *core.Core, _ []string) error {
			o.workspace = c.Place.Workspace
			o.sessions = c.Sessions
			o.registry = c.Registry
			o.supervisor = c.Supervisor
			return o.run(ctx)
		}),
	}
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the drift, and record nothing")
	cmd.Flags().BoolVar(&o.watch, "watch", false,
		"stay, and record drift as it happens; with --json, a session on each line")
	return cmd
}

func (o reconcileOptions) run(ctx context.Context) error {
	if o.watch {
		return o.watchDrift(ctx)
	}
	drifted, unseen, err := o.reconcile(ctx)
	if err != nil {
		return err
	}
	if len(drifted) == 0 && unseen == nil {
		o.out.say("No drift.")
	}
	err = o.out.print(drifted, func(w io.Writer) {
		if len(drifted) > 0 {
			sessionTable(w, drifted, false)
		}
	})
	return cmp.Or(err, unseen)
}

// reconcile returns the sessions that have drifted, and why some could not be seen.
func (o reconcileOptions) reconcile(ctx context.Context) (drifted []view.Session, unseen, err error) {
	standings, err := o.sessions.LookAtAll(ctx, o.workspace)
	if err == nil && !o.dryRun {
		err = o.sessions.Reconcile(ctx, standings)
	}
	drifted = []view.Session{}
	for _, st := range standings {
		if st.Drift != "" {
			drifted = append(drifted, view.OfStanding(st))
		}
		if st.Look.Err != nil {
			unseen = fmt.Errorf("nothing was concluded of sessions that cannot be seen, such as %s: %w",
				st.Session.Name, st.Look.Err)
		}
	}
	return drifted, unseen, err
}

const watchEvery = 2 * time.Second

// watchDrift prints each drift once, and outlasts any failure to look.
func (o reconcileOptions) watchDrift(ctx context.Context) error {
	o.out.streaming = true
	o.out.say("Watching the sessions of %s. Ctrl-C ends this.", o.workspace)
	var shown map[session.Name]string
	failing := false
	for {
		drifted, unseen, err := o.reconcile(ctx)
		failure := errors.Join(unseen, err, o.supervisor.Ensure(ctx))
		if ctx.Err() != nil {
			return nil
		}
		if errors.Is(failure, registry.ErrSuperseded) {
			return o.registry.CheckFormat(ctx)
		}
		if failure != nil && !failing {
			o.out.warn("%v", failure)
		}
		failing = failure != nil
		shown, err = o.printNew(drifted, shown)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchEvery):
		}
	}
}

// printNew prints the drift that was not there before, and returns all that is there now.
func (o reconcileOptions) printNew(
	drifted []view.Session, before map[session.Name]string,
) (map[session.Name]string, error) {
	now := map[session.Name]string{}
	for _, s := range drifted {
		now[s.Name] = fmt.Sprintf("%s %s (conversation %s)", s.Name, s.Drift, s.ConversationID)
		if now[s.Name] == before[s.Name] {
			continue
		}
		if err := o.out.print(s, line(clock(time.Now())+" "+now[s.Name])); err != nil {
			return nil, err
		}
	}
	return now, nil
}
