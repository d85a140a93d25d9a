package proc

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Go runs none of a program's code between fork and exec. So a command is started by a short-lived copy of this
// program, which first takes on the command's conditions. It then either becomes the command, or stays as its
// warden: the one process to which all the command's orphans fall, and which ends them whatever befalls mam.
const (
	becomeCommand = "__become"
	wardenCommand = "__warden"

	conditionsVariable = "MAM_CONDITIONS"
	// graceVariable is how long from its start a command may run though its caller has died.
	graceVariable = "MAM_GRACE"
	// A warden ends its command when the leash closes, and writes to outcome why the command failed.
	leashFD, outcomeFD = 3, 4
)

// Only here is a program sure to be on its first thread, and any program that can run a command has this hook.
func init() {
	if len(os.Args) < 4 || os.Args[1] != becomeCommand && os.Args[1] != wardenCommand {
		return
	}
	var conditions Conditions
	_ = json.Unmarshal([]byte(os.Getenv(conditionsVariable)), &conditions) // without them, it inherits
	os.Unsetenv(conditionsVariable)
	conditions.Assume()
	path, argv := os.Args[2], os.Args[3:]
	if os.Args[1] == becomeCommand {
		fmt.Fprintf(os.Stderr, "run %s: %v\n", path, syscall.Exec(path, argv, os.Environ()))
		syscall.Exit(127)
	}
	syscall.CloseOnExec(leashFD)
	syscall.CloseOnExec(outcomeFD)
	err := ward(path, argv)
	if errors.Is(err, ErrCutShort) {
		syscall.Exit(1)
	}
	if err != nil {
		fmt.Fprint(os.NewFile(outcomeFD, "outcome"), err)
	}
	syscall.Exit(0)
}

// Impose makes a command that is ready to start run under these conditions. It keeps its pid, streams and exit code.
func (c Conditions) Impose(cmd *exec.Cmd) {
	if c != (Conditions{}) && c != Inherited() {
		c.through(becomeCommand, cmd)
	}
}

func (c Conditions) through(command string, cmd *exec.Cmd) {
	encoded, _ := json.Marshal(c)
	self, err := ownBinary()
	cmd.Env = append(cmd.Environ(), conditionsVariable+"="+string(encoded))
	cmd.Args = slices.Concat([]string{os.Args[0], command, cmd.Path}, cmd.Args)
	cmd.Path, cmd.Err = self, errors.Join(cmd.Err, err)
}

// ward runs a command, and then ends all that it has left.
func ward(path string, argv []string) error {
	grace, _ := time.ParseDuration(os.Getenv(graceVariable)) // most commands have none
	os.Unsetenv(graceVariable)
	spent := time.After(grace)
	dismissed := make(chan os.Signal, 1)
	signal.Notify(dismissed, syscall.SIGTERM)
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(leashFD, "leash"))
		<-spent
		dismissed <- syscall.SIGTERM
	}()
	self, err := Self()
	if err != nil {
		return err
	}
	_ = AdoptOrphans() // without it, they are found by their mark
	os.Unsetenv(MarkVariable)
	pid, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{
		Env: append(os.Environ(), self.Mark()), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return fmt.Errorf("run %s: %w", path, err)
	}
	select {
	case <-dismissed:
		err = ErrCutShort
	case status := <-Reap(pid):
		err = failure(status)
	}
	// What has left the group can be found only while its parent lives, if it has neither an adopter nor a mark.
	work, _ := WorkOf(self)
	_ = syscall.Kill(-pid, syscall.SIGKILL)                 // a group's id is not given out again while it has members
	_, _ = EndWork(context.Background(), 0, work.Own, self) // what cannot be ended is no fault of the command's
	return err
}

func failure(status unix.WaitStatus) error {
	switch {
	case status.Signaled():
		return fmt.Errorf("signal: %s", status.Signal())
	case status.ExitStatus() != 0:
		return fmt.Errorf("exit status %d", status.ExitStatus())
	}
	return nil
}

// Reap collects every child of this process, adopted orphans too, and reports the end of one.
func Reap(child int) <-chan unix.WaitStatus {
	ended := make(chan unix.WaitStatus, 1)
	go func() {
		for {
			var status unix.WaitStatus
			pid, err := unix.Wait4(-1, &status, 0, nil)
			switch {
			case errors.Is(err, unix.EINTR):
			case err != nil:
				return
			case pid == child:
				ended <- status
			}
		}
	}()
	return ended
}

// catch makes signals harmless to this process, and ordinary in its children.
func catch(signals ...os.Signal) { signal.Notify(make(chan os.Signal, 1), signals...) }
