package core

import (
	"cmp"
	"context"
	"io"
)

// Afresh returns the core that a command would get now, for a process that outlasts changes to the settings and to what
// is allowed. It borrows this one's registry and plugins, so it needs Connect, and is not to be closed.
func (c *Core) Afresh(ctx context.Context) (*Core, error) {
	now, err := New(c.environ, c.Place, io.Discard)
	if err != nil {
		return nil, err
	}
	now.Plugins.Close()
	now.Log, now.Plugins, now.Registry = c.Log, c.Plugins, c.Registry
	if err := cmp.Or(now.Unsettled, now.weighProposal(ctx)); err != nil {
		return nil, err
	}
	now.wire()
	return now, nil
}
