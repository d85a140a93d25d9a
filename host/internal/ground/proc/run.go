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
	// Conditions, if set, take the place of this process's.
	Conditions Conditions
	Stdin      []byte
	// Stdout, if set, takes the standard output, and Run returns only the rest.
	Stdout  io.Writer
	Timeout time.Duration
	// Outlasts lets the command use the rest of its Timeout if this process dies.
	Outlasts bool
	// Started, if set, is told of the process on which [ID.EndCommand] acts.
	Started func(ID)
}

// Shell returns the argv that runs a user's own command line.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// keptOutput is how much of the end of a command's output is returned.
const keptOutput = 64 << 10

// ErrCutShort is a command whose warden was ended from outside, as at a shutdown. It says nothing of the command.
var ErrCutShort = errors.New("it was ended from outside")

// endWait is how long a warden gets to end a command.
const endWait = 5 * time.Second

// Run runs a command. Nothing that it has started outlives it, or this process, but a server that others use.
func (c Command) Run(ctx context.Context) (output []byte, err error) {
	// Starting in a missing folder would be blamed on the program.
	if _, err := os.Stat(c.Folder); err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var out tail
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env = c.Folder, append([]string{}, c.Environ...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(c.Stdin), &out, &out
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	err = c.runWarded(bounded, cmd)
	switch {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case err != nil && bounded.Err() != nil:
		err = fmt.Errorf("it was still running after %s", c.Timeout)
	}
	return out.kept[max(0, len(out.kept)-keptOutput):], err
}

func (c Command) runWarded(ctx context.Context, cmd *exec.Cmd) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	collar, leash, err := os.Pipe()
	if err != nil {
		return err
	}
	defer leash.Close()
	defer collar.Close()
	outcome, told, err := os.Pipe()
	if err != nil {
		return err
	}
	defer outcome.Close()
	c.Conditions.through(wardenCommand, cmd)
	if c.Outlasts {
		cmd.Env = append(cmd.Env, graceVariable+"="+c.Timeout.String())
	}
	cmd.ExtraFiles = []*os.File{collar, told}
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	err = cmd.Start()
	told.Close()
	if err != nil {
		return err
	}
	warden, _ := Find(cmd.Process.Pid) // macOS may not list one that has already ended
	defer context.AfterFunc(ctx, warden.EndCommand)()
	if c.Started != nil {
		c.Started(warden.ID)
	}
	_ = cmd.Wait() // a server that is left may hold the pipes, which is no failure
	if !cmd.ProcessState.Success() {
		// A warden that was killed has not cleared up.
		warden.EndCommand()
		return ErrCutShort
	}
	failure, err := io.ReadAll(outcome)
	if len(failure) > 0 {
		return errors.New(string(failure))
	}
	return err
}

// EndCommand ends a [Command] that any process has started, and all that it has left.
func (id ID) EndCommand() {
	if id.PID == 0 {
		return
	}
	ctx := context.Background()
	// An older mam ran a command with no warden, as the leader of its group.
	if info := id.Inspect(); info.Leader() && info.Life != Gone && !info.runs(wardenCommand) {
		_ = syscall.Kill(-id.PID, syscall.SIGKILL) // it may have just ended
	}
	End(ctx, endWait, id)
	_, _ = EndWork(ctx, 0, nil, id) // there is nothing more to try
}

type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*keptOutput {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-keptOutput:]...)
	}
	return len(p), nil
}
