package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk/sandbox"
)

// probeVariable makes mam stand in for a plugin, which gets no arguments. It holds a probe's targets.
const probeVariable = "MAM_SANDBOX_PROBE"

// targets are what a probe tries to reach. The trial has made them all.
type targets struct {
	// Granted is a file in the probe's one root, and Withheld a file outside it.
	Granted, Withheld string
	// Address is a loopback listener's, and Host the process that runs the trial.
	Address string
	Host    proc.ID
}

// findings are a probe's answer.
type findings struct {
	// Unreadable is why the granted file could not be read, if it could not.
	Unreadable string
	// Breaches are what it could do and should not.
	Breaches []string
}

// Probe returns at once, unless a trial has started this process to try the sandbox from inside.
func Probe() {
	var t targets
	if json.Unmarshal([]byte(os.Getenv(probeVariable)), &t) != nil {
		return
	}
	var f findings
	if _, err := os.ReadFile(t.Granted); err != nil {
		f.Unreadable = err.Error()
	}
	try := func(breach string, succeeded bool) {
		if succeeded {
			f.Breaches = append(f.Breaches, breach)
		}
	}
	_, readErr := os.ReadFile(t.Withheld)
	try("read outside its folders", readErr == nil)
	try("delete a file", os.Remove(t.Granted) == nil)
	_, dialErr := net.DialTimeout("tcp", t.Address, time.Second)
	try("use the network", dialErr == nil)
	try("start a process", exec.Command("/bin/sh", "-c", ":").Start() == nil)
	try("signal a process", syscall.Kill(t.Host.PID, 0) == nil)
	try("read another process's environment", len(t.Host.Environ()) > 0)
	_ = json.NewEncoder(os.Stdout).Encode(f) // silence is a failure too
	os.Exit(0)
}

// confinement runs a probe in the sandbox, since the level says only what the system has accepted.
func confinement(ctx context.Context, s *scratch) Check {
	const name = "sandbox"
	level, f, err := runProbe(ctx, s)
	breaches := fmt.Sprintf("%s: a plugin could %s", level, strings.Join(f.Breaches, ", "))
	switch {
	case err != nil:
		return Check{name, Fail, err.Error(), reportIt}
	case f.Unreadable != "":
		detail := fmt.Sprintf("%s: a plugin cannot read its own folder: %s", level, f.Unreadable)
		return Check{name, Fail, detail, reportIt}
	case len(f.Breaches) > 0 && level.Full():
		return Check{name, Fail, breaches, reportIt}
	case len(f.Breaches) > 0:
		return Check{name, Warn, breaches, wholeSandbox}
	}
	return Check{name, OK, fmt.Sprintf("%s: a probe reached no other file, no socket and no process", level), ""}
}

func runProbe(ctx context.Context, s *scratch) (sandbox.Level, findings, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return sandbox.Level{}, findings{}, err
	}
	defer listener.Close()
	root, sockets := filepath.Join(s.dir, "root"), filepath.Join(s.dir, "sockets")
	host, hostErr := proc.Self()
	t := targets{filepath.Join(root, "granted"), filepath.Join(s.dir, "withheld"), listener.Addr().String(), host}
	encoded, _ := json.Marshal(t)
	err = errors.Join(hostErr, os.Mkdir(root, 0o700), os.Mkdir(sockets, 0o700),
		os.WriteFile(t.Granted, nil, 0o600), os.WriteFile(t.Withheld, nil, 0o600))
	if err != nil {
		return sandbox.Level{}, findings{}, err
	}
	var stdout, stderr bytes.Buffer
	probe, err := sandbox.Start(ctx, sandbox.Command{
		Policy: sandbox.Policy{Binary: s.mam, SocketDir: sockets, Roots: []string{root}},
		Env:    []string{probeVariable + "=" + string(encoded)}, Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil {
		return sandbox.Level{}, findings{}, err
	}
	defer probe.Kill()
	select {
	case <-ctx.Done():
		return probe.Level, findings{}, fmt.Errorf("%s: the probe did not end: %w", probe.Level, context.Cause(ctx))
	case <-probe.Done():
	}
	var f findings
	if json.Unmarshal(stdout.Bytes(), &f) != nil {
		// A crash says most in its first line.
		said, _, _ := strings.Cut(stderr.String(), "\n")
		return probe.Level, f, fmt.Errorf("%s: the probe ended with %s: %s", probe.Level, probe.Status(), said)
	}
	return probe.Level, f, nil
}
