package registry

import (
	"context"
	"fmt"
	"strings"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// FenceKey names what a fence keeps others from.
type FenceKey string

// ConversationFence keeps mam from opening a conversation, in any letter case of its id.
func ConversationFence(plugin string, id sdk.ConversationID) FenceKey {
	return FenceKey("conversation/" + plugin + "/" + strings.ToLower(string(id)))
}

// Fence stands for as long as its owner lives, so a crash never leaves one up.
type Fence struct {
	Owner   proc.ID `json:"owner"`
	Purpose string  `json:"purpose"`
}

// FencedError refuses something that another process has fenced.
type FencedError struct{ Fence }

func (e *FencedError) Error() string {
	return fmt.Sprintf("%s (pid %d): try again when that has finished", e.Purpose, e.Owner.PID)
}

// Fence returns a fence and whether it stands. One whose owner cannot be judged does.
func (v View) Fence(ctx context.Context, key FenceKey) (Fence, bool, error) {
	found, err := bodies[Fence](ctx, v, "SELECT body FROM fences WHERE key = ?", key)
	if len(found) == 0 || err != nil {
		return Fence{}, false, err
	}
	return found[0], found[0].Owner.Life() != proc.Gone, nil
}

// Raise puts up a fence, or returns a [*FencedError] if one stands.
func (tx *Tx) Raise(ctx context.Context, key FenceKey, fence Fence) error {
	other, standing, err := tx.Fence(ctx, key)
	if err != nil {
		return err
	}
	if standing {
		return &FencedError{other}
	}
	body, err := encode(fence)
	if err == nil {
		_, err = tx.exec(ctx, "INSERT OR REPLACE INTO fences (key, body) VALUES (?, ?)", key, body)
	}
	return err
}

// Lower takes down a fence that this process raised.
func (r *Registry) Lower(ctx context.Context, key FenceKey) error {
	return r.exec(ctx, "DELETE FROM fences WHERE key = ?", key)
}

// SessionFence keeps all but its owner from using, starting or creating a session of that name.
func SessionFence(workspace string, name session.Name) FenceKey {
	return FenceKey("session/" + string(name) + "/" + workspace)
}

// Unfenced returns a [*FencedError] if another process's fence stands. With no fence it looks up no process.
func (v View) Unfenced(ctx context.Context, key FenceKey) error {
	fence, standing, err := v.Fence(ctx, key)
	if err != nil || !standing {
		return err
	}
	if self, err := proc.Self(); err == nil && self == fence.Owner {
		return nil
	}
	return &FencedError{fence}
}
