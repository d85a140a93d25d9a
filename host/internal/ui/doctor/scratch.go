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
	"slices"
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
	// environ has nothing of the caller's but PATH, so no secret can reach the report. See lend for the exception.
	environ []string
	// lent is set once it has those.
	lent bool
	// person is whoever can be taken to a pane, if anyone.
	person *Person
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
		s.herdrSocket(), "HERDR_CONFIG_PATH=" + herdrConfig,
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

// herdrSocket is a variable that even the multiplexers' servers keep.
func (s *scratch) herdrSocket() string {
	return "HERDR_SOCKET_PATH=" + filepath.Join(s.dir, "herdr.sock")
}

// lend gives the scratch the caller's home and variables, which hold their agent's login, and their config and plugins.
// The registry, the multiplexer server and the workspace stay its own.
func (s *scratch) lend(paths config.Paths, caller []string) error {
	own := func(entry string) bool {
		return strings.HasPrefix(entry, "MAM_") || strings.HasPrefix(entry, "HERDR_") ||
			strings.HasPrefix(entry, "TMUX")
	}
	s.lent = true
	s.environ = slices.Concat(
		slices.DeleteFunc(slices.Clone(caller), func(entry string) bool { return own(entry) && !forAgent(entry) }),
		slices.DeleteFunc(s.environ, func(entry string) bool {
			return !own(entry) || strings.HasPrefix(entry, "MAM_SYSTEM_TEMP=")
		}),
		[]string{"MAM_NOTIFY_COMMAND=:"})
	return errors.Join(
		os.Mkdir(s.mamHome, 0o700),
		os.Symlink(paths.ConfigFile, filepath.Join(s.mamHome, "config.yaml")),
		os.Symlink(paths.Plugins, filepath.Join(s.mamHome, "plugins")),
	)
}

// forAgent reports whether one of mam's variables bears on how an agent is started, or where its files are.
func forAgent(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains([]string{"MAM_SYSTEM_TEMP", "MAM_START_TIMEOUT_S", "MAM_HOOKS", "MAM_EXAMPLE_HOME"}, name)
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
	// These two take a person to a dialog, such as whether to trust the folder.
	if s.person != nil && (args[0] == "create" || args[0] == "resume") {
		cmd.Stdin, cmd.Stderr, cmd.SysProcAttr = s.person.In, s.person.Err, nil
	}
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
		// Each is the scratch's alone. A lent home is not, and so marks nothing.
		left = slices.Concat(
			table.Bearing("HOME="+s.home), table.Bearing("MAM_HOME="+s.mamHome), table.Bearing(s.herdrSocket()))
		if s.lent {
			// A real agent's processes are for its stop to end, which spares a server that others have come to use.
			agents := table.Bearing(config.SessionVariable + "=" + trialSession)
			left = slices.DeleteFunc(left, func(id proc.ID) bool { return slices.Contains(agents, id) })
		}
		proc.End(ctx, 0, left...)
		return len(left) == 0
	})
	if len(left) > 0 {
		err = fmt.Errorf("process %d would not end", left[0].PID)
	}
	return errors.Join(err, nofollow.RemoveAll(s.dir, nofollow.AllOwn))
}
