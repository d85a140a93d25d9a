package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Command is a program that mam runs to its end, within a bound and with no terminal.
type Command struct {
	Argv    []string
	Folder  string
	Environ []string
	Stdin   []byte
	// Stdout, if set, takes the standard output, and Run returns only the rest.
	Stdout  io.Writer
	Timeout time.Duration
	// Started, if set, is told of the process, which leads its own group.
	Started func(ID)
}

// Shell returns the argv that runs a user's own command line.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// keptOutput is how much of the end of a command's output is returned.
const keptOutput = 64 << 10

// Run runs a command, and leaves nothing of its process group behind.
func (c Command) Run(ctx context.Context) (output []byte, err error) {
	bounded, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var out tail
	cmd := exec.CommandContext(bounded, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Folder, append([]string{}, c.Environ...), bytes.NewReader(c.Stdin), &out, &out
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	// Starting in a missing folder would be blamed on the program.
	if _, err := os.Stat(c.Folder); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if info, err := Find(cmd.Process.Pid); err == nil && c.Started != nil {
		c.Started(info.ID)
	}
	err = cmd.Wait()
	_ = cmd.Cancel() // a group's id is not given out again while it has members
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case err != nil && bounded.Err() != nil:
		err = fmt.Errorf("it was still running after %s", c.Timeout)
	}
	return out.kept[max(0, len(out.kept)-keptOutput):], err
}

// KillGroup kills the process group that a process leads, if that process still runs.
func (id ID) KillGroup() {
	if info := id.Inspect(); info.Leader && info.Life != Gone {
		_ = syscall.Kill(-id.PID, syscall.SIGKILL) // it may have just ended
	}
}

type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > 2*keptOutput {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keptOutput:]...)
	}
	return len(p), nil
}
