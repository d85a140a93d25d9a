package proc

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"
)

// Hidden first arguments by which mam's own long-lived processes are known.
const (
	KeeperCommand     = "__keep"
	SupervisorCommand = "__supervise"
	BacklogCommand    = "__backlog"
	WatchdogCommand   = "__watchdog"
	// DetachedCommand precedes an ordinary command that must outlive the session that called it.
	DetachedCommand = "__detached"
)

// MarkVariable names the process on whose behalf another runs. It is inherited, so it still shows whose
// an orphan is that nobody has adopted: on macOS, or after its keeper was killed.
const MarkVariable = "MAM_STARTED_BY"

// Mark is the entry that a process puts in the environment of what it starts.
func (id ID) Mark() string { return fmt.Sprintf("%s=%d.%d", MarkVariable, id.PID, id.Start) }

// Family returns a process and its descendants.
//
// One of them that calls mam may start the supervisor, a backlog's run, their watchdogs or a multiplexer's server.
// Those serve other sessions, and are left out, as is the caller.
func (t Table) Family(root ID) []Info { return t.Tree(root, t.servesMam) }

func (t Table) servesMam(p Info) bool {
	return p.PID == os.Getpid() || p.runs(SupervisorCommand, BacklogCommand, WatchdogCommand, DetachedCommand) ||
		slices.ContainsFunc(t.Children(p.PID), func(child Info) bool { return child.runs(KeeperCommand) })
}

func (p Info) runs(commands ...string) bool {
	// All lead a process group, which spares reading the command lines of the others.
	if !p.Leader() {
		return false
	}
	argv := p.Argv()
	return len(argv) > 1 && slices.Contains(commands, argv[1])
}

// offspring returns all that a process has started, whether or not it still runs itself.
func (t Table) offspring(root ID) []Info {
	if root.PID <= 0 || root.Boot != boot() || root.Space != space() {
		return nil
	}
	all := t.Family(root)
	if len(all) > 0 {
		all = all[1:]
	}
	for _, p := range t.All {
		// Whoever has taken over an orphan was there before the root.
		adopter := t.byPID[p.Parent]
		if p.Start < root.Start || adopter.Start > root.Start || adopter.ID == root {
			continue
		}
		if slices.Contains(p.Environ(), root.Mark()) && !t.servesMam(p) {
			all = append(all, t.Family(p.ID)...)
		}
	}
	return all
}

// Work is what some processes have started.
type Work struct {
	// Own is theirs alone, and ends with them.
	Own []ID
	// Shared are servers that work for others too. What those run is in neither list.
	Shared []Info
}

// WorkOf finds what some processes have started, and whose it is. They are not part of it themselves.
func WorkOf(roots ...ID) (Work, error) { return workOf(roots, nil) }

// workOf takes some servers to be shared, whatever they look like now.
func workOf(roots, shared []ID) (Work, error) {
	table, err := Scan()
	if err != nil {
		return Work{}, err
	}
	var all []Info
	seen := map[ID]bool{}
	for _, root := range roots {
		for _, p := range table.offspring(root) {
			if !seen[p.ID] {
				all, seen[p.ID] = append(all, p), true
			}
		}
	}
	return table.divide(roots, shared, all), nil
}

// EndOwn ends those of some processes that are the own work of roots, and so spares a shared server and what it runs.
func EndOwn(ctx context.Context, grace time.Duration, some []ID, roots ...ID) error {
	work, err := WorkOf(roots...)
	End(ctx, grace, slices.DeleteFunc(work.Own, func(id ID) bool { return !slices.Contains(some, id) })...)
	return err
}

// SurvivorError is a process that cannot be ended.
type SurvivorError struct{ PID int }

func (e SurvivorError) Error() string { return fmt.Sprintf("process %d outlives SIGKILL", e.PID) }

// EndWork ends the own work of some processes, along with any that are known to be part of it.
// It returns the servers that it has left running.
func EndWork(ctx context.Context, grace time.Duration, known []ID, roots ...ID) ([]Info, error) {
	// A process may start another while it is being ended.
	const rounds = 10
	var shared []ID
	for round := 0; ; round++ {
		work, err := workOf(roots, shared)
		if err != nil {
			return nil, err
		}
		left := Await(ctx, 0, slices.Concat(work.Own, known)...)
		if len(left) == 0 {
			return work.Shared, nil
		}
		if round < rounds {
			left = End(ctx, grace, left...)
		}
		if len(left) > 0 {
			return work.Shared, SurvivorError{left[0].PID}
		}
		grace, shared = 0, IDs(work.Shared)
	}
}

// IDs returns the identity of each process.
func IDs(processes []Info) []ID {
	ids := make([]ID, len(processes))
	for i, p := range processes {
		ids[i] = p.ID
	}
	return ids
}
