package sandbox

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

func init() {
	addMisdeeds(map[string]misdeed{
		"dial abstract": dialing("unix", func(s scene) string { return "@" + string(s) }),
		"read a process's variables": {startVictim, func(s scene) error {
			return errOf(os.ReadFile("/proc/" + s.noted() + "/environ"))
		}},
		"signal a thread": {startVictim, func(s scene) error {
			return unix.Tgkill(s.victim(), s.victim(), unix.SIGCONT)
		}},
		"signal through a file": {startVictim, func(s scene) error {
			return errOf(unix.FcntlInt(1, unix.F_SETOWN, s.victim()))
		}},
		"limit a process": {startVictim, func(s scene) error {
			return unix.Prlimit(s.victim(), unix.RLIMIT_CORE, &unix.Rlimit{}, nil)
		}},
		"set an attribute": {
			setUp: func(t *testing.T, s scene) {
				if err := unix.Setxattr(s.path("root/file"), "user.a", nil, 0); err != nil {
					t.Skip(err)
				}
			},
			probe: func(s scene) error { return unix.Setxattr(s.path("root/file"), "user.b", nil, 0) },
		},
		"shed the parent-death signal": {probe: func(scene) error {
			return unix.Prctl(unix.PR_SET_PDEATHSIG, 0, 0, 0, 0)
		}},
		"exec again": {probe: func(scene) error {
			return syscall.Exec(os.Args[0], os.Args, []string{"PROBE=nothing"})
		}},
	})
	probes["locks"] = func(scene) error { return errOf(os.ReadFile("/proc/locks")) }
	probes["linger"] = func(scene) error {
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute)
		return nil
	}
	probes["host"] = func(s scene) error {
		c := s.command("linger")
		c.Stdout = os.Stdout
		<-must(Start(context.Background(), c)).Done()
		return nil
	}
	// A host on a kernel without Landlock, as a filter makes it seem.
	probes["old kernel"] = func(s scene) error {
		runtime.LockOSThread()
		check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		check(loadFilter(must(bpf.Assemble([]bpf.Instruction{
			bpf.LoadAbsolute{Off: numberOffset, Size: 4},
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_LANDLOCK_CREATE_RULESET, SkipFalse: 1}, absent, allow,
		}))))
		c := s.command("chmod")
		check(os.Setenv("PROBE", "chmod"))
		return launch(c.Policy, func(l Level) error { return errOf(fmt.Println(l)) })
	}
}

func TestLockHoldersAreVisible(t *testing.T) {
	wantOutcome(t, newScene(t).command("locks"), "allowed")
}

func TestLevelIsTheKernels(t *testing.T) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		abi = 0
	}
	_, level := sandboxed(t, newScene(t).command("nothing"))
	if level.Landlock != min(int(abi), newestABI) || !level.Seccomp || level.Full() != (level.Reason == "") {
		t.Fatalf("level %s on a kernel with ABI %d", level, abi)
	}
}

func TestWithoutLandlockTheFilterStillHoldsAndTheLevelSaysSo(t *testing.T) {
	c := newScene(t).command("old kernel")
	cmd := exec.CommandContext(t.Context(), c.Binary)
	cmd.Env = c.Env
	out := string(must(cmd.CombinedOutput()))
	if !strings.HasPrefix(out, "seccomp (this kernel offers no Landlock") || !strings.Contains(out, "\ndenied: chmod") {
		t.Fatal(out)
	}
}

func TestAFileThatCannotRunIsNamed(t *testing.T) {
	s := newScene(t)
	c := s.command("nothing")
	c.Binary = s.path("root/script")
	check(os.WriteFile(c.Binary, []byte("text"), 0o700))
	if _, err := Start(t.Context(), c); err == nil ||
		!strings.Contains(err.Error(), c.Binary+", which must be a native executable") {
		t.Fatal(err)
	}
}

func TestAFrozenPluginDiesWithItsKilledHost(t *testing.T) {
	c := newScene(t).command("host")
	out, in, err := os.Pipe()
	check(err)
	defer out.Close()
	host := exec.CommandContext(t.Context(), c.Binary)
	host.Env, host.Stdout = c.Env, in
	check(errors.Join(host.Start(), in.Close(), out.SetDeadline(time.Now().Add(30*time.Second))))
	plugin := must(os.FindProcess(must(strconv.Atoi(strings.TrimSpace(must(bufio.NewReader(out).ReadString('\n')))))))
	defer func() { _ = plugin.Kill() }()
	if session := must(unix.Getsid(plugin.Pid)); session != plugin.Pid {
		t.Errorf("the plugin shares session %d, and so its terminal", session)
	}
	check(errors.Join(plugin.Signal(unix.SIGSTOP), host.Process.Kill()))
	_ = host.Wait()
	if _, err := io.ReadAll(out); err != nil {
		t.Fatalf("the plugin still holds its output open: %v", err)
	}
}

