package herdr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mam.local/mam/host/internal/edge/mux"
)

const (
	// Up to this many panes are asked for singly, as a list costs in proportion
	// to all that the server has.
	fewPanes = 4
	// The server reads screens one by one, but a call that meets its 100 ms nap
	// need not hold up the rest.
	parallelReads = 4
)

// Find returns the pane that has this id now. A moved pane answers to its old id too.
func (h *Herdr) Find(ctx context.Context, id string) (mux.Pane, error) {
	h = h.pinned()
	info, err := h.get(ctx, id)
	if err != nil {
		return mux.Pane{}, err
	}
	return h.withProcess(ctx, info)
}

func (h *Herdr) get(ctx context.Context, id string) (paneInfo, error) {
	if id == "" {
		return paneInfo{}, gone(id)
	}
	r, err := h.askPane(ctx, "pane.get", params{PaneID: id})
	return r.Pane, err
}

func (h *Herdr) withProcess(ctx context.Context, info paneInfo) (mux.Pane, error) {
	r, err := h.askPane(ctx, "pane.process_info", params{PaneID: info.ID})
	if err != nil {
		return mux.Pane{}, err
	}
	if r.Process.PID == 0 {
		return mux.Pane{}, gone(info.ID)
	}
	return mux.Pane{ID: info.ID, Terminal: info.Terminal, PID: r.Process.PID}, nil
}

func gone(id string) error { return fmt.Errorf("herdr pane %s: %w", id, mux.ErrGone) }

// confirm returns the pane under its present id, if it still runs its process.
func (h *Herdr) confirm(ctx context.Context, pane mux.Pane) (mux.Pane, error) {
	known, err := h.describe(ctx, []mux.Pane{pane})
	if err != nil {
		return mux.Pane{}, err
	}
	info, listed := match(pane, known)
	if !listed {
		return mux.Pane{}, gone(pane.ID)
	}
	now, err := h.withProcess(ctx, info)
	if err == nil && now.PID != pane.PID {
		return mux.Pane{}, gone(pane.ID)
	}
	return now, err
}

// describe returns what the server knows of these panes, and maybe of others.
func (h *Herdr) describe(ctx context.Context, panes []mux.Pane) ([]paneInfo, error) {
	var known []paneInfo
	if len(panes) <= fewPanes {
		for _, pane := range panes {
			info, err := h.get(ctx, pane.ID)
			if err != nil && !errors.Is(err, mux.ErrGone) {
				return nil, err
			}
			if err == nil && info.Terminal == pane.Terminal {
				known = append(known, info)
			}
		}
	}
	if len(known) == len(panes) {
		return known, nil
	}
	r, err := h.ask(ctx, "pane.list", params{})
	return r.Panes, err
}

// match goes first by the terminal, which a pane keeps when it moves.
func match(pane mux.Pane, known []paneInfo) (paneInfo, bool) {
	i := slices.IndexFunc(known, func(info paneInfo) bool { return info.Terminal == pane.Terminal })
	if i < 0 {
		i = slices.IndexFunc(known, func(info paneInfo) bool { return info.ID == pane.ID })
	}
	if i < 0 {
		return paneInfo{}, false
	}
	return known[i], true
}

// Look returns a view of each pane. It checks a pid only where the terminal has changed.
func (h *Herdr) Look(ctx context.Context, panes []mux.Pane) ([]mux.View, error) {
	h = h.pinned()
	known, err := h.describe(ctx, panes)
	if err != nil {
		return nil, err
	}
	views := make([]mux.View, len(panes))
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(parallelReads)
	for i, pane := range panes {
		reads.Go(func() (err error) {
			views[i], err = h.view(ctx, pane, known)
			if errors.Is(err, mux.ErrGone) {
				views[i], err = mux.View{Presence: mux.Gone}, nil
			}
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	return views, nil
}

func (h *Herdr) view(ctx context.Context, pane mux.Pane, known []paneInfo) (mux.View, error) {
	info, listed := match(pane, known)
	if !listed {
		return mux.View{Presence: mux.Gone}, nil
	}
	// A restart and a live update both rename every terminal. Only the update keeps the processes.
	if info.Terminal != pane.Terminal {
		r, err := h.askPane(ctx, "pane.process_info", params{PaneID: info.ID})
		if err != nil || r.Process.PID != pane.PID {
			return mux.View{Presence: mux.Replaced}, err
		}
	}
	r, err := h.askPane(ctx, "pane.read", params{PaneID: info.ID, Source: "visible", Format: "ansi"})
	return mux.View{
		Presence: mux.Present, Screen: strings.ReplaceAll(r.Read.Text, "\r\n", "\n"), Title: info.Title,
	}, err
}
