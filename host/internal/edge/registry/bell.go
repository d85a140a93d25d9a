package registry

// Bell wakes the processes that listen for one kind of change. A listener also
// looks on a timer, since a writer can die between its commit and its ring.
type Bell string

// The bells.
const (
	// Work rings when there is something new for the supervisor.
	Work Bell = "work"
	// News rings when any job's log grows.
	News Bell = "news"
)

// Bells carry the rings.
type Bells interface {
	// Ring wakes a bell's listeners, and never waits for one.
	Ring(Bell)
	// Listen starts to listen. Call it before reading what the bell is about.
	Listen(Bell) (Listener, error)
}

// Listener receives on C after each ring, until it is closed.
type Listener struct {
	C     <-chan struct{}
	Close func()
}
