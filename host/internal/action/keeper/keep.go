package keeper

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"mam.local/mam/host/internal/edge/spool"
	"mam.local/mam/host/internal/ground/proc"
)

// plainTerminal turns off the mouse, focus and paste reports that a killed agent leaves on.
const plainTerminal = "\x1b[0m\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l" +
	"\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[<u\x1b[>4m"

// ExitNotice begins the line that a keeper prints below the agent's last words.
const ExitNotice = "[mam]"

// Keep is the keeper's whole life. paneEnviron is what the multiplexer gave it.
func Keep(dir string, paneEnviron []string) error {
	closing := make(chan os.Signal, 1)
	signal.Notify(closing, syscall.SIGHUP, syscall.SIGTERM)
	// The keyboard's signals are the agent's. Ignoring them here would make it ignore them too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGQUIT)

	order, err := receive(dir, closing)
	if err != nil {
		return err
	}
	self, err := proc.Self()
	if err != nil {
		return err
	}
	cooked, _ := term.GetState(0)
	agent, err := start(self, order, paneEnviron)
	if err != nil {
		return errors.Join(err, write(dir, startedFile, started{Error: err.Error()}))
	}
	// Signals hold prompts and commands, and mean nothing once their agent has gone.
	defer spool.In(dir).Remove() //nolint:errcheck // stopping the session tries again
	// No agent works on unseen once its pane has closed.
	defer proc.EndWork(context.Background(), 2*time.Second, nil, self) //nolint:errcheck // nobody is left to tell
	if err := write(dir, startedFile, started{Agent: agent}); err != nil {
		return err
	}

	var exit Exit
	select {
	case <-closing:
		return nil
	case status := <-proc.Reap(agent.PID):
		exit = exitOf(status)
	}
	if cooked != nil {
		_ = term.Restore(0, cooked) // the terminal may be gone
	}
	fmt.Printf("%s\r\n%s The agent %s. `mam resume %s` reopens it; Ctrl-D closes this pane.\r\n", plainTerminal,
		ExitNotice, exit, order.Session)
	err = errors.Join(write(dir, exitFile, exit), spool.In(dir).Remove())

	dismissed := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(dismissed)
	}()
	select {
	case <-closing:
	case <-dismissed:
	}
	return err
}

func receive(dir string, closing <-chan os.Signal) (Order, error) {
	var order Order
	done := make(chan error, 1)
	go func() {
		fifo, err := os.Open(filepath.Join(dir, orderFile))
		if err == nil {
			defer fifo.Close()
			err = gob.NewDecoder(fifo).Decode(&order)
		}
		done <- err
	}()
	// A starter that is killed may not have recorded this pane, and then nobody else would close it.
	starter, unknown := read[proc.ID](dir, starterFile)
	for began, wanted := time.Now(), true; wanted; {
		select {
		case err := <-done:
			return order, err
		case <-closing:
			wanted = false
		case <-time.After(250 * time.Millisecond):
			wanted = time.Since(began) < patience && (unknown != nil || starter.Life() != proc.Gone)
		}
	}
	RemoveDir(dir)
	return Order{}, errors.New("no agent was handed to this pane")
}

func start(self proc.ID, order Order, paneEnviron []string) (proc.ID, error) {
	_ = proc.AdoptOrphans() // without it, they are found by their mark
	if err := os.Chdir(order.Folder); err != nil {
		return proc.ID{}, err
	}
	runtime.LockOSThread()
	order.Conditions.Assume()
	pid, err := syscall.ForkExec(order.Argv[0], order.Argv, &syscall.ProcAttr{
		Env:   append(inPane(order.Environ, paneEnviron, order.Folder), self.Mark()),
		Files: []uintptr{0, 1, 2},
	})
	if err != nil {
		return proc.ID{}, fmt.Errorf("run %s: %w", order.Argv[0], err)
	}
	// Nothing has reaped the child yet, so the pid is still its own. macOS may
	// not list one that has already ended, and a bare pid reads as gone.
	if info, err := proc.Find(pid); err == nil {
		return info.ID, nil
	}
	return proc.ID{PID: pid}, nil
}

func exitOf(status unix.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return Exit{Code: status.ExitStatus()}
}
