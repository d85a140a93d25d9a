// Package workflow is the interface by which the supervisor moves on work that outlasts a job, such as a loop.
// The packages below it each own one kind of such work, or of work on a whole team.
//
// To add a workflow, write a package here that implements [Workflow], and list it in package core.
package workflow

import (
	"context"

	"mam.local/mam/host/internal/rule/job"
)

// Key names one piece of a workflow's work, such as one loop. It means nothing to anyone else.
type Key string

// Workflow keeps all its state in the registry, since the supervisor may be killed at any moment.
type Workflow interface {
	// Due lists the work that needs a supervisor now. Every command asks, so it has to be cheap.
	// A supervisor is started for as long as any is listed.
	Due(ctx context.Context) ([]Key, error)
	// Tick takes one piece of work as far as it can go. It is called for each key that is due, whenever the
	// registry's Work bell rings and every second, and never twice at once for one key. A tick that holds something
	// open may go on instead: wake then receives when the next would come, and is closed once the key is not due.
	Tick(ctx context.Context, key Key, wake <-chan struct{}) error
}

// Holder is a [Workflow] that goes on reading jobs after they have ended, so that a prune has to spare them.
type Holder interface {
	// Needed lists those of a workspace.
	Needed(ctx context.Context, workspace string) ([]job.ID, error)
}
