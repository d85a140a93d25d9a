package job

import (
	"strings"

	"mam.local/mam/host/internal/rule/session"
)

// Route names how a job travels to whoever does it. It is chosen when the job is registered, and stored with it.
// The rules ask a route for its traits, and a dispatch.Route of the same name does the carrying.
type Route string

// The routes.
const (
	ToPane   Route = ""
	ToPerson Route = "person"
	ToRemote Route = "remote"
	// ToCommand is a worker's own command, on the worker's machine.
	ToCommand Route = "command"
)

// Traits are all that the rules know of a route.
type Traits struct {
	// Process is set when a process on this machine does the job, and so can fall silent or die.
	Process bool
	// Keyboard is set when a cancel has to interrupt that process with keys.
	Keyboard bool
	// ByHand is set when the person does the job, and has to be told of it.
	ByHand bool
	// Relayed is set when another machine keeps the job's mailbox and clocks, and passes its events on.
	Relayed bool
}

// Traits returns the route's.
func (r Route) Traits() Traits {
	switch r {
	case ToPane:
		return Traits{Process: true, Keyboard: true}
	case ToPerson:
		return Traits{ByHand: true}
	case ToRemote:
		return Traits{Relayed: true}
	case ToCommand:
		return Traits{Process: true}
	}
	return Traits{}
}

// HasMailbox reports whether the job's mailbox is mam's own, on this machine.
func (j Job) HasMailbox() bool { return !j.Route.Traits().Relayed && !j.Imported }

// Human is the name of the person, as a job's recipient. No session may take it.
const Human session.Name = "human"

// What the name of a worker, or of its command, begins with. No session's name has a colon.
const (
	RemotePrefix  = "remote:"
	CommandPrefix = "command:"
)

// WorkerIn returns the worker that a recipient's or an agent's name stands for, if it stands for one.
func WorkerIn[Name ~string](name Name) (worker string, remote bool) {
	return strings.CutPrefix(string(name), RemotePrefix)
}

// RouteTo returns the route that a recipient's name asks for.
func RouteTo(name session.Name) Route {
	switch {
	case name == Human:
		return ToPerson
	case strings.HasPrefix(string(name), RemotePrefix):
		return ToRemote
	case strings.HasPrefix(string(name), CommandPrefix):
		return ToCommand
	}
	return ToPane
}
