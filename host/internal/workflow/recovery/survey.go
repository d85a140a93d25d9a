package recovery

import (
	"context"
	"os"
	"slices"

	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/workflow/backlog"
)

// Advice is what to say when a recovery is [Needed].
const Advice = "Work was cut off, as by a reboot. Bring it back, in every workspace, with: mam recover"

// Needed reports whether any workspace has a run with no process, or a session that has lost its pane along with its
// agent. An agent that has only crashed leaves its pane. What cannot be read, or has no folder, is not counted.
func Needed(ctx context.Context, r *registry.Registry) bool {
	lost, _ := lostSessions(ctx, r, registry.Everywhere)
	stranded, _ := strandedRuns(ctx, r)
	return slices.ContainsFunc(stranded, exists) || slices.ContainsFunc(lost, func(s session.Session) bool {
		return !s.AtRest() && s.Run.Keeper.PID != 0 && s.Run.Keeper.Life() == proc.Gone && exists(s.Spec.Folder)
	})
}

func exists(folder string) bool {
	_, err := os.Stat(folder)
	return err == nil
}

// workspaces lists those that have something to bring back.
func workspaces(ctx context.Context, r *registry.Registry) ([]string, error) {
	found, err := strandedRuns(ctx, r)
	if err != nil {
		return nil, err
	}
	lost, err := lostSessions(ctx, r, registry.Everywhere)
	if err != nil {
		return nil, err
	}
	for _, s := range lost {
		found = append(found, s.Workspace)
	}
	loops, err := r.Loops(ctx, registry.Everywhere)
	for _, l := range loops {
		if pausedByLoss(ctx, r.View, l) {
			found = append(found, l.Workspace)
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}

// lostSessions leaves out those of a backlog, since a run replaces its own, and nothing would end the others.
func lostSessions(ctx context.Context, r *registry.Registry, workspace string) ([]session.Session, error) {
	all, err := r.UnfinishedSessions(ctx, workspace)
	return slices.DeleteFunc(all, func(s session.Session) bool {
		return !launch.Lost(s) || backlog.Owns(r.Dir(), s)
	}), err
}

func strandedRuns(ctx context.Context, r *registry.Registry) ([]string, error) {
	running, err := r.Running(ctx)
	return slices.DeleteFunc(running, func(workspace string) bool {
		b, err := r.Backlog(ctx, workspace)
		return err == nil && !b.Run.Orphaned(b.Run.Owner.Life())
	}), err
}
