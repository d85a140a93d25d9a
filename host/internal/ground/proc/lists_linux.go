package proc

import (
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Argv returns the command line, or nothing if it cannot be read.
func (id ID) Argv() []string { return arguments.of(id.PID) }

// Environ returns the environment that the process started with, or nothing if it cannot be read.
func (id ID) Environ() []string { return environment.of(id.PID) }

// stringList is one of the two lists that a program is given at its start.
type stringList struct {
	file string
	// from is the field of stat that has the address of its beginning. The next has that of its end.
	from int
}

var arguments, environment = stringList{"cmdline", 48}, stringList{"environ", 50}

// execWait bounds the wait for a process whose new program lies on a disk that does not answer.
const execWait = 2 * time.Second

// of returns a process's list. Linux shows it as empty during an exec, when a process that must be ended would pass
// for a stranger and one that must be spared for an ordinary child. So an exec is waited out.
func (l stringList) of(pid int) []string {
	data, err := l.read(pid)
	if len(data) == 0 && err == nil {
		data = l.await(pid)
	}
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(data), "\x00"), "\x00")
}

// await returns a list that read as empty, once the exec is over. It sleeps on the kernel's clock, as the exec runs on
// it: Go's may be a simulated one, on which [Poll] would use up its patience at once.
func (l stringList) await(pid int) []byte {
	pause := unix.NsecToTimespec(int64(time.Millisecond))
	for began := Now().Awake; ; {
		settled := !l.coming(pid)
		data, err := l.read(pid)
		if settled || len(data) > 0 || err != nil || Now().Awake-began >= execWait {
			return data
		}
		_ = unix.Nanosleep(&pause, nil) // a signal only brings the next look forward
	}
}

// read takes the list in one call, since an exec between two would cut it short.
func (l stringList) read(pid int) ([]byte, error) {
	fd, err := open(pid, l.file)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	for size := 4 << 10; ; size *= 4 {
		buf := make([]byte, size)
		n, err := unix.Pread(fd, buf, 0)
		if n < size {
			return buf[:max(n, 0)], err
		}
	}
}

// coming reports whether a list that read as empty is worth waiting for: the process is at work, and either has no
// program yet or has a list by now.
func (l stringList) coming(pid int) bool {
	const (
		flags, endOfCode      = 9, 27
		exiting, kernelThread = 0x4, 0x200000
	)
	s, err := readStat(pid)
	if err != nil || s.field(flags)&(exiting|kernelThread) != 0 || s.state() != "R" && s.state() != "D" {
		return false
	}
	return s.field(endOfCode) == 0 || s.field(l.from+1) > s.field(l.from)
}
