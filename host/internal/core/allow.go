package core

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
)

// weighProposal puts what the workspace proposes in force if the user has allowed it, and otherwise notes why not.
func (c *Core) weighProposal(ctx context.Context) error {
	proposal := c.Config.Proposal
	if !proposal.Made() {
		return nil
	}
	allowed, err := c.Registry.Allowance(ctx, c.Place.Workspace)
	if err != nil {
		return err
	}
	ignored := strings.Join(proposal.Keys(), ", ")
	switch {
	case proposal.Err != nil:
		c.unallowed = fmt.Errorf("%w. Until you correct that and run `mam allow`, mam ignores %s",
			proposal.Err, ignored)
	case allowed == "":
		c.unallowed = fmt.Errorf("%s has a new proposal (%s), which is ignored until you run `mam allow` there",
			proposal.File, ignored)
	case allowed != proposal.Digest():
		c.unallowed = fmt.Errorf("%s has changed its proposal (%s), which is ignored until you run `mam allow` there",
			proposal.File, ignored)
	default:
		return c.Config.Allow()
	}
	c.Config.Warnings = append(c.Config.Warnings, c.unallowed.Error())
	return nil
}

// Unallowed returns why what the workspace proposes is not in force, or nil if it is or if there is nothing.
// It needs Connect.
func (c *Core) Unallowed() error { return c.unallowed }

// RefuseInPane fails if this process runs in a session's pane, for a command that is the user's to give, such as
// "allow". That stops an agent's mistake, and not an agent that sets out to get round it. It needs Connect.
func (c *Core) RefuseInPane(command string) error {
	const refusal = "`%s` is for the user alone, and this is the pane of the session %s%s: " +
		"ask the user to run it in a terminal of their own"
	command = "mam " + command
	if c.Config.Session != "" {
		return fmt.Errorf(refusal, command, c.Config.Session, ", as "+config.SessionVariable+" says")
	}
	sessions, err := c.Registry.UnfinishedSessions(context.Background(), registry.Everywhere)
	if err != nil {
		return err
	}
	callers := proc.Ancestors()
	for _, s := range sessions {
		if slices.Contains(callers, s.Run.Agent) || slices.Contains(callers, s.Run.Keeper) {
			return fmt.Errorf(refusal, command, s.Name, "")
		}
	}
	return nil
}
