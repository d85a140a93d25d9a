package dispatch

import (
	"context"

	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Tell gives the person a notice that belongs to no registered job, in the ways in which about's own would go.
// about has no id, and names the workspace, the session and the terms.
func (d *Dispatcher) Tell(ctx context.Context, about job.Job, notice string) {
	c := job.Change{Job: about, Now: proc.Now()}
	c.Notify(notice)
	d.runNotify(ctx, about, c.Notices[0])
	s, err := d.Registry.SessionNamed(ctx, about.Workspace, about.To)
	if err == nil && s.Run.Server != (session.Server{}) {
		// Its server may be down.
		_ = backend.New(s.Run.Server).Notify(ctx, "mam: "+string(about.To), text.Line(notice, 160))
	}
}
