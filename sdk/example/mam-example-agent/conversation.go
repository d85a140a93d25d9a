package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/example/store"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/uuids"
)

// conversation writes the agent's records.
type conversation struct {
	home, folder string
	process      store.Process
}

func openConversation(opts options) (*conversation, error) {
	folder, err := syscall.Getwd() // os.Getwd would go by $PWD, links and all.
	if err != nil {
		return nil, err
	}
	id := cmp.Or(sdk.ConversationID(opts.resume), sdk.ConversationID(opts.sessionID), uuids.New())
	c := &conversation{
		home:   cmp.Or(os.Getenv(store.HomeVariable), filepath.Join(os.Getenv("HOME"), ".mam-example")),
		folder: folder,
		process: store.Process{
			PID: os.Getpid(), Start: holder.Millis(time.Now().UnixMilli()),
			Conversation: id, Resumed: opts.resume != "", Version: store.Version,
		},
	}
	switch {
	case !uuids.Valid(id):
		return nil, fmt.Errorf("%q is not a UUID", id)
	case c.process.Resumed && !c.stored():
		return nil, fmt.Errorf("no conversation %s to resume", id)
	case !c.process.Resumed && c.stored():
		return nil, fmt.Errorf("conversation %s exists already: use --resume", id)
	}
	return c, errors.Join(
		os.MkdirAll(filepath.Join(c.home, store.Conversations), 0o700),
		os.MkdirAll(filepath.Join(c.home, store.Processes), 0o700),
	)
}

func (c *conversation) transcript() string {
	return filepath.Join(c.home, store.Transcript(c.process.Conversation))
}

func (c *conversation) record() string {
	return filepath.Join(c.home, store.Processes, holder.RecordName(c.process.PID))
}

func (c *conversation) stored() bool {
	_, err := os.Stat(c.transcript())
	return err == nil
}

// claim records that this process holds the conversation.
func (c *conversation) claim() error {
	data, err := json.Marshal(c.process)
	if err != nil {
		return err
	}
	if err := os.WriteFile(c.record()+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(c.record()+".new", c.record())
}

func (c *conversation) release() { os.Remove(c.record()) }

func (c *conversation) startNew() error {
	c.process.Conversation, c.process.Resumed = uuids.New(), false
	return c.claim()
}

// add appends to the transcript, which only a prompt creates.
func (c *conversation) add(entry store.Entry) error {
	if entry.Kind != store.Prompt && !c.stored() {
		return nil
	}
	file, err := os.OpenFile(c.transcript(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	entry.Time, entry.Folder = time.Now(), c.folder
	return errors.Join(json.NewEncoder(file).Encode(entry), file.Close())
}
