package registry

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
)

// hold is another process, which adds a job and keeps its locks until it is given a line.
func hold(dir, mode string) error {
	ctx, in := context.Background(), bufio.NewReader(os.Stdin)
	r, err := Open(ctx, dir)
	if err != nil {
		return err
	}
	if _, err := r.run(ctx, "PRAGMA locking_mode = "+mode); err != nil {
		return err
	}
	err = errors.Join(r.Update(ctx, func(tx *Tx) error {
		_, addErr := tx.AddJob(ctx, job.Job{Session: 1}, nil)
		fmt.Println("held")
		_, err := in.ReadString('\n')
		return errors.Join(addErr, err)
	}), r.Close())
	_, _ = io.Copy(io.Discard, in)
	return err
}

// The exclusive lock is the one that the last process takes as it closes the registry, and it stops readers too.
func TestASuspendedProcessHoldsNobodyUpAndStaysSuspended(t *testing.T) {
	for _, mode := range []string{"NORMAL", "EXCLUSIVE"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			other := exec.CommandContext(t.Context(), os.Args[0], "hold", dir, mode)
			in, err := other.StdinPipe()
			must(t, err)
			out, err := other.StdoutPipe()
			must(t, err)
			must(t, other.Start())
			t.Cleanup(func() { _ = other.Wait() })
			if said, _ := bufio.NewReader(out).ReadString('\n'); said != "held\n" {
				t.Fatalf("the other process said %q", said)
			}
			holder, err := proc.Find(other.Process.Pid)
			must(t, err)
			suspended := func() bool { return holder.ID.Life() == proc.Stopped }
			holder.Signal(syscall.SIGSTOP)
			proc.Poll(t.Context(), time.Minute, suspended)
			fmt.Fprintln(in)

			r := open(t, dir)
			add(t, r, "w", 1)
			if queue, err := r.Queue(t.Context(), 1); err != nil || len(queue) != 2 {
				t.Errorf("got %d jobs and %v, want those of both processes", len(queue), err)
			}
			if !proc.Poll(t.Context(), 10*time.Second, suspended) {
				t.Error("the other process was left running")
			}
		})
	}
}
