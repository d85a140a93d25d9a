package proc

import (
	"os"
	"strconv"
	"syscall"
)

// WithholdDescriptors keeps what the caller left open from this process's children. A supervisor
// or a multiplexer would otherwise hold the caller's lock, or its pipe, for as long as it runs.
func WithholdDescriptors() {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
