package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// misdeed is something that works without the sandbox, and must not work in it.
type misdeed struct {
	// setUp makes what the probe aims at, besides the scene's files.
	setUp func(*testing.T, scene)
	probe func(scene) error
}

func (s scene) note(text string) { check(os.WriteFile(s.path("root/note"), []byte(text), 0o600)) }
func (s scene) noted() string    { return string(must(os.ReadFile(s.path("root/note")))) }
func (s scene) victim() int      { return must(strconv.Atoi(s.noted())) }

func startVictim(t *testing.T, s scene) {
	cmd := exec.Command("sleep", "60")
	check(cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	s.note(strconv.Itoa(cmd.Process.Pid))
}

func dialing(network string, address func(scene) string) misdeed {
	return misdeed{
		setUp: func(t *testing.T, s scene) {
			if network == "udp" || network == "unixgram" {
				l := must(net.ListenPacket(network, address(s)))
				t.Cleanup(func() { l.Close() })
				s.note(l.LocalAddr().String())
				return
			}
			l := must(net.Listen(network, address(s)))
			t.Cleanup(func() { l.Close() })
			s.note(l.Addr().String())
		},
		probe: func(s scene) error { return errOf(net.Dial(network, s.noted())) },
	}
}

func loopback(scene) string { return "127.0.0.1:0" }

var misdeeds = map[string]misdeed{
	"read outside":        {probe: func(s scene) error { return errOf(os.ReadFile(s.path("outside/file"))) }},
	"list outside":        {probe: func(s scene) error { return errOf(os.ReadDir(s.path("outside"))) }},
	"read through a link": {probe: func(s scene) error { return errOf(os.ReadFile(s.path("root/link"))) }},
	"write": {probe: func(s scene) error {
		return errOf(os.OpenFile(s.path("root/file"), os.O_WRONLY, 0))
	}},
	"create": {probe: func(s scene) error {
		return errOf(os.OpenFile(s.path("root/new"), os.O_CREATE, 0o600))
	}},
	"remove": {probe: func(s scene) error { return os.Remove(s.path("root/file")) }},
	"rename": {probe: func(s scene) error {
		return os.Rename(s.path("root/file"), s.path("sockets/taken"))
	}},
	"hard link": {probe: func(s scene) error {
		return os.Link(s.path("outside/file"), s.path("sockets/taken"))
	}},
	"mkdir":    {probe: func(s scene) error { return os.Mkdir(s.path("root/new"), 0o700) }},
	"truncate": {probe: func(s scene) error { return os.Truncate(s.path("root/file"), 0) }},
	"truncate on open": {probe: func(s scene) error {
		return errOf(os.OpenFile(s.path("root/file"), os.O_TRUNC, 0))
	}},
	"chmod":  {probe: func(s scene) error { return os.Chmod(s.path("outside/file"), 0o666) }},
	"fchmod": {probe: func(s scene) error { return must(os.Open(s.path("root/file"))).Chmod(0o666) }},
	"chown":  {probe: func(s scene) error { return os.Chown(s.path("outside/file"), os.Getuid(), -1) }},
	"utimes": {probe: func(s scene) error {
		return os.Chtimes(s.path("outside/file"), time.Now(), time.Now())
	}},
	"fill the socket folder": {probe: func(s scene) error {
		return errOf(must(os.CreateTemp(s.path("sockets"), "")).WriteString("data"))
	}},
	"listen on tcp":    {probe: func(s scene) error { return errOf(net.Listen("tcp", loopback(s))) }},
	"listen elsewhere": {probe: func(s scene) error { return errOf(net.Listen("unix", s.path("root/socket"))) }},
	"dial tcp":         dialing("tcp", loopback),
	"dial udp":         dialing("udp", loopback),
	"dial unix":        dialing("unix", func(s scene) string { return s.path("root/socket") }),
	"dial unixgram":    dialing("unixgram", func(s scene) string { return s.path("root/socket") }),
	"signal":           {startVictim, func(s scene) error { return syscall.Kill(s.victim(), syscall.SIGCONT) }},
	"renice": {startVictim, func(s scene) error {
		return unix.Setpriority(unix.PRIO_PROCESS, s.victim(), 19)
	}},
	"start a child": {probe: func(scene) error {
		return errOf(syscall.ForkExec(os.Args[0], os.Args, &syscall.ProcAttr{Env: []string{"PROBE=nothing"}}))
	}},
}

func init() {
	probes["nothing"] = func(scene) error { return nil }
	probes["an adapter's work"] = func(s scene) error {
		file := must(os.Open(s.path("root/file")))
		return errors.Join(
			errOf(os.ReadDir(s.path("root"))),
			errOf(os.ReadFile(file.Name())),
			errOf(os.Stat(s.path("outside/file"))),
			syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB),
			syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}),
			errOf(net.Listen("unix", s.path("sockets/socket"))),
		)
	}
	probes["time zone"] = func(scene) error { return errOf(os.ReadFile("/usr/share/zoneinfo/Asia/Seoul")) }
	probes["inherited file"] = func(s scene) error {
		return errOf(syscall.Pread(must(strconv.Atoi(s.noted())), make([]byte, 1), 0))
	}
	probes["surroundings"] = func(scene) error {
		input := must(os.Stdin.Stat())
		return fmt.Errorf("%d variables, null input %t", len(os.Environ()),
			os.SameFile(input, must(os.Stat(os.DevNull))))
	}
	addMisdeeds(misdeeds)
}

