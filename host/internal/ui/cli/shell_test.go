package cli_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mam.local/mam/host/internal/core"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/workflow"
	"mam.local/mam/host/internal/workflow/review"
	"mam.local/mam/host/internal/workflow/team"
	"mam.local/mam/host/test/rig/sim"
)

// shell runs commands in this process, on a simulated machine whose agents are scripts. No plugin is installed.
type shell struct {
	*sim.World
	home    string
	environ []string
	loops   review.Driver
	// stdin is what a command can read, and terminal whether a person is at its streams.
	stdin    string
	terminal bool
}

// inShell runs a test in the workspace's folder. Such tests cannot be parallel, since a process has one folder.
func inShell(t *testing.T, test func(t *testing.T, sh shell)) {
	synctest.Test(t, func(t *testing.T) {
		w := sim.New(t)
		t.Chdir(w.Workspace)
		home := filepath.Dir(w.Registry.Dir())
		roster := team.Roster{Registry: w.Registry, Environ: w.Environ}
		loops := review.Driver{Registry: w.Registry, Jobs: w.Jobs, Desk: roster.Desk, Environ: w.Environ}
		w.Supervisor.Workflows = []workflow.Workflow{loops}
		environ := slices.Concat(w.Environ, []string{"MAM_HOME=" + home, "MAM_SYSTEM_TEMP=" + home, "MAM_MUX=tmux",
			"MAM_TMUX_SOCKET=" + filepath.Join(home, "no-server")})
		test(t, shell{World: w, home: home, environ: environ, loops: loops})
	})
}

// connect opens the world's registry as any command does, and then puts in the parts that would reach a pane or
// start a process.
func (sh shell) connect(c *core.Core, ctx context.Context) error { //nolint:revive // the order is a method's
	if err := c.Connect(ctx); err != nil {
		return err
	}
	c.Jobs = sh.Jobs
	c.Loops = sh.loops
	c.Supervisor = sh.Waiter
	c.Sessions.Registry = sh.Registry
	c.Sessions.Panes = sh.Panes
	c.Sessions.Abandon = sh.Jobs.Abandon
	return nil
}

func (sh shell) with(variables ...string) shell {
	sh.environ = slices.Concat(sh.environ, variables)
	return sh
}

// piping returns the shell with a pipe at standard input.
func (sh shell) piping(input string) shell {
	sh.stdin = input
	return sh
}

// typing returns the shell with a person at it, who answers so.
func (sh shell) typing(answer string) shell {
	sh.stdin = answer
	sh.terminal = true
	return sh
}

type terminal struct{}

func (terminal) Size() (width, height int, err error) { return 80, 24, nil }
func (terminal) Save() (restore func(), err error)    { return func() {}, nil }

// result is how a command ended.
type result struct {
	t              *testing.T
	args           []string
	code           cli.Code
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("%q exited %d\nstdout: %s\nstderr: %s", r.args, int(r.code), r.stdout, r.stderr)
}

func (sh shell) run(args ...string) result { return sh.runUntil(sh.T.Context(), args...) }

// runUntil runs a command, to which the context's end is a signal.
func (sh shell) runUntil(ctx context.Context, args ...string) result {
	var stdout, stderr strings.Builder
	streams := cli.Streams{
		In:            io.NopCloser(strings.NewReader(sh.stdin)),
		Out:           &stdout,
		Err:           &stderr,
		InIsTerminal:  sh.terminal,
		OutIsTerminal: sh.terminal,
		ErrIsTerminal: sh.terminal,
		Terminal:      terminal{},
	}
	code := cli.Call{Args: args, Environ: sh.environ, Streams: streams, Connect: sh.connect}.Run(ctx)
	return result{sh.T, args, code, stdout.String(), stderr.String()}
}

// ok runs a command that must succeed.
func (sh shell) ok(args ...string) result {
	sh.T.Helper()
	return sh.run(args...).exits(cli.Done)
}

// exits fails the test unless the command had this exit code, and printed each of the words somewhere.
func (r result) exits(code cli.Code, words ...string) result {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("want exit %d: %s", int(code), r)
	}
	return r.holds(r.stdout+r.stderr, words)
}

// prints fails the test unless each of the words is on standard output.
func (r result) prints(words ...string) result {
	r.t.Helper()
	return r.holds(r.stdout, words)
}

// says fails the test unless each of the words is on standard error.
func (r result) says(words ...string) result {
	r.t.Helper()
	return r.holds(r.stderr, words)
}

func (r result) holds(output string, words []string) result {
	r.t.Helper()
	for _, word := range words {
		if !strings.Contains(output, word) {
			r.t.Errorf("want %q: %s", word, r)
		}
	}
	return r
}

// omits fails the test if any of the words is on standard output.
func (r result) omits(words ...string) result {
	r.t.Helper()
	for _, word := range words {
		if strings.Contains(r.stdout, word) {
			r.t.Errorf("want no %q: %s", word, r)
		}
	}
	return r
}

// inOrder fails the test unless the words are on standard output, each after the one before.
func (r result) inOrder(words ...string) {
	r.t.Helper()
	rest := r.stdout
	for _, word := range words {
		_, after, found := strings.Cut(rest, word)
		if !found {
			r.t.Fatalf("want %q next: %s", word, r)
		}
		rest = after
	}
}

func decode[T any](r result) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &value); err != nil {
		r.t.Fatalf("%v: %s", err, r)
	}
	return value
}

// submit queues a job, and returns its id.
func (sh shell) submit(to, prompt string) string {
	sh.T.Helper()
	r := sh.ok("job", "submit", "--to", to, "--prompt", prompt)
	return strings.TrimSpace(r.stdout)
}

// write writes a file, with a relative path in the workspace, and returns its path.
func (sh shell) write(path, content string) string {
	sh.T.Helper()
	path, err := filepath.Abs(path)
	sh.Must(err)
	sh.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	sh.Must(os.WriteFile(path, []byte(content), 0o700))
	return path
}

// configure writes the user's settings.
func (sh shell) configure(yaml string) { sh.write(filepath.Join(sh.home, "config.yaml"), yaml) }

func (sh shell) git(args ...string) {
	sh.T.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"},
		args...)...)
	cmd.Env = sh.environ
	if output, err := cmd.CombinedOutput(); err != nil {
		sh.T.Fatalf("git %q: %v: %s", args, err, output)
	}
}

// beginLoops makes the workspace a repository, with a creator c who works for a second and adds a line, and a
// reviewer r who gives this verdict.
func (sh shell) beginLoops(verdict string) {
	tracked := sh.write("tracked", "one\n")
	sh.git("init", "-q", "--template=")
	sh.git("add", ".")
	sh.git("commit", "-qm", "begin")
	sh.Start("c", func(turn sim.Turn) {
		if !turn.Work(time.Second) {
			return
		}
		before, readErr := os.ReadFile(tracked)
		writeErr := os.WriteFile(tracked, append(before, "more\n"...), 0o700)
		if err := errors.Join(readErr, writeErr, turn.Report(job.Done, "added a line")); err != nil {
			sh.T.Error(err)
		}
	}, "creator")
	sh.Start("r", sh.reviewer(verdict), "reviewer")
}

func (sh shell) reviewer(verdict string) sim.Script {
	return func(turn sim.Turn) {
		if err := turn.Report(job.Done, "as I see it\n[VERDICT: "+verdict+"]"); err != nil {
			sh.T.Error(err)
		}
	}
}
