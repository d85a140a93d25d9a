package proc

import (
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const awakeClock = unix.CLOCK_UPTIME_RAW

var boot = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})

func space() string { return "" }

func find(pid int) (Info, error) {
	found, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return Info{}, err
	}
	if len(found) == 0 {
		return Info{}, fs.ErrNotExist
	}
	return describe(&found[0]), nil
}

func scan() ([]Info, error) {
	found, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	all := make([]Info, len(found))
	for i := range found {
		all[i] = describe(&found[i])
	}
	return all, err
}

func describe(k *unix.KinfoProc) Info {
	const stopped, zombie = 4, 5
	started := time.Unix(k.Proc.P_starttime.Unix())
	info := Info{
		ID:         ID{PID: int(k.Proc.P_pid), Start: started.UnixMicro(), Boot: boot()},
		Parent:     int(k.Eproc.Ppid),
		Life:       Alive,
		Started:    started,
		Foreground: k.Eproc.Pgid == k.Eproc.Tpgid,
		Group:      int(k.Eproc.Pgid),
		device:     uint64(max(k.Eproc.Tdev, 0)),
	}
	switch k.Proc.P_stat {
	case stopped:
		info.Life = Stopped
	case zombie:
		info.Life = Gone
	}
	return info
}

// Argv returns the command line, or nothing if it cannot be read.
func (id ID) Argv() []string {
	argv, _ := id.arguments()
	return argv
}

// Environ returns the environment that the process started with, or nothing if it cannot be read.
func (id ID) Environ() []string {
	_, environ := id.arguments()
	return environ
}

func (id ID) arguments() (argv, environ []string) {
	raw, _ := unix.SysctlRaw("kern.procargs2", id.PID)
	return parseProcargs(raw)
}

// Terminal returns the path of the controlling pseudo-terminal, or nothing.
func (p Info) Terminal() string {
	if p.device == 0 {
		return ""
	}
	return fmt.Sprintf("/dev/ttys%03d", unix.Minor(p.device))
}

func nice() int {
	value, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return value
}

func ownBinary() (string, error) { return os.Executable() }

// AdoptOrphans does nothing: macOS gives every orphan to launchd.
func AdoptOrphans() error { return nil }
