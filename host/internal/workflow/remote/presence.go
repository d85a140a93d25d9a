package remote

import (
	"context"
	"fmt"

	"mam.local/mam/host/internal/ground/text"
)

// presence is one run of a worker, as it shows itself to others of its name.
type presence struct {
	Instance string `json:"instance"`
	Host     string `json:"host"`
	PID      int    `json:"pid"`
	// Since is when it began to serve, in microseconds since the epoch, or zero while it listens for another.
	Since int64 `json:"since"`
	// To is the instance that a "here" answers, so that replaying one ends no later worker.
	To string `json:"to,omitempty"`
}

func (p presence) outranks(other presence) bool {
	switch {
	case p.Since == other.Since:
		return p.Instance < other.Instance
	case p.Since == 0 || other.Since == 0:
		return p.Since != 0
	}
	return p.Since < other.Since
}

// takenError ends the junior of two workers with one name.
type takenError struct {
	name string
	by   presence
}

func (e *takenError) Error() string {
	return fmt.Sprintf("a worker named %s already serves on %s (pid %d): end that one, or choose another name", e.name,
		text.Line(e.by.Host, 80), e.by.PID)
}

func (w *Worker) show(ctx context.Context, k kind, to string) error {
	self := w.self
	self.To = to
	return w.link.send(ctx, presenceTopic(w.Name), message{Kind: k, Data: data{Presence: &self}})
}

// meet answers another worker of this name, or gives way to it.
func (w *Worker) meet(ctx context.Context, m message) error {
	other := m.Data.Presence
	switch {
	case other != nil && other.Instance == w.self.Instance:
		w.unechoed = nil
		return nil
	case other == nil || m.Kind == here && other.To != w.self.Instance:
		return nil
	case m.Kind == here && other.outranks(w.self):
		return &takenError{w.Name, *other}
	}
	return w.show(ctx, here, other.Instance)
}
