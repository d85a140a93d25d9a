// Package bd closes beads through the user's own bd.
package bd

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"mam.local/mam/host/internal/ground/proc"
)

// Client runs bd in a folder, from which that finds its database.
type Client struct {
	Program, Folder string
	Environ         []string
}

// Close closes a bead, and leaves one that is closed as it is.
func (c Client) Close(ctx context.Context, id, reason string) error {
	// bd would take a part of an id for another bead's, and give a closed one a new reason.
	if closed, err := c.closed(ctx, id); closed || err != nil {
		return err
	}
	_, complaint, err := c.run(ctx, "close", "--reason", reason, "--", id)
	if err != nil {
		return err
	}
	// It exits 0 where it refuses, as for a bead that is blocked.
	if closed, err := c.closed(ctx, id); closed || err != nil {
		return err
	}
	return fmt.Errorf("bd has left %s open: %s", id, complaint)
}

func (c Client) closed(ctx context.Context, id string) (bool, error) {
	out, complaint, err := c.run(ctx, "show", "--json", "--", id)
	if err != nil {
		return false, err
	}
	var shown struct {
		Data []struct{ ID, Status string }
	}
	if json.Unmarshal(out, &shown.Data) != nil {
		_ = json.Unmarshal(out, &shown) // a later bd wraps the list, and with no such bead there is none
	}
	if len(shown.Data) != 1 || shown.Data[0].ID != id {
		return false, fmt.Errorf("bd finds no bead %s from %s: %s", id, c.Folder, cmp.Or(complaint, "see `bd list`"))
	}
	return shown.Data[0].Status == "closed" || shown.Data[0].Status == "tombstone", nil
}

func (c Client) run(ctx context.Context, args ...string) (output []byte, complaint string, err error) {
	var out bytes.Buffer
	// A daemon that bd started would be ended with it, before it had written its export.
	said, err := proc.Command{
		Argv: append([]string{c.Program}, args...), Folder: c.Folder, Stdout: &out, Timeout: 2 * time.Minute,
		Environ: slices.Concat(c.Environ, []string{"BEADS_AUTO_START_DAEMON=false"}),
	}.Run(ctx)
	complaint = strings.TrimSpace(string(said))
	if err != nil {
		err = fmt.Errorf("bd %s %s: %s (%w)", args[0], args[len(args)-1], cmp.Or(complaint, "failed"), err)
	}
	return out.Bytes(), complaint, err
}
