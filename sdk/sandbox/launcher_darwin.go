package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

const (
	descriptors = "/dev/fd"
	sandboxExec = "/usr/bin/sandbox-exec"
)

func ownBinary() (string, error) { return os.Executable() }

func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// become announces Seatbelt before it is applied. That is safe: sandbox-exec
// runs nothing if it cannot apply the profile, and the start then fails.
func become(p Policy, announce func(Level) error) error {
	physical, err := filepath.EvalSymlinks(p.Binary)
	if err != nil {
		return err
	}
	level := Level{Seatbelt: true}
	argv := append([]string{sandboxExec}, seatbeltArgs(p, physical)...)
	if _, err := os.Stat(sandboxExec); err != nil {
		level, argv = Level{Reason: err.Error()}, []string{p.Binary}
	}
	if err := announce(level); err != nil {
		return err
	}
	return fmt.Errorf("run %s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
}
