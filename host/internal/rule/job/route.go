package job

import (
	"strings"

	"mam.local/mam/host/internal/rule/session"
)

// Route is how a job reaches whoever does it.
type Route int

// Only the first has a session, and only a remote job has no mailbox.
const (
	ToPane Route = iota
	ToPerson
	ToRemote
	// ToCommand is a worker's own command, on the worker's machine.
	ToCommand
)

// What a recipient's name begins with. No session's name has a colon.
const (
	RemotePrefix  = "remote:"
	CommandPrefix = "command:"
)

// RouteOf returns the route to a recipient.
func RouteOf(to session.Name) Route {
	switch {
	case to == Human:
		return ToPerson
	case strings.HasPrefix(string(to), RemotePrefix):
		return ToRemote
	case strings.HasPrefix(string(to), CommandPrefix):
		return ToCommand
	}
	return ToPane
}

// Route returns the job's.
func (j Job) Route() Route { return RouteOf(j.To) }
