//go:build chaos

package chaos

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk/example/store"
)

// role is what a process is to mam.
type role string

const (
	supervisors role = "supervisor"
	waiters     role = "waiter"
	submitters  role = "submitter"
	cancellers  role = "canceller"
	resumers    role = "resumer"
	reporters   role = "reporter"
	plugins     role = "plugin"
	agents      role = "agent"
	keepers     role = "keeper"
	wardens     role = "warden"
	runs        role = "run"
	watchdogs   role = "watchdog"
	followers   role = "follower"
	steerers    role = "steerer"
	tmuxServer  role = "tmux"
	herdrServer role = "herdr"
	// writers are in the middle of a transaction.
	writers role = "writer"

	// These strike an account, and no process.
	limits  role = "limit"
	logins  role = "login"
	outages role = "outage"
)

var setbacks = map[role]store.Kind{limits: store.Limited, logins: store.NeedsLogin, outages: store.APIError}

// fault kills a process, or freezes it for up to a time.
type fault struct {
	victim role
	freeze time.Duration
}

const (
	brief = 3 * time.Second
	// long outlasts mam's patience with a frozen supervisor, plugin or multiplexer.
	long = 14 * time.Second

	// stuck often outlasts the registry's wait for a lock.
	stuck = 30 * time.Second

	stepsPerFault = 3
)

// jobDeck holds each fault as often as it should come.
// Those that end many jobs at once are rare, so that most jobs get done.
var jobDeck = slices.Concat(
	slices.Repeat([]fault{{supervisors, 0}}, 4),
	slices.Repeat([]fault{
		{waiters, 0}, {submitters, 0}, {plugins, 0}, {supervisors, brief}, {waiters, long}, {submitters, brief},
		{agents, brief},
	}, 2),
	[]fault{
		{agents, 0}, {keepers, 0}, {reporters, 0}, {cancellers, 0}, {resumers, 0}, {tmuxServer, 0}, {herdrServer, 0},
		{supervisors, long}, {plugins, long}, {agents, long}, {keepers, long}, {reporters, brief}, {cancellers, brief},
		{resumers, brief}, {tmuxServer, brief}, {herdrServer, brief}, {tmuxServer, long}, {herdrServer, long},
		{writers, 0}, {writers, stuck}, {watchdogs, 0}, {watchdogs, long},
	},
)

// injectFaults deals a deck again and again. When it returns, nothing is frozen.
func (a *arena) injectFaults(ctx context.Context, deck []fault) {
	var striking sync.WaitGroup
	defer striking.Wait()
	for dice := a.dice("faults"); ; {
		for _, card := range dice.Perm(len(deck)) {
			for range stepsPerFault {
				select {
				case <-ctx.Done():
					return
				case <-a.steps:
				}
			}
			own := rand.New(rand.NewPCG(dice.Uint64(), 0))
			striking.Go(func() { a.strike(ctx, deck[card], own) })
		}
	}
}

func (a *arena) strike(ctx context.Context, f fault, dice *rand.Rand) {
	pause(ctx, upTo(dice, 300*time.Millisecond))
	frozenFor, pick := f.freeze/4+upTo(dice, f.freeze*3/4), dice.Int()
	if how, ok := setbacks[f.victim]; ok {
		a.spoil(ctx, a.accounts[pick%len(a.accounts)], how, frozenFor)
		return
	}
	signal, verb := syscall.SIGSTOP, "freeze "
	if f.freeze == 0 {
		signal, verb = syscall.SIGKILL, "kill "
	}
	var victim proc.ID
	// Most commands live for a moment only.
	struck := proc.Poll(ctx, 5*time.Second, func() bool {
		a.lull.RLock()
		defer a.lull.RUnlock()
		if found := a.playing(f.victim); len(found) > 0 {
			victim = found[pick%len(found)]
			victim.Signal(signal)
			a.faults.add(verb + string(f.victim))
		}
		return victim.PID != 0
	})
	if !struck || f.freeze == 0 {
		return
	}
	pause(ctx, frozenFor)
	victim.Signal(syscall.SIGCONT)
	// mam lets a frozen writer finish and then freezes it again, which may cross the first thaw.
	time.Sleep(brief)
	victim.Signal(syscall.SIGCONT)
}

// writer watches for a moment for a command that holds the registry's write lock.
// A frozen supervisor is simply replaced.
func (a *arena) writer() []proc.ID {
	index, err := os.Open(filepath.Join(a.State, "registry.db-shm"))
	if err != nil {
		return nil
	}
	defer index.Close()
	supervisor := a.Supervisor()
	for began := time.Now(); time.Since(began) < 200*time.Millisecond; time.Sleep(100 * time.Microsecond) {
		lock := unix.Flock_t{Type: unix.F_RDLCK}
		if unix.FcntlFlock(index.Fd(), unix.F_GETLK, &lock) != nil || lock.Type == unix.F_UNLCK ||
			int(lock.Pid) == supervisor.PID {
			continue
		}
		if p, err := proc.Find(int(lock.Pid)); err == nil {
			return []proc.ID{p.ID}
		}
	}
	return nil
}

// reporter watches for a moment for a report. One is over sooner than a scan, so it tries only the next pids.
func (a *arena) reporter() []proc.ID {
	probe := exec.Command("true")
	if probe.Run() != nil {
		return nil
	}
	for began := time.Now(); time.Since(began) < 200*time.Millisecond; time.Sleep(time.Millisecond) {
		for ahead := range 300 {
			p, err := proc.Find(probe.Process.Pid + ahead)
			if err == nil && a.roleOf(p.ID) == reporters && slices.Contains(p.Environ(), "HOME="+a.Home) {
				return []proc.ID{p.ID}
			}
		}
	}
	return nil
}

// playing returns this arena's processes in a role.
func (a *arena) playing(r role) []proc.ID {
	switch r {
	case writers:
		return a.writer()
	case reporters:
		return a.reporter()
	default:
		return slices.DeleteFunc(a.Processes(), func(id proc.ID) bool { return a.roleOf(id) != r })
	}
}

func (a *arena) roleOf(id proc.ID) role {
	argv := id.Argv()
	if len(argv) == 0 {
		return ""
	}
	program, line := filepath.Base(argv[0]), strings.Join(argv[1:], " ")
	switch {
	case strings.HasPrefix(program, "mam-plugin-"):
		return plugins
	case program == "mam-example-agent":
		return agents
	case strings.HasPrefix(program, "herdr") && strings.HasSuffix(line, "server"):
		return herdrServer
	case strings.HasPrefix(program, "tmux") && strings.Contains(line, a.servers[mux.Tmux].Mux.Dir):
		// The server keeps the arguments of the client that started it, and unlike a client it has panes.
		if table, _ := proc.Scan(); len(table.Children(id.PID)) > 0 {
			return tmuxServer
		}
	case argv[0] == filepath.Join(rig.Bin, "mam"):
		for command, r := range commandRoles {
			if strings.HasPrefix(line, command) {
				return r
			}
		}
	}
	return ""
}

var commandRoles = map[string]role{
	proc.SupervisorCommand: supervisors, proc.KeeperCommand: keepers, "report": reporters, "resume": resumers,
	"job wait": waiters, "job submit": submitters, "job cancel": cancellers,
	"__warden": wardens, proc.BacklogCommand: runs, "task run": followers, "task wait": followers,
	"task add": steerers, "task hold": steerers, "task release": steerers, "task cancel": steerers,
	"task retry": steerers, "task stop": steerers, proc.WatchdogCommand: watchdogs,
}

func upTo(dice *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(dice.Float64() * float64(most)).Round(time.Millisecond)
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
