package backend_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/backend"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestChooseFindsWhatTheMultiplexerItselfWould(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "mux")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	t.Chdir(dir)
	expand := strings.NewReplacer("@", dir, "UID", fmt.Sprint(os.Getuid())).Replace
	for _, name := range []string{"tmux", "herdr"} {
		must(t, os.Mkdir(name, 0o700))
		must(t, os.WriteFile(name+"/"+name, nil, 0o700))
	}
	must(t, os.MkdirAll(expand("open/tmux-UID"), 0o700))
	must(t, os.Chmod(expand("open/tmux-UID"), 0o777))
	live, err := net.Listen("unix", "live.sock")
	must(t, err)
	defer live.Close()
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: "stale.sock"})
	must(t, err)
	stale.SetUnlinkOnClose(false)
	stale.Close()

	for _, c := range []struct {
		kind                           mux.Kind
		socket, environ, want, problem string
	}{
		{want: "herdr @/.config/herdr/herdr.sock @/herdr/herdr"},
		{environ: "PATH=@/tmux", want: "tmux @/tmux-UID/default @/tmux/tmux"},
		{environ: "PATH=@/tmux HERDR_SOCKET_PATH=@/live.sock", want: "herdr @/live.sock "},
		{environ: "PATH=@/tmux HERDR_SOCKET_PATH=@/stale.sock", want: "tmux @/tmux-UID/default @/tmux/tmux"},
		{environ: "PATH=tmux:herdr", problem: "install tmux"},
		{environ: "HERDR_SESSION=../x", problem: "HERDR_SESSION"},
		{kind: mux.Herdr, environ: "PATH=@/tmux", problem: "install herdr"},
		{
			kind: mux.Herdr, environ: "XDG_CONFIG_HOME=@/x HERDR_SESSION=work",
			want: "herdr @/x/herdr/sessions/work/herdr.sock @/herdr/herdr",
		},
		{kind: mux.Herdr, environ: "HERDR_SESSION=default", want: "herdr @/.config/herdr/herdr.sock @/herdr/herdr"},
		{kind: mux.Herdr, environ: "HERDR_SESSION=work HERDR_SOCKET_PATH=@/h", want: "herdr @/h @/herdr/herdr"},
		{kind: mux.Herdr, socket: "given", environ: "HERDR_SOCKET_PATH=@/h", want: "herdr @/given @/herdr/herdr"},
		{kind: mux.Tmux, environ: "TMUX=@/inside,12,0", want: "tmux @/inside @/tmux/tmux"},
		{kind: mux.Tmux, socket: "given", environ: "TMUX=@/inside,12,0", want: "tmux @/given @/tmux/tmux"},
		{kind: mux.Tmux, environ: "TMUX_TMPDIR=@/open", problem: "private"},
	} {
		environ := strings.Fields(expand("HOME=@ TMUX_TMPDIR=@ PATH=@/tmux:@/herdr " + c.environ))
		server, err := backend.Choose(c.kind, map[mux.Kind]string{c.kind: c.socket}, environ)
		if c.problem != "" {
			if !errors.Is(err, mux.ErrUnreachable) || !strings.Contains(err.Error(), c.problem) {
				t.Errorf("%+v: got %v", c, err)
			}
		} else if got := fmt.Sprint(server.Kind, " ", server.Socket, " ", server.Program); err != nil ||
			got != expand(c.want) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
	if _, err := backend.Choose("screen", nil, nil); err == nil || !strings.Contains(err.Error(), "screen") {
		t.Errorf("an unknown kind gave %v", err)
	}
}
