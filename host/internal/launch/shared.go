package launch

import (
	"context"
	"slices"

	"mam.local/mam/host/internal/pane"
	"mam.local/mam/host/internal/proc"
	"mam.local/mam/host/internal/session"
	"mam.local/mam/sdk"
)

// hosted returns the processes in which shared servers carry on a session's own conversations.
func (l *Launcher) hosted(ctx context.Context, s session.Session, servers []proc.Info) []proc.ID {
	if len(servers) == 0 {
		return nil
	}
	holders, err := l.holders(ctx, s)
	table, scanErr := proc.Scan()
	if err != nil || scanErr != nil {
		l.Log.Warn("what a shared server runs for the session is not known, and is left", "session", s.Name)
		return nil
	}
	var own []proc.ID
	for _, server := range servers {
		for _, p := range table.Family(server.ID) {
			if p.ID != server.ID && slices.Contains(holders, p.PID) {
				own = append(own, proc.IDs(table.Family(p.ID))...)
			}
		}
	}
	return own
}

// holders returns the pids that certainly hold a conversation that began in the session.
func (l *Launcher) holders(ctx context.Context, s session.Session) ([]int, error) {
	agent, err := l.Console.Adapter(ctx, s)
	if err != nil {
		return nil, err
	}
	processes, err := pane.AllProcesses(ctx, agent.Home)
	if err != nil {
		return nil, err
	}
	var pids []int
	for _, c := range s.Conversations {
		use := pane.Ask(ctx, agent, sdk.ConversationRequest{ID: c.ID, Processes: processes})
		if !c.BeganHere || use.InUse != sdk.Yes {
			continue
		}
		for _, h := range use.Holders {
			pids = append(pids, h.PID)
		}
	}
	return pids, nil
}
