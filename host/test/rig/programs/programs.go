// Package programs builds this checkout's programs for tests. They are kept in
// .cache, where Go links one again only when its sources have changed.
package programs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// These are taken before any test can change them.
var (
	startEnviron   = os.Environ()
	startFolder, _ = os.Getwd()
	goProgram, _   = exec.LookPath("go")
)

// Root returns the checkout.
var Root = sync.OnceValues(func() (string, error) {
	module, err := runGo(startFolder, "env", "GOMOD")
	return filepath.Dir(strings.TrimSpace(module)), err
})

// Variant is a way to build.
type Variant struct {
	// Suffix ends the name of each program.
	Suffix string
	flags  []string
}

// Plain and Light are the Makefile's two ways. Racing adds the race detector.
var (
	Plain  = Variant{}
	Light  = Variant{flags: []string{"-tags=noserve"}}
	Racing = Variant{Suffix: "-race", flags: []string{"-race"}}
)

// Install puts a program for each main package, named by its folder below [Root], in dir.
// They are copies, which no other run of the tests replaces.
func (v Variant) Install(dir string, mains ...string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	kept := filepath.Join(root, ".cache", "programs"+v.Suffix)
	if err := os.MkdirAll(kept, 0o777); err != nil {
		return err
	}
	// The packages' tests run side by side.
	lock, err := os.Open(kept)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", kept, err)
	}
	build := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", kept + "/"}
	if _, err := runGo(root, slices.Concat(build, v.flags, mains)...); err != nil {
		return err
	}
	for _, main := range mains {
		name := filepath.Base(main)
		if err := copyProgram(filepath.Join(kept, name), filepath.Join(dir, name+v.Suffix)); err != nil {
			return err
		}
	}
	return nil
}

func runGo(folder string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	defer cancel()
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, goProgram, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = folder, startEnviron, &complaint
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &complaint)
	}
	return string(output), nil
}

func copyProgram(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	// A process forked by another test would hold the file open, and make it too busy to run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
