package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// Command is a started command.
type Command struct {
	*exec.Cmd
	w              *World
	stdout, stderr output
	release        context.CancelFunc
	// awaited has the command's words logged, should the test fail.
	awaited sync.Once
}

type output struct {
	mu sync.Mutex
	bytes.Buffer
}

func (o *output) write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.Write(p)
}

func (o *output) text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.String()
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr string
	argv           []string
	w              *World
}

func (r Result) String() string {
	return fmt.Sprintf("%.300q exited %d\nstdout: %.4000s\nstderr: %.4000s", r.argv, r.Code, r.Stdout, r.Stderr)
}

// Spawn starts any program in the world.
func (w *World) Spawn(argv ...string) *Command {
	w.T.Helper()
	ctx, release := context.WithTimeout(context.Background(), w.CommandLimit)
	c := &Command{Cmd: exec.CommandContext(ctx, argv[0], argv[1:]...), w: w, release: release}
	c.Dir, c.Env, c.WaitDelay = w.Folder, w.Environ, 5*time.Second
	c.Stdout, c.Stderr = writerFunc(c.stdout.write), writerFunc(c.stderr.write)
	w.Must(c.Start())
	return c
}

// Start starts mam.
func (w *World) Start(args ...string) *Command {
	w.T.Helper()
	w.rememberPlugins(args)
	return w.Spawn(append([]string{w.Mam}, args...)...)
}

// AwaitStderr waits until the command has said something.
func (c *Command) AwaitStderr(words string) {
	c.w.T.Helper()
	c.awaited.Do(func() { c.w.T.Cleanup(c.logStderr) })
	c.w.Await(fmt.Sprintf("%q on stderr", words), func() bool { return strings.Contains(c.stderr.text(), words) })
}

// logStderr shows why a command that serves in the background, such as a worker, has stopped doing so.
func (c *Command) logStderr() {
	if c.w.T.Failed() {
		c.w.T.Logf("%.300q has said:\n%.6000s", c.Args[1:], c.stderr.text())
	}
}

// AwaitLine waits until the command has printed a line, and returns that.
func (c *Command) AwaitLine() string {
	c.w.T.Helper()
	c.w.Await("a line on stdout", func() bool { return strings.Contains(c.stdout.text(), "\n") })
	line, _, _ := strings.Cut(c.stdout.text(), "\n")
	return line
}

// Result waits for the command to end.
func (c *Command) Result() Result {
	c.w.T.Helper()
	defer c.release()
	_ = c.Wait() // the code says how it ended
	r := Result{
		Code: c.ProcessState.ExitCode(), Stdout: c.stdout.text(), Stderr: c.stderr.text(), argv: c.Args[1:], w: c.w,
	}
	if strings.Contains(r.Stderr, "DATA RACE") {
		c.w.T.Errorf("a race in %s", r.Stderr)
	}
	return r
}

// Run runs mam.
func (w *World) Run(args ...string) Result {
	w.T.Helper()
	return w.Start(args...).Result()
}

// OK runs mam, which must succeed.
func (w *World) OK(args ...string) Result {
	w.T.Helper()
	return w.Run(args...).Exits(0)
}

// Exits fails the test unless the command had this exit code, and printed each of the words somewhere.
func (r Result) Exits(code int, words ...string) Result {
	r.w.T.Helper()
	if r.Code != code {
		r.w.T.Fatalf("want exit %d: %s", code, r)
	}
	if i := slices.IndexFunc(words, func(word string) bool {
		return !strings.Contains(r.Stdout+r.Stderr, word)
	}); i >= 0 {
		r.w.T.Fatalf("want %q: %s", words[i], r)
	}
	return r
}

// Decode reads a command's JSON.
func Decode[T any](r Result) T {
	r.w.T.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.Stdout), &value); err != nil {
		r.w.T.Fatalf("%v: %s", err, r)
	}
	return value
}

// JSON runs mam with --json, which must succeed, and reads what it prints.
func JSON[T any](w *World, args ...string) T {
	w.T.Helper()
	return Decode[T](w.OK(append([]string{"--json"}, args...)...))
}
