package install

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/edge/adapter"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
)

const (
	// stagePrefix begins the folder in which one command prepares a release. No plugin's name does.
	stagePrefix  = ".stage-"
	lockPatience = 30 * time.Second
)

// lock holds a folder until the file is closed or its process dies.
func lock(folder string) (*os.File, error) {
	file, err := os.Open(folder)
	if err != nil {
		return nil, err
	}
	if err := unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// lockStore is held only for moments: never across a build or a question.
func (in Installer) lockStore(ctx context.Context) (held *os.File, err error) {
	store := string(in.Plugins.Store())
	if err := os.MkdirAll(store, 0o700); err != nil {
		return nil, fmt.Errorf("make the plugins' folder: %w", err)
	}
	proc.Poll(ctx, lockPatience, func() bool {
		held, err = lock(store)
		return !errors.Is(err, unix.EWOULDBLOCK)
	})
	if held == nil {
		err = errors.Join(err, ctx.Err())
		return nil, fmt.Errorf("lock %s: %w; try again once any other `mam plugin` command has ended", store, err)
	}
	return held, nil
}

// stage makes a scratch folder in the store, and deletes those of killed commands.
func (in Installer) stage(ctx context.Context) (folder string, done func(), err error) {
	whole, err := in.lockStore(ctx)
	if err != nil {
		return "", nil, err
	}
	defer whole.Close()
	names, _ := whole.Readdirnames(-1) // The next command sweeps again.
	for _, name := range names {
		if !strings.HasPrefix(name, stagePrefix) {
			continue
		}
		if abandoned, err := lock(filepath.Join(whole.Name(), name)); err == nil {
			_ = nofollow.RemoveAll(abandoned.Name(), nofollow.AllOwn)
			abandoned.Close()
		}
	}
	folder = filepath.Join(whole.Name(), stagePrefix+strings.ToLower(rand.Text()[:12]))
	if err := os.Mkdir(folder, 0o700); err != nil {
		return "", nil, err
	}
	held, err := lock(folder)
	if err != nil {
		return "", nil, err
	}
	return folder, func() {
		_ = nofollow.RemoveAll(folder, nofollow.AllOwn)
		held.Close()
	}, nil
}

// commit replaces a plugin's record, unless it is no longer the one that the caller decided on.
// The staged folder, if any, becomes the current release. Until the record's rename, nothing that runs has changed.
func (in Installer) commit(ctx context.Context, name string, was, now adapter.Record, staged string) error {
	whole, err := in.lockStore(ctx)
	if err != nil {
		return err
	}
	defer whole.Close()
	store := in.Plugins.Store()
	if is, _ := store.Read(name); !reflect.DeepEqual(is, was) {
		return fmt.Errorf("another command changed plugin %s meanwhile, so this one changed nothing: "+
			"look at `mam plugin list`, and try again", name)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	folder := store.Folder(name)
	if now == (adapter.Record{}) {
		if err := os.Remove(filepath.Join(folder, adapter.RecordFile)); err != nil {
			return err
		}
		return nofollow.RemoveAll(folder, nil)
	}
	if err := publish(folder, now, staged); err != nil {
		return fmt.Errorf("install plugin %s: %w", name, err)
	}
	prune(folder, now)
	return nil
}

func publish(folder string, record adapter.Record, staged string) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	draft := filepath.Join(folder, ".draft")
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	written := []string{draft, folder}
	if staged != "" {
		release := filepath.Join(folder, record.Current.Folder)
		if err := os.Rename(staged, release); err != nil {
			return err
		}
		written = append(written, release)
		for name := range record.Current.Sums {
			written = append(written, filepath.Join(release, name))
		}
	}
	// After a power cut, the record must not name files that never reached the disk.
	for _, path := range written {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			return err
		}
	}
	return os.Rename(draft, filepath.Join(folder, adapter.RecordFile))
}

// prune deletes the releases that a record does not name. What it misses, the next change gets.
func prune(folder string, record adapter.Record) {
	keep := []string{adapter.RecordFile}
	for _, r := range []*adapter.Release{record.Current, record.Previous} {
		if r != nil {
			keep = append(keep, r.Folder)
		}
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !slices.Contains(keep, entry.Name()) {
			_ = nofollow.RemoveAll(filepath.Join(folder, entry.Name()), nil)
		}
	}
}
