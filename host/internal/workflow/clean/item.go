package clean

import (
	"io/fs"
	"path/filepath"
)

// Kind is a sort of thing that mam holds.
type Kind string

// The kinds.
const (
	Task         Kind = "task"
	Loop         Kind = "loop"
	Ref          Kind = "ref"
	Job          Kind = "job"
	Mailbox      Kind = "mailbox"
	Report       Kind = "report"
	Log          Kind = "log"
	Session      Kind = "session"
	Conversation Kind = "conversation"
	Checkout     Kind = "checkout"
	// Folder is one that mam never removes.
	Folder Kind = "folder"
)

// Kinds lists them in the order in which they are shown.
func Kinds() []Kind {
	return []Kind{Task, Loop, Ref, Job, Mailbox, Report, Log, Session, Conversation, Checkout, Folder}
}

// Item is one thing that mam holds.
type Item struct {
	Kind  Kind   `json:"kind"`
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
	// Why is the reason for which it stays, and is empty if it goes.
	Why string `json:"reason,omitempty"`
	// Named is set if the caller asked for this very thing.
	Named bool `json:"-"`
}

// Goes reports whether the item is to be removed, or has been.
func (i *Item) Goes() bool { return i.Why == "" }

// The reasons that many kinds share.
const (
	whyNew     = "too new: give a shorter --older-than, or --all"
	whyOpen    = "not finished"
	whyPart    = "part of a task or loop that stays"
	whyRunning = "a run is open: `mam task stop` ends it"
	whyNoRepo  = "git cannot be asked: "
)

func when(holds bool, why string) string {
	if holds {
		return why
	}
	return ""
}

// fate is some items that go or stay together.
type fate []*Item

// spare keeps them after all, if there is an error.
func (f fate) spare(err error) error {
	for _, item := range f {
		if err != nil {
			item.Why = err.Error()
		}
	}
	return err
}

// doomed is a thing that is to be removed, with the items that stand for it.
type doomed[T any] struct {
	fate
	it T
}

// note adds an item to the plan.
func (s *survey) note(kind Kind, name string, bytes int64, why string) *Item {
	item := &Item{Kind: kind, Name: name, Bytes: bytes, Why: why}
	s.Items = append(s.Items, item)
	return item
}

// measure returns the size of the files at and below a path, and whether it exists. It follows no link.
func measure(path string) (bytes int64, there bool) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, _ error) error { // what cannot be read has no size
		if entry == nil {
			return nil
		}
		there = true
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	return bytes, there
}
