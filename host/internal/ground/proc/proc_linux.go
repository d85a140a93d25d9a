package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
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

func open(pid int, name string) (int, error) {
	return unix.Open(procPath(pid, name), unix.O_RDONLY|unix.O_CLOEXEC, 0)
}

// read returns one of a process's files.
// A status reads these by the hundred, and os.ReadFile would double the system calls.
func read(pid int, name string) ([]byte, error) {
	fd, err := open(pid, name)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for buf := make([]byte, 0, 512); ; {
		buf = slices.Grow(buf, 1)
		n, err := unix.Read(fd, buf[len(buf):cap(buf)])
		if n <= 0 {
			return buf, err
		}
		buf = buf[:len(buf)+n]
	}
}

// stat is the fields of a process's stat file, from the third on.
type stat []string

func readStat(pid int) (stat, error) {
	data, err := read(pid, "stat")
	if errors.Is(err, unix.ESRCH) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, err
	}
	// The command's name may hold spaces and brackets, so count from its end.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) < 20 {
		return nil, fmt.Errorf("%s is cut short", procPath(pid, "stat"))
	}
	return fields, nil
}

func (s stat) state() string { return s[0] }

// field takes the number that proc(5) gives a field, and returns zero for one that this kernel lacks.
func (s stat) field(number int) int64 {
	if number-3 >= len(s) {
		return 0
	}
	value, _ := strconv.ParseInt(s[number-3], 10, 64)
	return value
}

func find(pid int) (Info, error) {
	s, err := readStat(pid)
	if err != nil {
		return Info{}, err
	}
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime); err != nil {
		return Info{}, err
	}
	info := Info{
		ID:         ID{PID: pid, Start: s.field(22), Boot: boot(), Space: space()},
		Parent:     int(s.field(4)),
		Life:       Alive,
		Started:    time.Now().Add(time.Duration(s.field(22))*tick - time.Duration(uptime.Nano())),
		Foreground: s.field(5) == s.field(8),
		Group:      int(s.field(5)),
		device:     uint64(s.field(7)),
	}
	switch s.state() {
	case "T":
		info.Life = Stopped
	case "Z", "X":
		// A process whose first thread has ended shows as a zombie while the others run on.
		if s.field(20) <= 1 {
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
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), dir) // unlike os.Open, it spares the poller
	defer f.Close()
	return f.Readdirnames(-1)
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
		held[pid] = Holdings{Folder: folder(pid), Files: openFiles(pid)}
	}
	return held
}

func folder(pid int) string {
	path, _ := os.Readlink(procPath(pid, "cwd"))
	return path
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

func nice() int {
	// The system call counts down from 20, so that no answer is negative.
	inverted, _ := unix.Getpriority(unix.PRIO_PROCESS, 0)
	return 20 - inverted
}

// ownBinary still names the running program after an upgrade has removed its file.
func ownBinary() (string, error) { return "/proc/self/exe", nil }

// AdoptOrphans makes this process the parent of descendants that lose their own.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
