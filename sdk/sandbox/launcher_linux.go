package sandbox

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd"

// ownBinary still names the running program after an upgrade has replaced its file.
func ownBinary() (string, error) { return "/proc/self/exe", nil }

func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// become restricts only the calling thread: the exec ends all the others.
func become(p Policy, announce func(Level) error) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("give up new privileges: %w", err)
	}
	var level Level
	var missing []string
	abi, err := landlockABI()
	if err != nil {
		missing = append(missing, "this kernel offers no Landlock: "+err.Error())
	} else if err := restrictFiles(p); err != nil {
		return fmt.Errorf("apply Landlock: %w", err)
	}
	level.Landlock = abi

	key := execKey{rand.Uint32(), rand.Uint32()}
	filter, err := assemble(allowedCalls(os.Getpid(), key))
	if err != nil {
		return fmt.Errorf("build the seccomp filter: %w", err)
	}
	if err := loadFilter(filter); err != nil {
		missing = append(missing, "this kernel offers no seccomp filter: "+err.Error())
	} else {
		level.Seccomp = true
	}

	level.Reason = strings.Join(missing, "; ")
	if err := announce(level); err != nil {
		return err
	}
	return fmt.Errorf("run %s, which must be a native executable: %w", p.Binary, key.exec(p.Binary))
}

// execKey lets the launcher exec once. The filter wants it in two arguments
// that execve ignores, and the exec wipes it from memory. A plugin that could
// exec again, from a second thread, would shed its parent-death signal.
type execKey [2]uint32

func (k execKey) exec(binary string) error {
	argv, err := syscall.SlicePtrFromStrings([]string{binary})
	if err != nil {
		return err
	}
	env, err := syscall.SlicePtrFromStrings(os.Environ())
	if err != nil {
		return err
	}
	_, _, errno := syscall.RawSyscall6(unix.SYS_EXECVE, uintptr(unsafe.Pointer(argv[0])),
		uintptr(unsafe.Pointer(&argv[0])), uintptr(unsafe.Pointer(&env[0])), uintptr(k[0]), uintptr(k[1]), 0)
	return errno
}
