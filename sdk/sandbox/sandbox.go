// Package sandbox starts a plugin where it can read its roots and do nothing
// else. The host imposes it, by running its own binary again as a launcher
// that restricts itself and then becomes the plugin. See docs/sandbox.md.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// Policy is what a plugin may touch. All its paths are absolute.
type Policy struct {
	// Binary is the plugin, a native executable.
	Binary string
	// SocketDir is the one folder in which it may listen. The path is physical.
	SocketDir string
	// Roots are the physical paths that it may read. One that is missing at the
	// start may stay out of reach.
	Roots []string
}

// Command is a plugin to start.
type Command struct {
	Policy
	// Env is the whole environment.
	Env            []string
	Stdout, Stderr io.Writer
}

// Process is a started plugin. It cannot outlive the process that started it.
type Process struct {
	// Level is what the launcher reached.
	Level Level

	cmd  *exec.Cmd
	done chan struct{}
}

// Start returns once the sandbox is in force. The context bounds only that.
func Start(ctx context.Context, c Command) (*Process, error) {
	if !mainCalled.Load() {
		return nil, errors.New("this program cannot launch plugins: call sandbox.Main first in main or TestMain")
	}
	self, err := ownBinary()
	if err != nil {
		return nil, fmt.Errorf("find the launcher: %w", err)
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reports.Close()
	p := &Process{done: make(chan struct{}), cmd: &exec.Cmd{
		Path:        self,
		Args:        append([]string{"mam", launcherArg, c.Binary, c.SocketDir}, c.Roots...),
		Env:         append([]string{}, c.Env...), // nil would mean the host's
		Dir:         "/",
		Stdout:      c.Stdout,
		Stderr:      c.Stderr,
		ExtraFiles:  []*os.File{reporter},
		SysProcAttr: processAttributes(),
		WaitDelay:   time.Second,
	}}
	started := make(chan error)
	go p.run(started)
	err = <-started
	reporter.Close()
	if err != nil {
		return nil, fmt.Errorf("start the launcher: %w", err)
	}
	defer context.AfterFunc(ctx, func() { reports.Close() })()
	p.Level, err = readReports(reports)
	if err != nil {
		p.Kill()
		return nil, errors.Join(ctx.Err(), err)
	}
	return p, nil
}

// run keeps its thread for the plugin's whole life, because the parent-death
// signal is sent when the thread that forked ends.
func (p *Process) run(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(p.done)
	err := p.cmd.Start()
	started <- err
	if err == nil {
		_ = p.cmd.Wait() // Status tells how it ended.
	}
}

// readReports reads until the launcher's exec closes the pipe, so the plugin
// can add nothing to what is reported.
func readReports(r io.Reader) (Level, error) {
	last := report{Failure: "the launcher ended without a report"}
	for decoder := json.NewDecoder(r); ; {
		var next report
		switch err := decoder.Decode(&next); {
		case err == nil:
			last = next
		case !errors.Is(err, io.EOF):
			return Level{}, fmt.Errorf("read the launcher's report: %w", err)
		case last.Failure != "":
			return Level{}, errors.New(last.Failure)
		default:
			return last.Level, nil
		}
	}
}

// PID is the plugin's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the process has ended and its output has been written.
func (p *Process) Done() <-chan struct{} { return p.done }

// Status says how the process ended, such as "exit status 2". Call it only after [Process.Done].
func (p *Process) Status() string { return p.cmd.ProcessState.String() }

// Kill ends the process and waits for that, for at most a second. A plugin has
// nothing to save, and a frozen one would not answer a gentler request.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended already.
	select {
	case <-p.done:
	case <-time.After(time.Second):
	}
}
