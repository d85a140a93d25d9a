package doctor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/ground/proc"
)

// scratch is a home, a workspace and a multiplexer server of a trial's own.
type scratch struct {
	mam, dir, home, workspace      string
	mamHome, agentHome, tmuxSocket string
	// environ has nothing of the caller's but PATH, so no secret can reach the report.
	environ []string
}

const offlineHerdr = "onboarding = false\n[update]\nversion_check = false\nmanifest_check = false\n"

// newScratch makes its folder in temp, which has to be short enough for a socket.
func newScratch(mam, temp string, kind mux.Kind, caller config.Environ) (*scratch, error) {
	temp, err := filepath.EvalSymlinks(temp)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(temp, "mam-try")
	if err != nil {
		return nil, err
	}
	s := &scratch{mam: mam, dir: dir, home: filepath.Join(dir, "home"), workspace: filepath.Join(dir, "work")}
	s.mamHome, s.agentHome = filepath.Join(dir, "mam"), filepath.Join(s.home, ".mam-example")
	s.tmuxSocket = filepath.Join(dir, "tmux")
	herdrConfig := filepath.Join(dir, "herdr.toml")
	s.environ = []string{
		"HOME=" + s.home, "PATH=" + caller.Get("PATH"), "SHELL=/bin/sh", "TERM=xterm-256color",
		"TMPDIR=" + dir, "MAM_SYSTEM_TEMP=" + dir, "MAM_MUX=" + string(kind), "MAM_KEEP_AWAKE=0",
		"MAM_HOME=" + s.mamHome, "MAM_TMUX_SOCKET=" + s.tmuxSocket,
		"HERDR_SOCKET_PATH=" + filepath.Join(dir, "herdr.sock"), "HERDR_CONFIG_PATH=" + herdrConfig,
	}
	err = errors.Join(
		os.Mkdir(s.home, 0o700),
		os.Mkdir(s.workspace, 0o700),
		os.WriteFile(herdrConfig, []byte(offlineHerdr), 0o600),
	)
	if err != nil {
		return nil, errors.Join(err, nofollow.RemoveAll(dir, nofollow.AllOwn))
	}
	return s, nil
}

// ask runs mam there with --json, and reads what it prints. What the command leaves running stays until clear.
func ask[T any](ctx context.Context, s *scratch, args ...string) (T, error) {
	var answer T
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, s.mam, append([]string{"--json"}, args...)...)
	cmd.Dir = s.workspace
	cmd.Env = s.environ
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	if err := cmd.Run(); err != nil {
		words := cmp.Or(strings.TrimSpace(stderr.String()), stdout.String())
		return answer, fmt.Errorf("mam %s: %w: %s", args[0], cmp.Or(context.Cause(ctx), err), lastLines(words))
	}
	return answer, json.Unmarshal(stdout.Bytes(), &answer)
}

// clear ends every process that was started there, and removes the folder.
func (s *scratch) clear(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	var left []proc.ID
	var err error
	// A command that is being ended may start a supervisor as it goes.
	proc.Poll(ctx, 5*time.Second, func() bool {
		var table proc.Table
		table, err = proc.Scan()
		left = table.Bearing("HOME=" + s.home)
		proc.End(ctx, 0, left...)
		return len(left) == 0
	})
	if len(left) > 0 {
		err = fmt.Errorf("process %d would not end", left[0].PID)
	}
	return errors.Join(err, nofollow.RemoveAll(s.dir, nofollow.AllOwn))
}
