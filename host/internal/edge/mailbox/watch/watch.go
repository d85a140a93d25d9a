// Package watch tells when mailboxes change. It is apart from package mailbox, so that a report does not load it.
package watch

import (
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/hashicorp/go-hclog"
)

// Watcher may miss a change, so mailboxes also have to be read on a timer.
type Watcher struct {
	log     hclog.Logger
	watcher *fsnotify.Watcher

	mu    sync.Mutex
	boxes map[string]*watchedBox
}

type watchedBox struct {
	wake chan<- struct{}
	// rings counts wake-ups since second began, so that a flood of files costs no more than the timer.
	rings  int
	second time.Time
}

const ringsPerSecond = 50

// New returns a watcher, which does nothing if the system has none to give.
func New(log hclog.Logger) *Watcher {
	w := &Watcher{log: log, boxes: map[string]*watchedBox{}}
	var err error
	w.watcher, err = fsnotify.NewWatcher()
	if err != nil {
		log.Warn("mailboxes are read on a timer only", "error", err)
		return w
	}
	go func() {
		for range w.watcher.Errors { // an overflow is made good by the timer
		}
	}()
	go func() {
		for event := range w.watcher.Events {
			if !strings.HasPrefix(filepath.Base(event.Name), ".") && event.Has(fsnotify.Create|fsnotify.Remove) {
				w.changed(filepath.Dir(event.Name))
			}
		}
	}()
	return w
}

func (w *Watcher) changed(dir string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	box := w.boxes[dir]
	if box == nil {
		return
	}
	if time.Since(box.second) > time.Second {
		box.rings, box.second = 0, time.Now()
	}
	box.rings++
	if box.rings > ringsPerSecond {
		return
	}
	select {
	case box.wake <- struct{}{}:
	default:
	}
}

// Watch sends on wake, without waiting, whenever a file comes or goes in a mailbox.
func (w *Watcher) Watch(dir string, wake chan<- struct{}) {
	if w.watcher == nil {
		return
	}
	w.mu.Lock()
	w.boxes[dir] = &watchedBox{wake: wake}
	w.mu.Unlock()
	if err := w.watcher.Add(dir); err != nil {
		w.log.Warn("a mailbox is read on a timer only", "mailbox", dir, "error", err)
	}
}

// Forget stops watching a mailbox.
func (w *Watcher) Forget(dir string) {
	if w.watcher == nil || dir == "" {
		return
	}
	w.mu.Lock()
	delete(w.boxes, dir)
	w.mu.Unlock()
	_ = w.watcher.Remove(dir) // the folder may be gone
}

// Close stops watching all.
func (w *Watcher) Close() {
	if w.watcher != nil {
		w.watcher.Close()
	}
}
