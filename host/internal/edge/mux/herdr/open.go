package herdr

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"mam.local/mam/host/internal/edge/mux"
)

// groupToken marks a workspace that mam made. A label would not do, since a user
// can give any workspace the same one.
const groupToken = "mam_group"

// Open runs a program in a new tab of its group's workspace.
func (h *Herdr) Open(ctx context.Context, spec mux.Spec) (mux.Pane, error) {
	if err := spec.Check(); err != nil {
		return mux.Pane{}, err
	}
	// JSON would change such bytes, and herdr swaps a missing folder for the home.
	if text := spec.Folder + " " + strings.Join(spec.Argv, " "); !utf8.ValidString(text) {
		return mux.Pane{}, fmt.Errorf("herdr takes only UTF-8 folders and arguments, unlike %q; set MAM_MUX=tmux", text)
	}
	h = h.pinned()
	if _, err := h.Version(ctx); err != nil {
		return mux.Pane{}, err
	}
	id, err := h.place(ctx, spec)
	if err != nil {
		return mux.Pane{}, err
	}
	pane, err := h.Find(ctx, id)
	// Neither of these may be passed on, since they promise that nothing was done.
	switch {
	case errors.Is(err, mux.ErrGone):
		return mux.Pane{}, fmt.Errorf("%s ended as soon as it started: %s", spec.Argv[0], err.Error())
	case errors.Is(err, mux.ErrUnreachable):
		return mux.Pane{}, fmt.Errorf("herdr went down just after it started %s: %s", spec.Argv[0], err.Error())
	}
	return pane, err
}

// place opens the pane and returns its id.
func (h *Herdr) place(ctx context.Context, spec mux.Spec) (string, error) {
	// Without turns, a team that starts together would get a workspace each.
	unlock, err := h.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()

	list, err := h.ask(ctx, "workspace.list", params{})
	if err != nil {
		return "", err
	}
	for _, workspace := range list.Workspaces {
		if workspace.Tokens[groupToken] != groupKey(spec.Group) {
			continue
		}
		// A workspace goes with its last pane, which may have ended just now.
		if id, err := h.apply(ctx, spec, params{WorkspaceID: workspace.ID}); !refusedWith(err, "workspace_not_found") {
			return id, err
		}
	}
	return h.placeInNewWorkspace(ctx, spec)
}

// groupKey fits any name into a token, which herdr would trim and cut short.
func groupKey(group string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(group))) }

func (h *Herdr) placeInNewWorkspace(ctx context.Context, spec mux.Spec) (id string, err error) {
	created, err := h.call(ctx, "workspace.create", params{
		Label: mux.Printable(spec.Group), Cwd: spec.Folder, Focus: new(false),
	})
	if err != nil {
		return "", err
	}
	// A new workspace comes with a shell, whose tab the program's replaces.
	shell := created.RootPane
	if shell.Tab == "" {
		return "", fmt.Errorf("herdr at %s made a workspace and did not name its tab; update mam", h.server.Socket)
	}
	_, err = h.call(ctx, "workspace.report_metadata", params{
		WorkspaceID: shell.Workspace, Source: "mam", Tokens: map[string]string{groupToken: groupKey(spec.Group)},
	})
	if err == nil {
		id, err = h.apply(ctx, spec, params{TabID: shell.Tab})
	}
	if err != nil && !errors.Is(err, mux.ErrNoAnswer) {
		// The first error is the one to tell; at worst a spare shell stays.
		_, _ = h.call(context.WithoutCancel(ctx), "pane.close", params{PaneID: shell.ID})
	}
	return id, err
}

func (h *Herdr) apply(ctx context.Context, spec mux.Spec, where params) (string, error) {
	where.TabLabel, where.Focus = mux.Printable(spec.Label), new(false)
	where.Root = &layoutPane{Type: "pane", Command: spec.Argv, Cwd: spec.Folder, Label: where.TabLabel}
	r, err := h.call(ctx, "layout.apply", where)
	return r.Layout.Root.ID, err
}
