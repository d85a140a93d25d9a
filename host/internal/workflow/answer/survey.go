package answer

import (
	"context"
	"errors"
	"slices"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/rule/session"
)

// Survey looks at a workspace's panes and processes, and brings its needs up to date with them.
// The supervisor does not: it looks only at the panes that have jobs.
func (in Inbox) Survey(ctx context.Context, workspace string) ([]launch.Standing, error) {
	sessions, err := in.Registry.UnfinishedSessions(ctx, workspace)
	if err != nil {
		return nil, err
	}
	standings, err := in.Sessions.LookAt(ctx, workspace, sessions)
	if err != nil || ctx.Err() != nil {
		return nil, errors.Join(err, context.Cause(ctx))
	}
	workspaces := []string{workspace}
	if workspace == registry.Everywhere {
		workspaces, err = in.Registry.WorkspacesInUse(ctx)
	}
	errs := []error{err}
	for _, st := range standings {
		errs = append(errs, in.see(ctx, st))
	}
	for _, workspace := range workspaces {
		errs = append(errs, in.keepSurvey(ctx, workspace, standings))
	}
	return standings, errors.Join(errs...)
}

// see records what one pane shows. If it has a job, the supervisor tells the person, with that job's event.
func (in Inbox) see(ctx context.Context, st launch.Standing) error {
	var head job.Job
	if len(st.Queue) > 0 {
		head = st.Queue[0]
	}
	s, _, err := in.Jobs.See(ctx, st.Session, st.Look, head)
	if err != nil || !s.Waiting() || head.Watched() {
		return err
	}
	set := need.OfSession(s)
	stored, err := in.Registry.NeedsOf(ctx, set)
	if !slices.ContainsFunc(stored, func(r need.Record) bool { return !r.Told }) {
		return err
	}
	return in.Registry.Update(ctx, func(tx *registry.Tx) error {
		return tx.Tell(ctx, set, func(r need.Record) (job.Notice, error) {
			n := in.Terms.Notice(job.Aside(job.PermissionRequired, text.Line(r.Detail, 400), r.Raised), s.Workspace, "")
			n.Session = s.Name
			return n, nil
		})
	})
}

func (in Inbox) keepSurvey(ctx context.Context, workspace string, standings []launch.Standing) error {
	survey := need.NewSurvey(workspace)
	for _, st := range standings {
		s := st.Session
		paneless := st.Drift == session.PaneGone || st.Drift == session.AnotherProcess
		switch {
		case s.Workspace != workspace:
		case launch.Lost(s) || s.Status == session.Running && paneless:
			if !s.OfBacklog() { // a run replaces its own
				survey.Lost(s)
			}
		case st.Look.Err != nil && !in.leaving(ctx, s):
			survey.Unseen(s, text.Line(st.Look.Err.Error(), 400))
		}
	}
	b, err := in.Registry.Backlog(ctx, workspace)
	if b.Run.Orphaned(b.Run.Owner.Life()) {
		survey.Stranded(b.Run.Orders.Into)
	}
	stored, storedErr := in.Registry.NeedsOf(ctx, survey.Set)
	save, drop := survey.Reconcile(stored, in.Registry.Now().Wall)
	if err := errors.Join(err, storedErr); err != nil || len(save)+len(drop) == 0 {
		return err
	}
	return in.Registry.Update(ctx, func(tx *registry.Tx) error { return tx.KeepNeeds(ctx, survey.Set) })
}

// leaving reports whether a session is being stopped, or has been since it was read. Its server may have gone with it.
func (in Inbox) leaving(ctx context.Context, s session.Session) bool {
	now, err := in.Registry.Session(ctx, s.ID)
	return err == nil && (now.AtRest() || now.Status == session.Stopping && now.Owner.Life() == proc.Alive)
}
