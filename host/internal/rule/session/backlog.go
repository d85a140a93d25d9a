package session

import "slices"

// ForBacklog is the role of every session that a backlog starts, so that no loop picks one for its team.
// No user can give it, since it has a colon.
const ForBacklog Role = "mam:task"

// OfBacklog reports whether a backlog started the session.
func (s Session) OfBacklog() bool { return slices.Contains(s.Spec.Roles, ForBacklog) }
