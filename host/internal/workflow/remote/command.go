package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// RunnerCommand is the hidden command that makes mam run one job's command.
const RunnerCommand = "__command"

// startCommand starts a runner for the command's next job. The runner is detached,
// so that a job outlives its worker, and claims the job itself, so that a second does no harm.
func (w *Worker) startCommand(ctx context.Context) error {
	if len(w.Command) == 0 {
		return nil
	}
	next, err := w.Registry.Next(ctx, commandQueue(session.Name(job.CommandPrefix+w.Name)))
	const again = 5 * time.Second
	if err != nil || next.Status != job.Pending || time.Since(w.started[next.ID]) < again {
		return err
	}
	clear(w.started)
	w.started[next.ID] = time.Now()
	args := slices.Concat([]string{proc.DetachedCommand, RunnerCommand, string(next.ID), "--"}, w.Command)
	runner := exec.Command(w.Mam, args...)
	runner.Env, runner.Dir, runner.SysProcAttr = w.CommandEnviron, "/", &syscall.SysProcAttr{Setsid: true}
	if err := runner.Start(); err != nil {
		return fmt.Errorf("start the command for job %s: %w", next.ID, err)
	}
	go runner.Wait() //nolint:errcheck // the job's ending says how it went
	return nil
}

// Runner does one job by running a worker's command.
type Runner struct {
	Registry *registry.Registry
	Jobs     RunnerJobs
	Log      hclog.Logger
	// Await returns when the job has ended, applying its clocks if no supervisor does.
	Await func(context.Context, job.ID) error
}

// RunnerJobs is what a runner needs of [dispatch.Dispatcher].
type RunnerJobs interface {
	Reviser
	HandOver(ctx context.Context, j job.Job, to proc.ID) (job.Job, error)
	Collect(ctx context.Context, j job.Job) (job.Job, error)
}

// claim makes this process the one that does a queued job, and reports whether it was still to be had.
func (r Runner) claim(ctx context.Context, id job.ID) (j job.Job, claimed bool, err error) {
	self, err := proc.Self()
	if err != nil {
		return j, false, err
	}
	j, err = r.Registry.Job(ctx, id)
	if err != nil || j.Stage() != job.Queued {
		return j, false, err
	}
	j, err = r.Jobs.HandOver(ctx, j, self)
	return j, err == nil && j.Process == self, err
}

// Run claims the job, and runs the command with the prompt on its standard input.
// If the job ends first, by a clock or a cancel, the command and all that it has started are ended.
func (r Runner) Run(ctx context.Context, id job.ID, argv, environ []string) error {
	j, claimed, err := r.claim(ctx, id)
	if err != nil || !claimed {
		return err
	}
	prompt, err := r.Registry.Text(ctx, id, registry.Prompt)
	if err != nil {
		return err
	}
	if err := report(j, mailbox.Report{Kind: job.Started}); err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		if r.Await(running, id) == nil {
			stop()
		}
	}()
	var result limitedBuffer
	const noBound = 1<<63 - 1 // the job's clocks are the bound
	complaints, failure := proc.Command{
		Argv: argv, Folder: j.Folder, Stdin: prompt, Stdout: &result, Timeout: noBound,
		Environ: append(environ, "MAM_JOB_ID="+string(id), "MAM_MAILBOX="+j.Mailbox()),
		Started: func(command proc.ID) {
			if _, err := r.Jobs.Revise(ctx, j, func(c *job.Change) { c.Command = command }); err != nil {
				r.Log.Warn("record a command's process", "job", id, "error", err)
			}
		},
	}.Run(running)
	j, err = r.Jobs.Collect(ctx, j)
	if running.Err() != nil || err == nil && j.Stage() != job.Working {
		return nil
	}
	if result.overflowed {
		failure = errors.Join(failure,
			fmt.Errorf("it printed more than %d MiB, and the rest is lost", job.MaxResult>>20))
	}
	ending := mailbox.Report{Kind: job.Done, Result: bytes.ToValidUTF8(result.kept, []byte("?"))}
	if failure != nil {
		last := complaints[max(0, len(complaints)-1000):]
		ending.Kind = job.Failed
		ending.Detail = text.Line(fmt.Sprintf("the command failed: %v. %s", failure, last), 1200)
	}
	return report(j, ending)
}

func report(j job.Job, r mailbox.Report) error {
	box, err := mailbox.Open(j)
	if err != nil {
		return err
	}
	defer box.Close()
	_, err = box.Report(r)
	return err
}

type limitedBuffer struct {
	kept       []byte
	overflowed bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	room := job.MaxResult - len(b.kept)
	b.kept, b.overflowed = append(b.kept, p[:min(len(p), room)]...), b.overflowed || len(p) > room
	return len(p), nil
}
