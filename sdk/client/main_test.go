package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/sdk"
	"mam.local/mam/sdk/sandbox"
)

// Run through a link with a plugin's name, the test binary is that plugin.
func TestMain(m *testing.M) {
	sandbox.Main()
	name, isPlugin := strings.CutPrefix(filepath.Base(os.Args[0]), Prefix)
	if !isPlugin {
		os.Exit(m.Run())
	}
	socket := filepath.Join(os.Getenv("PLUGIN_UNIX_SOCKET_DIR"), "socket")
	switch name {
	case "mirror":
		sdk.Serve(mirror{})
	case "rogue":
		sdk.Serve(rogue{})
	case "dead":
		fmt.Fprint(os.Stderr, "no \x1b[31mlicence")
		os.Exit(3)
	case "chatty":
		fmt.Println("hello")
	case "newer":
		fmt.Printf("1|2|unix|%s|grpc\n", socket)
	case "older":
		fmt.Printf("1|0|unix|%s|grpc\n", socket)
	case "astray":
		fmt.Printf("1|1|unix|%s|grpc\n", filepath.Join(filepath.Dir(os.Args[0]), "socket"))
	case "endless":
		for {
			fmt.Print(strings.Repeat("x", 1<<16))
		}
	case "frozen":
		check(syscall.Kill(os.Getpid(), syscall.SIGSTOP))
	}
	time.Sleep(time.Minute)
}

// rogue does what Verify's id says, and answers with its pid.
type rogue struct{ sdk.Adapter }

func (rogue) Usage(context.Context, sdk.Home, sdk.ConversationID) (sdk.Usage, error) {
	return sdk.Usage{}, fmt.Errorf("usage: %w", sdk.ErrUnsupported)
}

func (rogue) Observe(context.Context, sdk.Home, []sdk.Pane) ([]sdk.Observation, error) {
	return []sdk.Observation{{State: "dreaming"}}, nil
}

func (rogue) Verify(_ context.Context, _ sdk.Home, req sdk.VerifyRequest) (v sdk.Verification, err error) {
	v.ID = sdk.ConversationID(strconv.Itoa(os.Getpid()))
	flood := func(file *os.File) {
		for lines := bytes.Repeat([]byte(strings.Repeat("x", 1000)+"\n"), 64); ; {
			_, _ = file.Write(lines)
		}
	}
	switch req.ID {
	case "fail":
		err = errors.New("bad \xff\x1b[2Jrecord")
	case "panic":
		panic("out of range")
	case "crash":
		go panic("in the background")
		time.Sleep(time.Minute)
	case "hang":
		time.Sleep(time.Minute)
	case "freeze":
		err = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		time.Sleep(time.Minute)
	case "huge":
		v.Folder = strings.Repeat("x", maxReply)
	case "flood stdout":
		// go-plugin carries os.Stdout a kilobyte at a time, too slowly for a busy machine to reach the limit that way.
		_, _ = os.NewFile(1, "stdout").Write(make([]byte, printedPerMinute-1<<16))
		flood(os.Stdout)
	case "flood stderr":
		flood(os.NewFile(2, "stderr"))
	case "flood log":
		for {
			sdk.Logger().Error(strings.Repeat("x", 1<<16))
		}
	case "log":
		_, err = syscall.Write(2, []byte(`{"@message":1,"@level":[]}`+"\n"))
		sdk.Logger().Warn("odd record", "line", 7)
	case "environment":
		v.Folder = strings.Join(os.Environ(), "\n")
	case "read":
		_, err = os.ReadFile(req.Folder)
	case "await":
		sdk.Logger().Warn("awaiting")
		for _, missing := os.Stat(req.Folder); missing != nil; _, missing = os.Stat(req.Folder) {
			time.Sleep(time.Millisecond)
		}
	}
	return v, err
}

type fixture struct {
	*Client
	mu  sync.Mutex
	log bytes.Buffer
}

func link(t testing.TB, name string) string {
	path := filepath.Join(t.TempDir(), Prefix+name)
	check(os.Symlink(must(os.Executable()), path))
	return path
}

func open(t testing.TB, name string, config Config) *fixture {
	f := &fixture{}
	config.Path = link(t, name)
	config.Log = hclog.New(&hclog.LoggerOptions{Output: &f.log, Mutex: &f.mu})
	if config.Timeout == 0 {
		config.Timeout = time.Minute
	}
	f.Client = New(config)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) logged() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.log.String()
}

func (f *fixture) order(ctx context.Context, what, path string) (pid int, err error) {
	v, err := f.Verify(ctx, sdk.Home{}, sdk.VerifyRequest{ID: sdk.ConversationID(what), Folder: path})
	pid, _ = strconv.Atoi(string(v.ID))
	return pid, err
}

func (f *fixture) pid(t testing.TB) int {
	t.Helper()
	pid, err := f.order(t.Context(), "nothing", "")
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func physicalTemp(t *testing.T) string { return must(filepath.EvalSymlinks(t.TempDir())) }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
