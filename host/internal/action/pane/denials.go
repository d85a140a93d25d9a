package pane

import (
	"context"

	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Denials asks what a session's agent has recorded as denied. It needs no pane, and the agent may have ended.
func (c *Console) Denials(ctx context.Context, s session.Session) ([]sdk.Denial, error) {
	adapter, err := c.Adapter(ctx, s)
	if err != nil {
		return nil, err
	}
	p := describe(s, nil)
	p.Signals = spool.In(s.Run.Dir).Signals()
	p.Processes = []sdk.Process{{PID: s.Run.Agent.PID}}
	if agent := s.Run.Agent.Inspect(); agent.PID != 0 {
		p.Processes = processes([]proc.Info{agent})
	}
	seen, err := adapter.Observe(ctx, []sdk.Pane{p})
	if err != nil {
		return nil, err
	}
	return seen[0].Denials, nil
}
