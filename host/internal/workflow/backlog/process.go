package backlog

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/task"
)

// LogFile is the log of a workspace's runs, on its shelf.
const LogFile = "run.log"

// takeOver records this process as the run's, if the run has none or was begun by this one's parent.
func (b Backlog) takeOver(ctx context.Context) (run task.Run, mine bool, err error) {
	self, err := proc.Self()
	if err != nil {
		return run, false, err
	}
	err = b.changeRun(ctx, func(tx *registry.Tx, now *task.Run) error {
		begunByParent := now.Stage == task.Checking && now.Tip.Commit != "" && now.Owner.PID == os.Getppid()
		mine = begunByParent || now.Orphaned(now.Owner.Life())
		if mine {
			now.Stage, now.Owner, now.Idle = task.Running, self, false
		}
		run = *now
		if !mine || begunByParent {
			return nil
		}
		const news = "its process had gone, and a new one takes it up"
		return tx.Mark(ctx, b.Workspace, task.TheRun, news, task.Mark{Kind: task.MarkCrash})
	})
	return run, mine, err
}

// spawn starts a process for a run, and waits until one has it. Of several, all but the first leave at once.
func (b Backlog) spawn(ctx context.Context, run task.Run) error {
	if err := os.MkdirAll(run.Plan.Shelf, 0o700); err != nil {
		return err
	}
	log, err := os.OpenFile(filepath.Join(run.Plan.Shelf, LogFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(b.Mam, proc.BacklogCommand, "--workspace", b.Workspace)
	cmd.Env, cmd.Stderr = b.Environ, log
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the run: %w", err)
	}
	var left atomic.Bool
	go func() {
		_ = cmd.Wait() // the registry says whether it took the run
		left.Store(true)
	}()
	taken := false
	proc.Poll(ctx, time.Minute, func() bool {
		gone := left.Load()
		now, err := b.Registry.Backlog(ctx, b.Workspace)
		taken = err == nil && (now.Run.Owner != run.Owner || now.Run.Stage == task.Ended)
		return taken || gone
	})
	if !taken {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("the run's process did not start: %s may say why", log.Name()))
	}
	return nil
}

// revive gives a run whose process is gone or frozen a new one, which has this caller's environment.
func (b Backlog) revive(ctx context.Context, run task.Run) error {
	if run.Stage == task.Running && run.Owner.Life() == proc.Stopped {
		proc.End(ctx, 0, run.Owner)
	}
	if !run.Orphaned(run.Owner.Life()) {
		return nil
	}
	return b.spawn(ctx, run)
}

// TakeUp gives a run that has lost its process a new one, with this caller's environment, and reports whether it had.
func (b Backlog) TakeUp(ctx context.Context) (run task.Run, stranded bool, err error) {
	stored, err := b.Registry.Backlog(ctx, b.Workspace)
	run = stored.Run
	if err != nil || !run.Orphaned(run.Owner.Life()) {
		return run, false, err
	}
	return run, true, b.spawn(ctx, run)
}

// Nudge has an open run try again, at once, whatever it was waiting for.
func (b Backlog) Nudge(ctx context.Context) error {
	return b.changeRun(ctx, func(_ *registry.Tx, run *task.Run) error {
		run.Nudge()
		return nil
	})
}

// Stop has the open run start nothing new, and reports whether there was one. With now, its tasks are set aside with
// their work. Then, or if the run is idle, Stop also waits for its end.
func (b Backlog) Stop(ctx context.Context, now bool) (stored task.Backlog, open bool, err error) {
	idle := false
	err = b.changeBacklog(ctx, func(tx *registry.Tx, backlog *task.Backlog) error {
		run := &backlog.Run
		open, idle = run.Open(run.Owner.Life()), run.Idle
		if open {
			run.Stop, run.Idle = cmp.Or(run.Stop, task.StopSoon), false
		}
		if open && now {
			run.Stop, err = task.StopNow, b.setAllAside(ctx, tx)
		}
		stored = *backlog
		return err
	})
	switch {
	case err != nil || !open:
	case now || idle:
		_, stored, err = b.Follow(ctx, 0, func(*task.Board, task.Backlog) {})
	default:
		err = b.revive(ctx, stored.Run)
	}
	return stored, open, err
}

func (b Backlog) setAllAside(ctx context.Context, tx *registry.Tx) error {
	board, err := tx.Board(ctx, b.Workspace)
	if err != nil {
		return err
	}
	for _, t := range board.Seated() {
		_, err := b.changeIn(ctx, tx, t.ID, func(_ *registry.Tx, t *task.Task) error {
			if t.Status.InRounds() {
				t.SetAside("its run was stopped")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Follow shows the backlog after each change and every second, until its run has ended or is idle, or a limit other
// than zero has passed. Meanwhile it keeps the run's process alive.
func (b Backlog) Follow(
	ctx context.Context, limit time.Duration, show func(*task.Board, task.Backlog),
) (*task.Board, task.Backlog, error) {
	board := new(task.Board)
	news, err := b.Registry.Listen(registry.News)
	if err != nil {
		return board, task.Backlog{}, err
	}
	defer news.Close()
	var passed <-chan time.Time
	if limit > 0 {
		passed = time.After(limit)
	}
	beat := time.NewTicker(time.Second)
	defer beat.Stop()
	for inVain, routine, last := 0, true, false; ; {
		backlog, err := b.Registry.Backlog(ctx, b.Workspace)
		if err == nil {
			err = cmp.Or(b.Registry.CheckFormat(ctx), b.Registry.Refresh(ctx, b.Workspace, board))
		}
		if err != nil {
			return board, backlog, err
		}
		show(board, backlog)
		run := backlog.Run
		life := run.Owner.Life()
		if last || !run.Open(life) || run.Idle && life == proc.Alive {
			return board, backlog, nil
		}
		if routine {
			inVain++
			err = b.revive(ctx, run)
		}
		if routine && err == nil {
			inVain = 0
		}
		if inVain > tries {
			return board, backlog, err
		}
		select {
		case <-ctx.Done():
			return board, backlog, context.Cause(ctx)
		case <-news.C:
			routine = false
		case <-beat.C:
			routine = true
		case <-passed:
			last = true
		}
	}
}