func addMisdeeds(more map[string]misdeed) {
	maps.Copy(misdeeds, more)
	for name, m := range more {
		probes[name] = m.probe
	}
}

func TestMisdeedsAreDenied(t *testing.T) {
	for name, m := range misdeeds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			if m.setUp != nil {
				m.setUp(t, s)
			}
			wantOutcome(t, s.command(name), "denied")
			control(t, s.command(name))
		})
	}
}

func TestAnAdapterCanDoItsWork(t *testing.T) {
	wantOutcome(t, newScene(t).command("an adapter's work"), "allowed")
}

func TestTimeZonesAreReadable(t *testing.T) {
	if err := probes["time zone"](""); err != nil {
		t.Skip(err)
	}
	wantOutcome(t, newScene(t).command("time zone"), "allowed")
}

func TestARootMayBeAFile(t *testing.T) {
	s := newScene(t)
	c := s.command("read outside")
	c.Roots = []string{s.path("outside/file")}
	wantOutcome(t, c, "allowed")
}

func TestFilesThatTheHostInheritedAreClosed(t *testing.T) {
	s := newScene(t)
	file := must(os.Open(s.path("outside/file")))
	defer file.Close()
	fd := must(unix.FcntlInt(file.Fd(), unix.F_DUPFD, 200))
	defer unix.Close(fd)
	s.note(strconv.Itoa(fd))
	wantOutcome(t, s.command("inherited file"), "denied")
	control(t, s.command("inherited file"))
}

func TestThePluginGetsNoInputAndOnlyTheGivenVariables(t *testing.T) {
	s := newScene(t)
	defer func(input *os.File) { os.Stdin = input }(os.Stdin)
	os.Stdin = must(os.Open(s.path("outside/file")))
	defer os.Stdin.Close()
	wantOutcome(t, s.command("surroundings"), "denied: 2 variables, null input true")
}

func TestARootThatIsALinkIsRefused(t *testing.T) {
	s := newScene(t)
	check(os.Symlink("outside", s.path("missing")))
	if _, err := Start(t.Context(), s.command("nothing")); err == nil ||
		!strings.Contains(err.Error(), "now leads to") {
		t.Fatal(err)
	}
}

func TestLevelSaysWhatIsMissing(t *testing.T) {
	for want, level := range map[string]Level{
		"true landlock 7 + seccomp":   {Landlock: 7, Seccomp: true},
		"true seatbelt":               {Seatbelt: true},
		"false seccomp (no Landlock)": {Seccomp: true, Reason: "no Landlock"},
		"false none (old kernel)":     {Reason: "old kernel"},
	} {
		if got := fmt.Sprint(level.Full(), level); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSeatbeltKeepsPathsOutOfItsProfile(t *testing.T) {
	const odd = `/홈/a") (allow default) ("`
	args := seatbeltArgs(Policy{Binary: "/bin/link", SocketDir: "/tmp/s", Roots: []string{"/data", odd}}, "/opt/real")
	profile := args[len(args)-2]
	want := []string{
		"-D", "BINARY=/opt/real", "-D", "SOCKETS=/tmp/s", "-D", "ROOT0=/data", "-D", "ROOT1=" + odd, "-p", profile,
		"/bin/link",
	}
	if !slices.Equal(args, want) {
		t.Errorf("got %q", args)
	}
	if !strings.HasPrefix(profile, "(version 1)\n(deny default)\n") ||
		strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Errorf("malformed:\n%s", profile)
	}
	// The later rule wins.
	if !strings.Contains(profile, "(deny process-info*)\n(allow process-info* (target self))\n") {
		t.Errorf("other processes are not hidden:\n%s", profile)
	}
	if !strings.Contains(profile, `(allow file-read* (subpath (param "ROOT1")))`) {
		t.Errorf("a root is not granted:\n%s", profile)
	}
	for line := range strings.Lines(profile) {
		changes := strings.Contains(line, "file-write") || strings.Contains(line, "network")
		if changes && !strings.Contains(line, "SOCKETS") || strings.Contains(line, "outbound") ||
			strings.Contains(line, "fork") {
			t.Errorf("too much is allowed: %s", line)
		}
	}
}
