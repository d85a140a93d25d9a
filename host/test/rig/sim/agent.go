package sim

import (
	"cmp"
	"context"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/sdk"
)

// Agent plays a coding agent. Its process is real and does nothing, so that its life and death are the kernel's.
type Agent struct {
	Name    session.Name
	w       *World
	script  Script
	process *exec.Cmd
	turns   sync.WaitGroup

	mu    sync.Mutex
	state State
	// interrupt ends the present turn.
	interrupt context.CancelFunc
	typed     []string
}

// State is what can be seen of an agent, and how it takes keys.
type State struct {
	sdk.Observation
	Screen       string
	Background   bool
	Conversation sdk.Discovery
	Usage        sdk.Usage
	// Err makes every look fail. TypeErr makes every stroke fail, with nothing typed.
	Err, TypeErr error
	// LostEnters is how many of the next Enters it misses.
	LostEnters int
	// Answers are those that its dialogs have had.
	Answers []string
}

// Close closes the agent's dialog with an answer, as a person in its pane could.
func (s *State) Close(answer string) {
	s.State, s.Detail, s.Dialog, s.Answers = sdk.StateWorking, "", sdk.Dialog{}, append(s.Answers, answer)
}

// The agent's keys.
var keys = sdk.Keys{
	Interrupt: []sdk.Stroke{{Key: sdk.KeyEscape}},
	Clear:     []sdk.Stroke{{Key: sdk.KeyCtrlU}},
	Exit:      []sdk.Stroke{{Line: "/exit"}},
}

// Start registers a running session in the workspace, whose agent runs a script for each line that it is given.
func (w *World) Start(name session.Name, script Script, roles ...session.Role) *Agent {
	w.T.Helper()
	now := time.Now().UTC()
	s := session.Session{
		Workspace: w.Workspace, Name: name, Created: now,
		Spec: session.Spec{Agent: "sim", Roles: roles, Folder: w.Workspace, Permissions: sdk.PermissionsAuto},
	}
	w.Must(w.Registry.Update(w.T.Context(), func(tx *registry.Tx) error { return tx.AddSession(w.T.Context(), &s) }))
	return w.Restart(name, script)
}

// Restart gives a session a new agent, as a resume does.
func (w *World) Restart(name session.Name, script Script) *Agent {
	w.T.Helper()
	a := &Agent{Name: name, w: w, script: script, process: exec.Command("cat"), interrupt: func() {}}
	a.state.Observation = sdk.Observation{State: sdk.StateIdle, Box: sdk.Box{Readable: true}}
	// The pipe closes with the test's process, however that ends.
	_, err := a.process.StdinPipe()
	w.Must(err)
	w.Must(a.process.Start())
	info, err := proc.Find(a.process.Process.Pid)
	w.Must(err)
	w.Panes.mu.Lock()
	w.Panes.agents[info.ID] = a
	w.Panes.mu.Unlock()
	id := w.Session(name).ID
	_, err = w.Registry.ChangeSession(w.T.Context(), id, func(_ *registry.Tx, s *session.Session) error {
		s.Become(session.Running, "", time.Now().UTC())
		s.Run = session.Run{
			Server: session.Server{Kind: "sim"}, Pane: session.Pane{ID: string(name)},
			Agent: info.ID, Mam: mam, Keys: keys,
		}
		return nil
	})
	w.Must(err)
	return a
}

// Set reads or changes the agent's state.
func (a *Agent) Set(change func(*State)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.state)
}

// Typed returns every line and key that mam has sent and that holds some words.
func (a *Agent) Typed(words string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.typed), func(line string) bool { return !strings.Contains(line, words) })
}

// Freeze suspends the agent's process. Its script goes on.
func (a *Agent) Freeze() {
	a.w.Must(a.process.Process.Signal(unix.SIGSTOP))
	_, err := unix.Wait4(a.process.Process.Pid, nil, unix.WUNTRACED, nil)
	a.w.Must(err)
}

// Thaw lets it run again.
func (a *Agent) Thaw() { a.w.Must(a.process.Process.Signal(unix.SIGCONT)) }

// Die ends the agent, and its turn.
func (a *Agent) Die() {
	a.mu.Lock()
	a.exit()
	a.mu.Unlock()
	a.turns.Wait()
}

func (a *Agent) exit() {
	a.interrupt()
	if a.process.Process.Kill() == nil {
		_ = a.process.Wait() // it was killed
	}
}

func (a *Agent) take(stroke sdk.Stroke) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.state.TypeErr != nil {
		return a.state.TypeErr
	}
	a.typed = append(a.typed, cmp.Or(stroke.Line, string(stroke.Key)))
	a.state.Box.Text += stroke.Line
	switch {
	case stroke.Key == sdk.KeyEscape:
		a.interrupt()
	case stroke.Key == sdk.KeyCtrlU:
		a.state.Box.Text = ""
	case stroke.Line == "" && stroke.Key != sdk.KeyEnter:
	case a.state.LostEnters > 0:
		a.state.LostEnters--
	case a.state.Box.Text == keys.Exit[0].Line:
		a.exit()
	default:
		a.begin(a.state.Box.Text)
	}
	return nil
}

// begin starts a turn. Afterwards the agent is idle, unless its script has left it in another state.
func (a *Agent) begin(line string) {
	ctx, interrupt := context.WithCancel(context.Background())
	a.interrupt = interrupt
	a.state.Observation = sdk.Observation{
		State: sdk.StateWorking, Box: sdk.Box{Readable: true}, Denials: a.state.Denials,
	}
	a.turns.Go(func() {
		defer interrupt()
		a.script(Turn{Agent: a, Line: line, ctx: ctx})
		a.Set(func(s *State) {
			if s.State == sdk.StateWorking {
				s.State = sdk.StateIdle
			}
		})
	})
}
