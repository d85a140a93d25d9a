package session

// MuxKind names a multiplexer.
type MuxKind string

// Server is one multiplexer server. A session records it, so that any process
// reaches the same server whatever its own environment says.
type Server struct {
	Kind   MuxKind `json:"kind"`
	Socket string  `json:"socket"`
	// Program is the absolute path of the multiplexer's executable.
	Program string `json:"program"`
}

// Pane is a pane together with the process that it ran when mam took it. A pane
// id alone is no identity: a restarted server gives it to a shell.
type Pane struct {
	ID string `json:"id"`
	// Terminal is the multiplexer's name for the pane's terminal.
	Terminal string `json:"terminal"`
	PID      int    `json:"pid"`
}
