package launch

import (
	"context"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
)

// hosted returns the processes in which shared servers carry on a session's own conversation.
// It takes proof: a process that merely may hold the conversation could be anyone's.
func (l *Launcher) hosted(ctx context.Context, s session.Session, servers []proc.Info) []proc.ID {
	if len(servers) == 0 || s.Conversation().ID == "" {
		return nil
	}
	table, err := proc.Scan()
	if err != nil {
		return nil
	}
	// The adapter is asked about each of their terminals as if it were a pane of which nothing is known.
	var terminals []session.Session
	for _, server := range servers {
		for _, p := range table.Family(server.ID) {
			for _, child := range table.Children(p.PID) {
				if p.Terminal() == "" && child.Terminal() != "" {
					terminals = append(terminals, session.Session{Spec: s.Spec, Run: session.Run{Agent: child.ID}})
				}
			}
		}
	}
	var own []proc.ID
	for i, found := range l.Panes.Discover(ctx, terminals) {
		if found.ID == s.Conversation().ID {
			own = append(own, proc.IDs(table.Family(terminals[i].Run.Agent))...)
		}
	}
	return own
}
