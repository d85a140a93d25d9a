package herdr

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"mam.local/mam/host/internal/edge/mux"
)

const (
	socketVariable  = "HERDR_SOCKET_PATH"
	sessionVariable = "HERDR_SESSION"
)

var errNotInstalled = fmt.Errorf("%w: herdr is not on PATH; install it with `brew install herdr`, "+
	"or from https://herdr.dev", mux.ErrUnreachable)

// Locate finds herdr on environ's PATH and, unless a socket is given, the socket that
// herdr itself would use in that environment. It runs nothing. A running server needs
// no program, except to attach, so Program may be empty.
func Locate(socket string, environ []string) (mux.Server, error) {
	server := mux.Server{Kind: mux.Herdr, Program: mux.Environ(environ).Program("herdr")}
	socket = cmp.Or(socket, mux.Environ(environ).Get(socketVariable))
	if socket == "" {
		session := mux.Environ(environ).Get(sessionVariable)
		if session != "" && (!sessionName().MatchString(session) || session == "." || session == "..") {
			return mux.Server{}, fmt.Errorf("%w: %s is %q; name a herdr session in letters, digits, '.', '_' and '-'",
				mux.ErrUnreachable, sessionVariable, session)
		}
		socket = sessionSocket(session, environ)
	}
	var err error
	server.Socket, err = filepath.Abs(socket)
	if err != nil {
		return mux.Server{}, fmt.Errorf("locate the herdr socket: %w", err)
	}
	if server.Program == "" {
		// The file alone proves nothing: a killed server leaves it behind.
		conn, err := net.DialTimeout("unix", server.Socket, answerTimeout)
		if err != nil {
			return mux.Server{}, errNotInstalled
		}
		conn.Close()
	}
	return server, nil
}

var sessionName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.-]{1,64}$`) })

func sessionSocket(session string, environ mux.Environ) string {
	folder := cmp.Or(environ.Get("TMPDIR"), os.TempDir())
	if home := environ.Get("HOME"); home != "" {
		folder = filepath.Join(home, ".config")
	}
	folder = filepath.Join(cmp.Or(environ.Get("XDG_CONFIG_HOME"), folder), "herdr")
	if session != "" && session != "default" {
		folder = filepath.Join(folder, "sessions", session)
	}
	return filepath.Join(folder, "herdr.sock")
}

// aim returns environ changed so that herdr uses this server. A session's socket is
// named by its session, or the server would restore and overwrite another's saved panes.
func (h *Herdr) aim(environ mux.Environ) mux.Environ {
	aimed := environ.Without(socketVariable, sessionVariable, "HERDR_CLIENT_SOCKET_PATH")
	switch session := filepath.Base(filepath.Dir(h.server.Socket)); h.server.Socket {
	case sessionSocket("", environ):
		return aimed
	case sessionSocket(session, environ):
		return append(aimed, sessionVariable+"="+session)
	}
	return append(environ.Without(socketVariable), socketVariable+"="+h.server.Socket)
}
