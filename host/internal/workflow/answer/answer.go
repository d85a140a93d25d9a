// Package answer carries out package need's rules: it takes a person's answer to whatever waits for it. Each need is
// read again in the transaction that acts on its answer, so one that is stale touches nothing.
package answer

import (
	"context"
	"fmt"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/action/launch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/need"
	"mam.local/mam/host/internal/workflow/backlog"
	"mam.local/mam/host/internal/workflow/review"
)

// Inbox holds the needs of all of a user's workspaces, for one caller.
type Inbox struct {
	Registry *registry.Registry
	Jobs     *dispatch.Dispatcher
	Sessions *launch.Launcher
	Panes    Panes
	Loops    review.Driver
	Backlog  backlog.Backlog
	// Terms are the caller's, on which the person is told of a need that has no job.
	Terms job.Terms
}

// Answer gives what a person has typed to a need. It returns that need, and the answer as it was understood.
func (in Inbox) Answer(ctx context.Context, id need.ID, typed string) (need.Record, string, error) {
	r, err := in.Registry.Need(ctx, id)
	if err != nil {
		return r, "", err
	}
	if !r.Answerable() {
		return r, "", fmt.Errorf("%s takes no answer from here: see to it with `%s`", id, r.Aim())
	}
	answer, err := r.Choose(typed)
	if err != nil {
		return r, "", err
	}
	switch {
	case r.Kind == need.Dialog && r.Job != "":
		err = in.Jobs.AnswerAfar(ctx, r, answer)
	case r.Kind == need.Dialog:
		err = in.answerDialog(ctx, r, answer)
	case r.Kind == need.Question:
		err = in.Jobs.Answer(ctx, r, answer)
	case r.Loop != "":
		err = in.Loops.Answer(ctx, r, answer)
	default:
		in.Backlog.Workspace = r.Workspace
		err = in.Backlog.Answer(ctx, r, answer)
	}
	return r, answer, err
}
