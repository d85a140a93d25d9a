package keeper

import (
	"os"
	"slices"

	"mam.local/mam/host/internal/proc"
)

// Hidden first arguments of mam's processes that belong to no session.
const (
	SupervisorCommand = "__supervise"
	// DetachedCommand precedes an ordinary command that must outlive the session that called it.
	DetachedCommand = "__detached"
)

// Family returns a process and the descendants that are the agent's own.
//
// An agent that calls mam may start the supervisor or a multiplexer's server,
// which a keeper then adopts. They serve other sessions, and are left out, as is the caller.
func Family(table proc.Table, root proc.ID) []proc.Info {
	return table.Tree(root, func(p proc.Info) bool {
		return p.PID == os.Getpid() || runs(p, SupervisorCommand, DetachedCommand) ||
			slices.ContainsFunc(table.Children(p.PID), func(child proc.Info) bool { return runs(child, Command) })
	})
}

func runs(p proc.Info, commands ...string) bool {
	// Both lead a process group, which spares reading the command lines of all the others.
	if !p.Leader {
		return false
	}
	argv := p.Argv()
	return len(argv) > 1 && slices.Contains(commands, argv[1])
}

// IDs returns the identity of each process.
func IDs(processes []proc.Info) []proc.ID {
	ids := make([]proc.ID, len(processes))
	for i, p := range processes {
		ids[i] = p.ID
	}
	return ids
}
