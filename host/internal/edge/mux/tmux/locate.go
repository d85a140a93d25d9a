package tmux

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"mam.local/mam/host/internal/edge/mux"
)

// Locate finds tmux on environ's PATH and, unless a socket is given, the socket
// that tmux itself would use in that environment. It runs nothing.
func Locate(socket string, environ []string) (mux.Server, error) {
	program := mux.Environ(environ).Program("tmux")
	if program == "" {
		return mux.Server{}, fmt.Errorf("%w: tmux is not on PATH; "+
			"install it with `apt install tmux` or `brew install tmux`", mux.ErrUnreachable)
	}
	if socket == "" {
		socket = enclosingSocket(environ)
	}
	if socket == "" {
		folder := defaultFolder(environ)
		if err := checkPrivate(folder); err != nil {
			return mux.Server{}, err
		}
		socket = filepath.Join(folder, "default")
	}
	socket, err := filepath.Abs(socket)
	if err != nil {
		return mux.Server{}, fmt.Errorf("locate the tmux socket: %w", err)
	}
	return mux.Server{Kind: mux.Tmux, Socket: socket, Program: program}, nil
}

// enclosingSocket returns the socket of the server that the caller runs in, or "".
func enclosingSocket(environ mux.Environ) string {
	socket, _, _ := strings.Cut(environ.Get("TMUX"), ",")
	return socket
}

func defaultFolder(environ mux.Environ) string {
	base := "/tmp"
	for _, candidate := range []string{environ.Get("TMUX_TMPDIR"), base} {
		if physical, err := filepath.EvalSymlinks(candidate); candidate != "" && err == nil {
			base = physical
			break
		}
	}
	return filepath.Join(base, fmt.Sprintf("tmux-%d", os.Getuid()))
}

// checkPrivate stands in for a check that tmux skips when it is told its socket:
// anyone can make this folder in /tmp first, and listen there.
func checkPrivate(folder string) error {
	info, err := os.Lstat(folder)
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("%w: %w", mux.ErrUnreachable, err)
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() || info.Mode().Perm()&0o007 != 0 {
		return fmt.Errorf("%w: %s is not a private folder of yours; make it so, or set TMUX_TMPDIR",
			mux.ErrUnreachable, folder)
	}
	return nil
}
