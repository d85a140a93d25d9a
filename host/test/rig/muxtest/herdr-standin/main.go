// Command herdr-standin plays herdr for tests on machines that lack it. It answers
// the calls in muxtest's recording as herdr did, and keeps its panes in a private tmux.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/mux/tmux"
	"mam.local/mam/host/internal/ground/proc"
)

func main() {
	program := flag.String("tmux", "", "the path of tmux")
	flag.Parse()
	if err := run(*program, os.Getenv("HERDR_SOCKET_PATH"), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(program, socket string, args []string) error {
	switch {
	case socket == "":
		return errors.New("the stand-in needs HERDR_SOCKET_PATH")
	case len(args) == 1 && args[0] == "server":
		return serve(program, socket)
	case len(args) == 3 && args[0] == "terminal" && args[1] == "attach":
		return attach(socket, args[2])
	}
	return fmt.Errorf("the stand-in has no command %q", args)
}

func attach(socket, terminal string) error {
	s := &server{socket: socket}
	if err := s.load(); err != nil {
		return err
	}
	for _, p := range s.Panes {
		if p.Terminal == terminal {
			command, err := tmux.New(s.Backing).Attach(context.Background(), p.Backing, os.Environ())
			if err != nil {
				return err
			}
			// Like herdr, it stays for as long as the visit lasts.
			client := exec.Command(command.Argv[0], command.Argv[1:]...)
			client.Env, client.Stdin, client.Stdout, client.Stderr = command.Environ, os.Stdin, os.Stdout, os.Stderr
			return client.Run()
		}
	}
	return fmt.Errorf("terminal %s not found", terminal)
}

func serve(program, socket string) error {
	if conn, err := net.Dial("unix", socket); err == nil {
		conn.Close()
		return errors.New("herdr server is already running")
	}
	// herdr takes the socket before it restores anything, so a second server ends at once.
	os.Remove(socket)
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	s := &server{socket: socket}
	if err := s.load(); err != nil && !os.IsNotExist(err) {
		return err
	}
	s.Backing = mux.Server{
		Kind: mux.Tmux, Program: program,
		Socket: filepath.Join(filepath.Dir(socket), fmt.Sprintf("panes-%d", os.Getpid())),
	}
	s.tmux = tmux.New(s.Backing)
	stop, err := startBacking(s.Backing)
	if err != nil {
		return err
	}
	defer stop()
	defer listener.Close()
	if err := s.restore(); err != nil {
		return err
	}
	for !s.stopping {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		var r request
		if conn.SetDeadline(time.Now().Add(time.Minute)) == nil && json.NewDecoder(conn).Decode(&r) == nil {
			// A client that has left is its own concern.
			_ = json.NewEncoder(conn).Encode(s.answer(r))
		}
		conn.Close()
	}
	return nil
}

// Panes get herdr's size for a server that nobody has attached to.
const backingConfig = `set -g status off
set-hook -g after-new-session 'resize-window -x 94 -y 39 ; set -wu window-size'
`

// startBacking starts a tmux that ends when this process does, even by SIGKILL,
// as herdr's panes do: the shell between them waits for its stdin to close.
func startBacking(backing mux.Server) (stop func(), err error) {
	config := backing.Socket + ".conf"
	if err := os.WriteFile(config, []byte(backingConfig), 0o600); err != nil {
		return nil, err
	}
	guard := exec.Command("/bin/sh", "-c", `"$0" -u -D -S "$1" -f "$2" & read -r _; kill $!`, backing.Program,
		backing.Socket, config)
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	if !proc.Poll(context.Background(), 10*time.Second, func() bool {
		_, err := tmux.New(backing).Version(context.Background())
		return err == nil
	}) {
		return nil, errors.New("the stand-in's tmux did not start")
	}
	return func() { lifeline.Close() }, nil
}
