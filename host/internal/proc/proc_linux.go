package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	awakeClock = unix.CLOCK_MONOTONIC
	// tick is the unit of /proc's times, which Linux fixes for user space.
	tick = 10 * time.Millisecond
)

var boot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
})

var space = sync.OnceValue(func() string {
	link, _ := os.Readlink("/proc/self/ns/pid")
	return link
})

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func find(pid int) (Info, error) {
	// A scan reads this file for every process, and os.ReadFile would double the system calls.
	var buf [1024]byte
	n := 0
	fd, err := unix.Open(procPath(pid, "stat"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err == nil {
		n, err = unix.Read(fd, buf[:])
		unix.Close(fd)
	}
	if errors.Is(err, unix.ESRCH) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return Info{}, err
	}
	// The command's name may hold spaces and brackets, so count from its end. Field 3 comes next.
	fields := strings.Fields(string(buf[bytes.LastIndexByte(buf[:n], ')')+1 : n]))
	if len(fields) < 20 {
		return Info{}, fmt.Errorf("%s is cut short", procPath(pid, "stat"))
	}
	field := func(number int) int64 {
		value, _ := strconv.ParseInt(fields[number-3], 10, 64)
		return value
	}
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime); err != nil {
		return Info{}, err
	}
	info := Info{
		ID:         ID{PID: pid, Start: field(22), Boot: boot(), Space: space()},
		Parent:     int(field(4)),
		Life:       Alive,
		Started:    time.Now().Add(time.Duration(field(22))*tick - time.Duration(uptime.Nano())),
		Foreground: field(5) == field(8),
		Leader:     field(5) == int64(pid),
		device:     uint64(field(7)),
	}
	switch fields[0] {
	case "T":
		info.Life = Stopped
	case "Z", "X":
		// A process whose first thread has ended shows as a zombie while the others run on.
		if field(20) <= 1 {
			info.Life = Gone
		}
	}
	return info, nil
}

func scan() ([]Info, error) {
	names, err := list("/proc")
	if err != nil {
		return nil, err
	}
	all := make([]Info, 0, len(names))
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if info, err := find(pid); err == nil {
				all = append(all, info)
			}
		}
	}
	return all, nil
}

func list(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}

// Argv returns the command line, or nothing if it cannot be read.
func (id ID) Argv() []string { return readStrings(procPath(id.PID, "cmdline")) }

// Environ returns the environment that the process started with, or nothing if it cannot be read.
func (id ID) Environ() []string { return readStrings(procPath(id.PID, "environ")) }

func readStrings(path string) []string {
	data, _ := os.ReadFile(path)
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(data), "\x00"), "\x00")
}

// Terminal returns the path of the controlling pseudo-terminal, or nothing.
func (p Info) Terminal() string {
	const pseudoTerminals = 136
	if unix.Major(p.device) != pseudoTerminals {
		return ""
	}
	return fmt.Sprintf("/dev/pts/%d", unix.Minor(p.device))
}

// Held returns the working folder and open files of each process, by pid.
func Held(_ context.Context, pids []int) map[int]Holdings {
	held := make(map[int]Holdings, len(pids))
	for _, pid := range pids {
		var h Holdings
		h.Folder, _ = os.Readlink(procPath(pid, "cwd"))
		h.Files = openFiles(pid)
		held[pid] = h
	}
	return held
}

func openFiles(pid int) []string {
	fds, err := list(procPath(pid, "fd"))
	if err != nil {
		return nil
	}
	files := []string{}
	for _, fd := range fds {
		path, err := os.Readlink(procPath(pid, "fd/"+fd))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if strings.HasPrefix(path, "/") {
			files = append(files, path)
		}
	}
	return files
}

// AdoptOrphans makes this process the parent of descendants that lose their own.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