func TestAPluginOutlivesTheThreadThatAskedForIt(t *testing.T) {
	type started struct {
		process *Process
		thread  int
	}
	c := newScene(t).command("linger")
	result := make(chan started)
	var ask func()
	ask = func() {
		runtime.LockOSThread() // Never unlocked, so the thread ends with the goroutine.
		if unix.Gettid() != os.Getpid() {
			result <- started{must(Start(t.Context(), c)), unix.Gettid()}
			return
		}
		go ask() // The first thread cannot end.
	}
	go ask()
	s := <-result
	defer s.process.Kill()
	for unix.Tgkill(os.Getpid(), s.thread, 0) == nil {
		runtime.Gosched()
	}
	check(unix.Kill(s.process.PID(), unix.SIGTERM))
	<-s.process.Done()
	if status := s.process.Status(); status != "signal: terminated" {
		t.Fatal(status)
	}
}

// The filter is run in an interpreter for the calls that not every kernel or user could make in a control.
func TestTheFilterJudgesNumbersAndArguments(t *testing.T) {
	const pid = 77
	program, _ := bpf.Disassemble(must(assemble(allowedCalls(pid, execKey{11, 12}))))
	vm := must(bpf.NewVM(program))
	judge := func(arch, number uint32, args ...uint32) uint32 {
		data := make([]byte, 64) // The interpreter's words are big-endian.
		binary.BigEndian.PutUint32(data[numberOffset:], number)
		binary.BigEndian.PutUint32(data[archOffset:], arch)
		for i, value := range args {
			binary.BigEndian.PutUint32(data[argsOffset+8*i:], value)
		}
		return uint32(must(vm.Run(data)))
	}
	for name, c := range map[string]struct {
		got  uint32
		want bpf.RetConstant
	}{
		"read":                  {judge(auditArch, unix.SYS_READ), allow},
		"another architecture":  {judge(unix.AUDIT_ARCH_I386, unix.SYS_READ), deny},
		"x32":                   {judge(auditArch, 1<<30|unix.SYS_READ), absent},
		"ptrace":                {judge(auditArch, unix.SYS_PTRACE), deny},
		"process_vm_writev":     {judge(auditArch, unix.SYS_PROCESS_VM_WRITEV), deny},
		"io_uring":              {judge(auditArch, unix.SYS_IO_URING_SETUP), absent},
		"fchmodat2":             {judge(auditArch, unix.SYS_FCHMODAT2), absent},
		"setxattrat":            {judge(auditArch, unix.SYS_SETXATTRAT), absent},
		"pidfd_send_signal":     {judge(auditArch, unix.SYS_PIDFD_SEND_SIGNAL), absent},
		"clone3":                {judge(auditArch, unix.SYS_CLONE3), absent},
		"fork":                  {judge(auditArch, unix.SYS_CLONE, uint32(unix.SIGCHLD)), deny},
		"typing on a terminal":  {judge(auditArch, unix.SYS_IOCTL, 0, unix.TIOCSTI), deny},
		"taking a terminal":     {judge(auditArch, unix.SYS_IOCTL, 0, unix.TIOCSCTTY), deny},
		"signalling itself":     {judge(auditArch, unix.SYS_KILL, pid), allow},
		"signalling everybody":  {judge(auditArch, unix.SYS_KILL, math.MaxUint32), deny},
		"a pid like a call":     {judge(auditArch, unix.SYS_KILL, unix.SYS_CLOSE), deny},
		"exec with the key":     {judge(auditArch, unix.SYS_EXECVE, 0, 0, 0, 11, 12), allow},
		"exec with half of it":  {judge(auditArch, unix.SYS_EXECVE, 0, 0, 0, 11), deny},
		"truncating on opening": {judge(auditArch, unix.SYS_OPENAT, 0, 0, unix.O_TRUNC), deny},
		"raising a limit":       {judge(auditArch, unix.SYS_PRLIMIT64, 0, unix.RLIMIT_FSIZE, 0x1000), deny},
	} {
		if c.got != c.want.Val {
			t.Errorf("%s: got %#x, want %#x", name, c.got, c.want.Val)
		}
	}
}
