package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	pluginrunner "github.com/hashicorp/go-plugin/runner"

	"mam.local/mam/sdk/internal/wire"
	"mam.local/mam/sdk/sandbox"
)

// runner starts the process for go-plugin. Its own runner would pass on the
// host's stdin, dial any address, and trust every line of the plugin's log.
type runner struct {
	life      context.Context
	kill      context.CancelCauseFunc
	config    Config
	output    *output
	socketDir string
	env       []string
	child     *sandbox.Process
	// handshake receives the first line of stdout.
	handshake chan string
	greeting  string
}

func newRunner(life context.Context, kill context.CancelCauseFunc, config Config) *runner {
	return &runner{
		life: life, kill: kill, config: config, output: newOutput(config.Log, kill), handshake: make(chan string, 1),
	}
}

func (r *runner) prepare(_ hclog.Logger, cmd *exec.Cmd, _ string) (pluginrunner.Runner, error) {
	// The last value wins. go-plugin's own folder, inside ours, would lengthen the socket's path.
	r.env = slices.Concat(cmd.Env, environment(r.config.Log), []string{plugin.EnvUnixSocketDir + "=" + r.socketDir})
	return r, nil
}

// Start returns with the plugin's first line, so that go-plugin has nothing left to wait for.
func (r *runner) Start(context.Context) error {
	stdout, stderr := r.output.stream(), r.output.stream()
	stdout.first = r.handshake
	child, err := sandbox.Start(r.life, sandbox.Command{
		Policy: sandbox.Policy{Binary: r.config.Path, SocketDir: r.socketDir, Roots: r.config.Roots},
		Env:    r.env,
		Stdout: stdout,
		Stderr: stderr,
	})
	if err != nil {
		return err
	}
	r.child = child
	go func() {
		select {
		case <-r.life.Done():
			child.Kill()
		case <-child.Done():
			stderr.flush()
			r.kill(fmt.Errorf("ended with %s%s", child.Status(), r.output.lastWords()))
		}
	}()
	select {
	case r.greeting = <-r.handshake:
		return checkGreeting(r.greeting)
	case <-r.life.Done():
		return context.Cause(r.life)
	}
}

func checkGreeting(line string) error {
	fields := strings.Split(line, "|")
	if len(fields) < 5 {
		return fmt.Errorf("printed %q instead of a handshake: is it a mam plugin?", quotable(line))
	}
	switch version, err := strconv.Atoi(fields[1]); {
	case err != nil:
		return fmt.Errorf("named no protocol version in %q: is it a mam plugin?", quotable(line))
	case version > wire.Version:
		return fmt.Errorf("it speaks protocol %d and this mam speaks %d: upgrade mam", version, wire.Version)
	case version < wire.Version:
		return fmt.Errorf("it speaks protocol %d and this mam speaks %d: upgrade the plugin", version, wire.Version)
	}
	return nil
}

func (r *runner) close() {
	if r.child != nil {
		r.child.Kill()
	}
}

// PluginToHost keeps a plugin from pointing the host at somebody else's socket.
func (r *runner) PluginToHost(network, address string) (string, string, error) {
	if network != "unix" || address != filepath.Join(r.socketDir, filepath.Base(address)) {
		return "", "", fmt.Errorf("it listens on %s %s, and not in $%s", network, address, plugin.EnvUnixSocketDir)
	}
	return network, address, nil
}

func (*runner) HostToPlugin(string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}

func (r *runner) Stdout() io.ReadCloser { return io.NopCloser(strings.NewReader(r.greeting)) }
func (*runner) Stderr() io.ReadCloser   { return io.NopCloser(strings.NewReader("")) }

func (r *runner) Wait(context.Context) error {
	<-r.life.Done()
	return nil
}

// Kill is go-plugin's response to a bad handshake. The process is ended once that error is known.
func (*runner) Kill(context.Context) error { return nil }

func (r *runner) Name() string                  { return r.config.Path }
func (r *runner) ID() string                    { return strconv.Itoa(r.child.PID()) }
func (*runner) Diagnose(context.Context) string { return "" }
