// Package keeper owns the small process that a pane runs in place of a shell.
// It starts the agent, records how that ended, and then stays, so that the
// agent's last words can be read and no stray key reaches a shell.
package keeper

import (
	"context"
	"crypto/rand"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
)

const (
	orderFile   = "order"
	starterFile = "starter.json"
	startedFile = "started.json"
	exitFile    = "exit.json"
	// patience bounds both sides of the hand-over.
	patience = 30 * time.Second
)

// Order is what a keeper starts. It travels through a FIFO, because its
// environment holds keys that belong on no command line and no disk.
type Order struct {
	Session string
	Folder  string
	Argv    []string
	Environ []string
	// Conditions are the caller's, in place of those of whoever started the multiplexer.
	Conditions proc.Conditions
}

type started struct {
	Agent proc.ID `json:"agent"`
	Error string  `json:"error,omitempty"`
}

// Exit is how an agent ended.
type Exit struct {
	Code   int    `json:"code"`
	Signal string `json:"signal,omitempty"`
}

func (e Exit) String() string {
	if e.Signal != "" {
		return "was ended by " + e.Signal
	}
	return fmt.Sprintf("exited with status %d", e.Code)
}

// NewDir makes the folder for one keeper's records. The keeper waits for its order while this process lives.
func NewDir(state string) (string, error) {
	dir := filepath.Join(state, "runs", rand.Text()[:12])
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	self, err := proc.Self()
	if err != nil {
		return "", err
	}
	return dir, errors.Join(write(dir, starterFile, self), unix.Mkfifo(filepath.Join(dir, orderFile), 0o600))
}

// RemoveDir removes a keeper's records, by name, so that a wrong path can cost nothing else.
func RemoveDir(dir string) {
	if dir == "" {
		return
	}
	for _, name := range []string{orderFile, starterFile, startedFile, exitFile} {
		os.Remove(filepath.Join(dir, name))
	}
	_ = spool.In(dir).Remove() // the keeper has tried too, and a purge would say so
	_ = unix.Rmdir(dir)        // what is left is harmless
}

// Hand gives a waiting keeper its order, and returns the agent that it started.
func Hand(ctx context.Context, dir string, keeper proc.ID, order Order) (proc.ID, error) {
	// Opening for both directions never waits for the reader.
	fifo, err := os.OpenFile(filepath.Join(dir, orderFile), os.O_RDWR, 0)
	if err != nil {
		return proc.ID{}, err
	}
	defer fifo.Close()
	go gob.NewEncoder(fifo).Encode(order) //nolint:errcheck // the keeper's record is the outcome

	var record started
	proc.Poll(ctx, patience, func() bool {
		gone := keeper.Life() == proc.Gone
		record, err = read[started](dir, startedFile)
		return err == nil || gone
	})
	switch {
	case ctx.Err() != nil:
		return proc.ID{}, context.Cause(ctx)
	case err != nil:
		return proc.ID{}, errors.New("the pane closed or hung before the agent could start")
	case record.Error != "":
		return proc.ID{}, errors.New(record.Error)
	}
	return record.Agent, nil
}

// ExitOf says how the agent ended. It gives a live keeper a moment to record it.
func ExitOf(ctx context.Context, dir string, keeper proc.ID) (Exit, bool) {
	var exit Exit
	var err error
	proc.Poll(ctx, 500*time.Millisecond, func() bool {
		alive := keeper.Life() == proc.Alive
		exit, err = read[Exit](dir, exitFile)
		return err == nil || !alive
	})
	return exit, err == nil
}

func read[T proc.ID | started | Exit](dir, name string) (record T, err error) {
	if dir == "" {
		return record, os.ErrNotExist
	}
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	return record, err
}

func write[T proc.ID | started | Exit](dir, name string, record T) error {
	d, err := nofollow.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return d.Replace(name, data)
}
