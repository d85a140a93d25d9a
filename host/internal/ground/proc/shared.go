package proc

import (
	"slices"
	"time"
)

// Whoever first needs tmux, an agent's daemon or an SSH master starts it, and anyone may use it from then on.
// So a server's place in the process tree does not say whose work it does.

// socket is an open Unix socket. Its peer is zero unless it is connected.
type socket struct {
	id, peer uint64
	// named is set for one that listens at an address, or was accepted there.
	named bool
}

// divide sorts the processes that roots have started, which come parents first.
func (t Table) divide(roots, shared []ID, all []Info) Work {
	var sockets map[int][]socket
	own := map[uint64]bool{}
	if slices.ContainsFunc(all, t.detached) {
		sockets = socketsOf(slices.Concat(roots, IDs(all)))
	}
	for _, held := range sockets {
		for _, s := range held {
			own[s.id] = true
		}
	}
	outsider := func(s socket) bool { return s.named && s.peer != 0 && !own[s.peer] }

	var work Work
	sorted := map[ID]bool{}
	for _, p := range all {
		if sorted[p.ID] {
			continue
		}
		// Of a process whose sockets cannot be read, it cannot be said that it does not listen.
		held, known := sockets[p.PID]
		listens := !known || slices.ContainsFunc(held, func(s socket) bool { return s.named })
		if !t.detached(p) || !listens {
			work.Own = append(work.Own, p.ID)
			continue
		}
		served := t.Family(p.ID)
		first := t.firstTerminal(p)
		switch {
		case slices.Contains(shared, p.ID), slices.ContainsFunc(held, outsider):
		// A terminal outlives the client that asked for it, and nothing says who that was.
		case slices.ContainsFunc(served, func(q Info) bool { return q.device != 0 && !slices.Contains(first, q.ID) }):
			work.Own = append(work.Own, first...)
		default:
			work.Own = append(work.Own, p.ID)
			continue
		}
		work.Shared = append(work.Shared, p)
		for _, q := range served {
			sorted[q.ID] = true
		}
	}
	return work
}

// detached reports whether a process has cut itself loose from its starter, as a server does.
func (t Table) detached(p Info) bool { return p.device == 0 && p.Group != t.byPID[p.Parent].Group }

// firstTerminal returns what runs in the terminal that a server was started for, if that is still open.
func (t Table) firstTerminal(server Info) []ID {
	const atOnce = time.Second
	var first Info
	for _, child := range t.Children(server.PID) {
		if child.device != 0 && (first.PID == 0 || child.Start < first.Start) {
			first = child
		}
	}
	if first.PID == 0 || first.Started.Sub(server.Started) > atOnce {
		return nil
	}
	return IDs(t.Family(first.ID))
}
