package pane

import (
	"context"
	"fmt"
	"strings"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Label shows a session's roles and present job beside its pane, where the multiplexer has a place for that.
func (c *Console) Label(ctx context.Context, s session.Session) {
	labeller, ok := Mux(s).(mux.Labeller)
	if !ok {
		return
	}
	label := mux.Label{Role: strings.Trim(fmt.Sprint(s.Spec.Roles), "[]")}
	if j, err := c.registry.Next(ctx, s.ID); err == nil && j.Status == job.Running {
		label.Job = string(j.ID)
	}
	_ = labeller.Label(ctx, s.Run.Pane, label) // nothing depends on it
}

// Notify shows a short message to whoever is attached to a session's multiplexer.
func (c *Console) Notify(ctx context.Context, s session.Session, title, body string) error {
	return Mux(s).Notify(ctx, title, body)
}
