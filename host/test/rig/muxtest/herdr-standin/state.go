package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"mam.local/mam/host/internal/edge/mux"
)

// server is all the state. Its exported fields outlive a restart.
type server struct {
	Backing    mux.Server
	Workspaces []*workspace
	Panes      []*pane
	Made       int

	socket   string
	tmux     mux.Mux
	stopping bool
}

type workspace struct {
	ID, Label string
	// Made counts its tabs, and so its panes: the stand-in splits none.
	Made   int
	tokens map[string]string
}

type pane struct {
	ID, Tab, Workspace, Terminal, Label, Cwd string
	Backing                                  mux.Pane
	formerIDs                                []string
	lostTitle                                string
	view                                     mux.View
}

func (s *server) load() error {
	saved, err := os.ReadFile(s.socket + ".json")
	if err != nil {
		return err
	}
	return json.Unmarshal(saved, s)
}

func (s *server) save() error {
	saved, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.socket+".new", saved, 0o600); err != nil {
		return err
	}
	return os.Rename(s.socket+".new", s.socket+".json")
}

// restore brings back each saved pane under its old id, as a bare shell.
func (s *server) restore() error {
	for _, p := range s.Panes {
		if err := s.spawn(p, nil); err != nil {
			return err
		}
	}
	return s.save()
}

func (s *server) spawn(p *pane, argv []string) (err error) {
	if len(argv) == 0 {
		argv = []string{os.Getenv("SHELL")}
	}
	if _, err := os.Stat(p.Cwd); err != nil {
		p.Cwd = os.Getenv("HOME")
	}
	p.Terminal = newTerminal()
	// The program may start before tmux has resized its pane, so the shell does that too.
	launcher := []string{
		"/usr/bin/env", "-u", "TMUX", "-u", "TMUX_PANE", "HERDR_ENV=1", "HERDR_PANE_ID=" + p.ID, "/bin/sh", "-c",
		`stty rows 39 cols 94; exec "$@"`, "sh",
	}
	p.Backing, err = s.tmux.Open(context.Background(), mux.Spec{Folder: p.Cwd, Argv: append(launcher, argv...)})
	return err
}

func newTerminal() string { return "term_" + rand.Text() }

func (s *server) addWorkspace(label string) *workspace {
	s.Made++
	w := &workspace{ID: fmt.Sprintf("w%d", s.Made), Label: label}
	s.Workspaces = append(s.Workspaces, w)
	return w
}

func (w *workspace) take(p *pane) {
	w.Made++
	p.Workspace, p.Tab, p.ID = w.ID, fmt.Sprintf("%s:t%d", w.ID, w.Made), fmt.Sprintf("%s:p%d", w.ID, w.Made)
}

func (s *server) addPane(w *workspace, p *pane, argv []string) error {
	w.take(p)
	if err := s.spawn(p, argv); err != nil {
		return err
	}
	s.Panes = append(s.Panes, p)
	return nil
}

// refresh reads these panes, and forgets those that have ended, and then empty workspaces.
func (s *server) refresh(panes ...*pane) error {
	backing := make([]mux.Pane, len(panes))
	for i, p := range panes {
		backing[i] = p.Backing
	}
	views, err := s.tmux.Look(context.Background(), backing)
	for i, view := range views {
		panes[i].view = view
	}
	s.Panes = slices.DeleteFunc(s.Panes, func(p *pane) bool { return p.view.Presence == mux.Gone })
	s.Workspaces = slices.DeleteFunc(s.Workspaces, func(w *workspace) bool {
		return !slices.ContainsFunc(s.Panes, func(p *pane) bool { return p.Workspace == w.ID })
	})
	return err
}

func first[T any](items []*T, is func(*T) bool) *T {
	if i := slices.IndexFunc(items, is); i >= 0 {
		return items[i]
	}
	return nil
}
