package bell

import (
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/ground/proc"
)

func TestAListenerWhoseReadBlocksAsOnMacOSEndsWhenClosed(t *testing.T) {
	dir := t.TempDir()
	l, err := Listen(dir)
	must(t, err)
	raw, err := l.fifo.SyscallConn()
	must(t, err)
	must(t, raw.Control(func(fd uintptr) { must(t, unix.SetNonblock(int(fd), false)) }))
	Ring(dir)
	<-l.C
	// reader returns the stack of the goroutine that reads the FIFO, if there is one.
	reader := func() string {
		stacks := make([]byte, 1<<20)
		for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
			if strings.Contains(stack, "bell.Listen") {
				return stack
			}
		}
		return ""
	}
	if !proc.Poll(t.Context(), time.Minute, func() bool { return strings.Contains(reader(), "[syscall") }) {
		t.Fatalf("the reader does not block:\n%s", reader())
	}
	go l.Close()
	if !proc.Poll(t.Context(), 20*time.Second, func() bool { return reader() == "" }) {
		t.Errorf("the reader is left:\n%s", reader())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
