package muxtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"mam.local/mam/host/internal/edge/mux"
)

// These are taken before any test can change them.
var (
	startEnviron   = mux.Environ(os.Environ())
	startFolder, _ = os.Getwd()
)

// standIn builds the stand-in once. It is kept in memory, since no test knows that
// it is the last and may delete a shared file.
var standIn = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "standin")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	binary := filepath.Join(dir, "herdr-standin")
	build := exec.CommandContext(ctx, startEnviron.Program("go"), "build", "-buildvcs=false", "-ldflags=-s -w",
		"-o", binary,
		"mam.local/mam/host/test/rig/muxtest/herdr-standin")
	build.Dir, build.Env = startFolder, startEnviron
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build the herdr stand-in: %w: %s", err, output)
	}
	return os.ReadFile(binary)
})
