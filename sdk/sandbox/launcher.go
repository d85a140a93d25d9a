package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
)

const (
	launcherArg = "__sandbox"
	reportFD    = 3
)

// report is a line from the launcher to the host. The last one counts.
type report struct {
	Level   Level
	Failure string
}

var mainCalled atomic.Bool

func isLauncher() bool { return len(os.Args) >= 4 && os.Args[1] == launcherArg }

// An exec from any thread but the first would drop the parent-death signal, and
// only an init function can be sure of that thread.
func init() {
	if isLauncher() {
		runtime.LockOSThread()
	}
}

// Main must come first in the main or TestMain of a program that starts
// plugins. It returns at once, unless this process is the launcher.
func Main() {
	if !isLauncher() {
		mainCalled.Store(true)
		return
	}
	host := json.NewEncoder(os.NewFile(reportFD, "report"))
	policy := Policy{Binary: os.Args[2], SocketDir: os.Args[3], Roots: os.Args[4:]}
	err := launch(policy, func(l Level) error { return host.Encode(report{Level: l}) })
	_ = host.Encode(report{Failure: err.Error()}) // A host that has gone needs no reason.
	os.Exit(1)
}

// launch returns only if it fails.
func launch(p Policy, announce func(Level) error) (err error) {
	p.Roots, err = checkRoots(p.Roots)
	if err != nil {
		return err
	}
	if err := closeInherited(); err != nil {
		return err
	}
	// A plugin must create a file beside its socket, but never fills one.
	for _, resource := range []int{syscall.RLIMIT_FSIZE, syscall.RLIMIT_CORE} {
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{}); err != nil {
			return fmt.Errorf("limit file sizes: %w", err)
		}
	}
	return become(p, announce)
}

// checkRoots drops the roots that cannot be reached. It refuses a link, whose
// target would be granted although nobody has checked it.
func checkRoots(roots []string) ([]string, error) {
	var present []string
	for _, root := range roots {
		physical, err := filepath.EvalSymlinks(root)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOTDIR):
		case err != nil:
			return nil, fmt.Errorf("open root %s: %w", root, err)
		case physical != root:
			return nil, fmt.Errorf("root %s now leads to %s: try again", root, physical)
		default:
			present = append(present, root)
		}
	}
	return present, nil
}

// closeInherited keeps from the plugin whatever the host's own caller left open.
func closeInherited() error {
	dir, err := os.Open(descriptors)
	if err != nil {
		return fmt.Errorf("list open files: %w", err)
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if err != nil {
		return fmt.Errorf("list open files: %w", err)
	}
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd >= reportFD {
			syscall.CloseOnExec(fd)
		}
	}
	return nil
}
