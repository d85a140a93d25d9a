package proc

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Conditions are what a process inherits besides its variables. The zero value leaves them as they are.
type Conditions struct {
	Umask  int    `json:"umask"`
	Nice   int    `json:"nice"`
	Limits Limits `json:"limits"`
}

// Limits holds a [Limit] for each of resources.
type Limits [len(resources)]Limit

// Limit is a resource's soft and hard limit.
type Limit [2]uint64

const soft, hard = 0, 1

// resources are the limits that both systems have. Stored jobs depend on their order.
var resources = [...]int{
	unix.RLIMIT_NOFILE, unix.RLIMIT_STACK, unix.RLIMIT_CORE, unix.RLIMIT_MEMLOCK,
	unix.RLIMIT_CPU, unix.RLIMIT_FSIZE, unix.RLIMIT_DATA, unix.RLIMIT_AS, unix.RLIMIT_NPROC,
}

// umask can be read only by setting it, which is safe only before anything else runs.
var umask = func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return mask
}()

// Present returns the conditions under which this process runs.
func Present() Conditions {
	c := Conditions{Umask: umask, Nice: nice()}
	for i, resource := range resources {
		var limit unix.Rlimit
		_ = unix.Getrlimit(resource, &limit) // fails only for a resource that does not exist
		c.Limits[i] = Limit{limit.Cur, limit.Max}
	}
	return c
}

// Inherited returns the conditions that this process was started with, and passes on.
var Inherited = sync.OnceValue(func() Conditions {
	c := Present()
	// Go lifts its own limit on open files, and shows the original only to a child.
	out, _ := exec.Command("/bin/sh", "-c", "ulimit -Sn").Output()
	if files, err := strconv.ParseUint(strings.TrimSpace(string(out)), 10, 64); err == nil {
		c.Limits[0][soft] = files
	}
	return c
})

// Tighter reports whether c holds a process back in some way that other does not, and in none less.
// A process cannot undo that for its children: it may lower its priority and its hard limits, and never raise them.
func (c Conditions) Tighter(other Conditions) bool { return c.within(other) && !other.within(c) }

func (c Conditions) within(other Conditions) bool {
	for i, limit := range c.Limits {
		// Some soft limits would end the process itself.
		fatal := resources[i] == unix.RLIMIT_CPU || resources[i] == unix.RLIMIT_FSIZE || resources[i] == unix.RLIMIT_AS
		if limit[hard] > other.Limits[i][hard] || fatal && limit[soft] > other.Limits[i][soft] {
			return false
		}
	}
	return c.Nice >= other.Nice
}

// Assume puts this process under the conditions, as far as the system lets it, so that its children inherit them.
// On Linux a priority belongs to a thread: the caller must be locked to the one that starts the child.
func (c Conditions) Assume() {
	// A signal that is ignored stays so in a child. One that is caught does not.
	catch(syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU)
	if c == (Conditions{}) {
		return
	}
	syscall.Umask(c.Umask)
	_ = unix.Setpriority(unix.PRIO_PROCESS, 0, c.Nice) // raising it takes a privilege
	own := Present().Limits
	for i, limit := range c.Limits {
		ceiling := min(limit[hard], own[i][hard])
		nearest := unix.Rlimit{Cur: min(limit[soft], ceiling), Max: ceiling}
		_ = unix.Setrlimit(resources[i], &nearest) // a limit that is refused stays as it was
	}
}

// Origin is what a command would have inherited from whoever asked for it. It is stored with a job or a loop,
// so that their commands run alike whichever process starts them. Those of an older mam have the zero value.
type Origin struct {
	Conditions
	// Login holds variables, one on each line. It goes on disk, so it must hold no secret.
	Login string `json:"login"`
}

// Here returns this process as an origin, with a login's variables.
func Here(login []string) Origin {
	lines := slices.DeleteFunc(slices.Clone(login), func(entry string) bool { return strings.Contains(entry, "\n") })
	return Origin{Inherited(), strings.Join(lines, "\n")}
}

// Environ returns the origin's variables, or for the zero origin those given.
func (o Origin) Environ(otherwise []string) []string {
	environ := slices.Clone(otherwise)
	if o.Login != "" {
		environ = strings.Split(o.Login, "\n")
	}
	// A shell's own temporary folder may have gone with that shell.
	return slices.DeleteFunc(environ, func(entry string) bool {
		dir, ok := strings.CutPrefix(entry, "TMPDIR=")
		if !ok {
			return false
		}
		_, err := os.Stat(dir)
		return err != nil
	})
}
