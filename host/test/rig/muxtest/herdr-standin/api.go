package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"mam.local/mam/sdk"
)

type request struct {
	ID     string
	Method string
	Params params
}

type params struct {
	PaneID           string `json:"pane_id"`
	WorkspaceID      string `json:"workspace_id"`
	TabID            string `json:"tab_id"`
	Label, Cwd, Text string
	Keys             []string
	Tokens           map[string]string
	Root             struct {
		Label, Cwd string
		Command    []string
	}
}

// object is a JSON object.
type object map[string]any

// refusal is one of herdr's error codes.
type refusal string

func (r refusal) Error() string { return string(r) }

var ok = object{"type": "ok"}

func (s *server) answer(r request) object {
	result, err := s.handle(r.Method, r.Params)
	err = errors.Join(err, s.save())
	if err == nil {
		return object{"id": r.ID, "result": result}
	}
	code, _ := errors.AsType[refusal](err)
	return object{"id": r.ID, "error": object{"code": code, "message": err.Error()}}
}

func (s *server) handle(method string, p params) (object, error) {
	switch method {
	case "ping":
		return object{"type": "pong", "version": "0.8.2", "protocol": 20}, nil
	case "notification.show":
		return object{"type": "notification_show", "shown": false}, nil
	case "server.stop":
		s.stopping = true
		return ok, nil
	case "server.live_handoff":
		for _, pane := range s.Panes {
			pane.Terminal, pane.formerIDs, pane.lostTitle = newTerminal(), nil, pane.view.Title
		}
		for _, w := range s.Workspaces {
			w.tokens = nil
		}
		return ok, nil
	case "pane.list", "workspace.list", "workspace.create", "workspace.report_metadata", "layout.apply":
		if err := s.refresh(s.Panes...); err != nil {
			return nil, err
		}
		return s.handleLayout(method, p)
	case "pane.get", "pane.process_info", "pane.read", "pane.send_input", "pane.send_keys", "pane.move", "pane.close":
		target := first(s.Panes, func(pane *pane) bool {
			return pane.ID == p.PaneID || slices.Contains(pane.formerIDs, p.PaneID)
		})
		if target != nil {
			if err := s.refresh(target); err != nil {
				return nil, err
			}
		}
		if !slices.Contains(s.Panes, target) {
			return nil, refusal("pane_not_found")
		}
		return s.handlePane(method, target, p)
	}
	return nil, refusal("invalid_request")
}

func (s *server) handleLayout(method string, p params) (object, error) {
	list := []object{}
	switch method {
	case "pane.list":
		for _, pane := range s.Panes {
			list = append(list, pane.info())
		}
		return object{"type": "pane_list", "panes": list}, nil
	case "workspace.list":
		for _, w := range s.Workspaces {
			info := object{"workspace_id": w.ID, "label": w.Label}
			if w.tokens != nil {
				info["tokens"] = w.tokens
			}
			list = append(list, info)
		}
		return object{"type": "workspace_list", "workspaces": list}, nil
	case "workspace.create":
		shell := &pane{Cwd: p.Cwd}
		err := s.addPane(s.addWorkspace(p.Label), shell, nil)
		return object{"type": "workspace_created", "root_pane": shell.info()}, err
	}
	replaced := first(s.Panes, func(pane *pane) bool { return pane.Tab == p.TabID })
	if replaced != nil {
		p.WorkspaceID = replaced.Workspace
	}
	w := first(s.Workspaces, func(w *workspace) bool { return w.ID == p.WorkspaceID })
	if w == nil {
		return nil, refusal("workspace_not_found")
	}
	if method == "workspace.report_metadata" {
		w.tokens = p.Tokens
		return ok, nil
	}
	if len(p.Root.Command) > 0 {
		if _, err := exec.LookPath(p.Root.Command[0]); err != nil {
			return nil, errors.Join(refusal("layout_apply_failed"), err)
		}
	}
	added := &pane{Label: p.Root.Label, Cwd: p.Root.Cwd}
	err := s.addPane(w, added, p.Root.Command)
	if err == nil && replaced != nil {
		err = s.tmux.Close(context.Background(), replaced.Backing)
	}
	root := object{"type": "pane", "pane_id": added.ID, "label": added.Label, "cwd": added.Cwd}
	return object{
		"type": "layout_apply", "layout": object{"workspace_id": w.ID, "tab_id": added.Tab, "root": root},
	}, err
}

var keys = map[string]sdk.Key{
	"Enter": sdk.KeyEnter, "Escape": sdk.KeyEscape, "ctrl+c": sdk.KeyCtrlC, "ctrl+d": sdk.KeyCtrlD,
	"ctrl+u":    sdk.KeyCtrlU,
	"alt+right": sdk.KeyAltRight,
}

func (s *server) handlePane(method string, target *pane, p params) (object, error) {
	ctx := context.Background()
	switch method {
	case "pane.get":
		return object{"type": "pane_info", "pane": target.info()}, nil
	case "pane.process_info":
		return object{
			"type": "pane_process_info", "process_info": object{"pane_id": target.ID, "shell_pid": target.Backing.PID},
		}, nil
	case "pane.read":
		text := strings.ReplaceAll(strings.TrimRight(target.view.Screen, "\n"), "\n", "\r\n")
		return object{"type": "pane_read", "read": object{
			"pane_id": target.ID, "workspace_id": target.Workspace, "tab_id": target.Tab, "text": text,
		}}, nil
	case "pane.move":
		target.formerIDs = append(target.formerIDs, target.ID)
		s.addWorkspace(p.Label).take(target)
		return object{"type": "pane_move", "move_result": object{"pane": target.info()}}, nil
	case "pane.close":
		return ok, s.tmux.Close(ctx, target.Backing)
	}
	if p.Text != "" && slices.Equal(p.Keys, []string{"Enter"}) {
		return ok, s.tmux.Submit(ctx, target.Backing, p.Text)
	}
	if p.Text != "" || len(p.Keys) != 1 || keys[p.Keys[0]] == "" {
		return nil, refusal("invalid_key")
	}
	return ok, s.tmux.Press(ctx, target.Backing, keys[p.Keys[0]])
}

func (p *pane) info() object {
	info := object{
		"pane_id": p.ID, "terminal_id": p.Terminal, "workspace_id": p.Workspace, "tab_id": p.Tab, "cwd": p.Cwd,
	}
	if p.Label != "" {
		info["label"] = p.Label
	}
	// tmux gives the host's name for the title of a pane that has set none.
	if host, _ := os.Hostname(); p.view.Title != "" && p.view.Title != p.lostTitle && p.view.Title != host {
		info["terminal_title"] = p.view.Title
	}
	return info
}
