package pane

import (
	"context"

	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Usage asks what a session's present conversation has cost, and how its agent last answered.
func (c *Console) Usage(ctx context.Context, s session.Session) (sdk.Usage, error) {
	agent, err := c.Adapter(ctx, s)
	if err != nil {
		return sdk.Usage{}, err
	}
	return agent.Usage(ctx, s.Conversation().ID)
}
