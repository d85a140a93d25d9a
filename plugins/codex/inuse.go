package codex

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/holder"
	"mam.local/mam/sdk/record"
	"mam.local/mam/sdk/uuids"
)

// InUse implements [sdk.Adapter]. Codex locks each thread that it has loaded.
// The shared daemon counts like any other holder, since its delete command
// would erase a thread that a window shows. So does a sub-agent's holder.
func (Adapter) InUse(ctx context.Context, home sdk.Home, req sdk.ConversationRequest) (sdk.Use, error) {
	if !uuids.Valid(req.ID) {
		return sdk.Use{}, malformed(req.ID)
	}
	s, err := storeOf(home)
	if err != nil {
		return sdk.Use{}, err
	}
	f, unread := s.family(ctx, lower(req.ID))
	search := holder.NewSearch(req, true)
	for _, req.ID = range f.ids[1:] {
		for _, h := range holder.NewSearch(req, true).Use().Holders {
			search.Hold(h.PID, fmt.Sprintf("it holds the sub-agent %s", req.ID))
		}
	}
	for _, p := range req.Processes {
		for _, path := range p.OpenFiles {
			id, _, ok := rolloutIDs(filepath.Base(path))
			if !ok {
				id, ok = sideID(locks, filepath.Base(path))
			}
			switch {
			case !ok || p.Caller && filepath.Ext(path) != ".lock" || !slices.Contains(f.ids, id):
			case slices.Contains(p.Argv, "app-server"):
				search.Hold(p.PID, "Codex's shared daemon holds it, "+
					"until about a minute after its last window has closed")
			default:
				search.Hold(p.PID, "it has "+path+" open")
			}
		}
	}
	if search.Use().InUse == sdk.Yes {
		return search.Use(), nil
	}

	// The holder may be out of the host's sight, as in another container.
	paths, unlisted := s.sideFiles(locks, f.ids...)
	for _, path := range paths {
		switch err := tryLock(path); {
		case errors.Is(err, syscall.EWOULDBLOCK):
			search.Hold(0, "a process that mam cannot see has locked "+path)
		case err != nil && !record.Absent(err):
			search.Doubt(0, fmt.Sprintf("its lock cannot be tested: %v", err))
		}
	}
	if err := errors.Join(unread, unlisted); err != nil {
		search.Doubt(0, err.Error())
	}
	return search.Use(), nil
}

// tryLock tells a held lock from the file that a killed process leaves.
func tryLock(path string) error {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
}
