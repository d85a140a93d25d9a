package dispatch

import (
	"context"
	"errors"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
)

// Evidence is what a person needs to see why a job stalled or ended badly.
type Evidence struct {
	Screen, LastReply string
	// Exit says how the agent's process ended, if that is what ends the job.
	Exit string
}

// evidenceWait keeps a frozen multiplexer or adapter from making an ending late.
const evidenceWait = time.Second

// keep stores evidence. A failure must not hold up what it is evidence of.
func (d *Dispatcher) keep(ctx context.Context, id job.ID, e Evidence) {
	if e.Screen == "" && e.LastReply == "" {
		return
	}
	err := d.registry.Update(ctx, func(tx *registry.Tx) error {
		return errors.Join(
			tx.SaveText(ctx, id, registry.Screen, []byte(e.Screen)),
			tx.SaveText(ctx, id, registry.LastReply, []byte(e.LastReply)))
	})
	if err != nil {
		d.log.Warn("keep the screen", "job", id, "error", err)
	}
}
