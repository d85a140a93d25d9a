package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
)

func (a *app) reconcileCommand() *cobra.Command {
	var dryRun, watch bool
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Record the drift that status shows",
		Long: "Record the drift that status shows: a session whose agent is gone becomes exited, " +
			"and can be resumed.\n" +
			"Nothing is concluded of a session whose multiplexer cannot be reached, and the exit code is then 3.",
		Example: "  mam reconcile --dry-run\n  mam reconcile --watch",
		Args:    noArgs,
		RunE: a.connected(func(ctx context.Context, _ []string) error {
			if watch {
				return a.watchDrift(ctx, dryRun)
			}
			drifted, unseen, err := a.reconcile(ctx, dryRun)
			if err != nil {
				return err
			}
			if len(drifted) == 0 && unseen == nil {
				a.say("No drift.")
			}
			if err := a.print(drifted, func(w io.Writer) {
				if len(drifted) > 0 {
					sessionTable(w, drifted, false)
				}
			}); err != nil {
				return err
			}
			return unseen
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the drift, and record nothing")
	cmd.Flags().BoolVar(&watch, "watch", false,
		"stay, and record drift as it happens; with --json, a session on each line")
	return cmd
}

// reconcile returns the sessions that have drifted, and why some could not be seen.
func (a *app) reconcile(ctx context.Context, dryRun bool) (drifted []view.Session, unseen, err error) {
	standings, err := a.Sessions.LookAtAll(ctx, a.Place.Workspace)
	if err == nil && !dryRun {
		err = a.Sessions.Reconcile(ctx, standings)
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
func (a *app) watchDrift(ctx context.Context, dryRun bool) error {
	a.streaming = true
	a.say("Watching the sessions of %s. Ctrl-C ends this.", a.Place.Workspace)
	shown, failing := map[session.Name]string{}, false
	for {
		drifted, unseen, err := a.reconcile(ctx, dryRun)
		failure := errors.Join(unseen, err, a.Supervisor.Ensure(ctx))
		if ctx.Err() != nil {
			return nil
		}
		if errors.Is(failure, registry.ErrSuperseded) {
			return a.Registry.CheckFormat(ctx)
		}
		if failure != nil && !failing {
			a.warn("%v", failure)
		}
		before := shown
		shown, failing = map[session.Name]string{}, failure != nil
		for _, s := range drifted {
			shown[s.Name] = fmt.Sprintf("%s %s (conversation %s)", s.Name, s.Drift, s.ConversationID)
			if shown[s.Name] == before[s.Name] {
				continue
			}
			if err := a.print(s, line(clock(time.Now())+" "+shown[s.Name])); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchEvery):
		}
	}
}
