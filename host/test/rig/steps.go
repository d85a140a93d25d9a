package rig

import (
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/edge/mux/backend"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/sdk"
)

// Create starts the example agent with these arguments of its own, and returns the session's name.
func (w *World) Create(agentArgs ...string) string {
	w.T.Helper()
	return strings.TrimSpace(w.OK(append([]string{"create", "--agent", "example", "--"}, agentArgs...)...).Stdout)
}

// Submit queues a job, and returns its id.
func (w *World) Submit(to, prompt string, flags ...string) string {
	w.T.Helper()
	return strings.TrimSpace(w.OK(append([]string{"job", "submit", "--to", to, "--prompt", prompt},
		flags...)...).Stdout)
}

// Do submits a job and waits for it.
func (w *World) Do(to, prompt string, flags ...string) Result {
	w.T.Helper()
	return w.Run(append([]string{"job", "submit", "--to", to, "--prompt", prompt, "--wait"}, flags...)...)
}

// Job returns all that is known of a job.
func (w *World) Job(id string) view.Dossier {
	w.T.Helper()
	return JSON[view.Dossier](w, "job", "show", id)
}

// Events returns a job's log.
func (w *World) Events(id string) []job.Event {
	w.T.Helper()
	return JSON[[]job.Event](w, "job", "logs", id)
}

// Logged counts a job's events that, written as "kind detail", hold these words.
func (w *World) Logged(id, words string) int {
	w.T.Helper()
	return len(slices.DeleteFunc(w.Events(id), func(e job.Event) bool {
		return !strings.Contains(string(e.Kind)+" "+e.Detail, words)
	}))
}

// AwaitEvent waits for such an event.
func (w *World) AwaitEvent(id, words string) {
	w.T.Helper()
	w.Await(fmt.Sprintf("%q in the log of %s", words, id), func() bool { return w.Logged(id, words) > 0 })
}

// Session returns a session's row of `mam status`.
func (w *World) Session(name string) view.Session {
	w.T.Helper()
	sessions := JSON[[]view.Session](w, "status")
	i := slices.IndexFunc(sessions, func(s view.Session) bool { return string(s.Name) == name })
	if i < 0 {
		w.T.Fatalf("no session %s in %+v", name, sessions)
	}
	return sessions[i]
}

// AwaitState waits until a session's agent is in a state.
func (w *World) AwaitState(name string, state sdk.State) {
	w.T.Helper()
	w.Await(fmt.Sprintf("%s to be %s", name, state), func() bool { return w.Session(name).State == state })
}

// AwaitScreen waits until a session's screen shows some words.
func (w *World) AwaitScreen(name, words string) {
	w.T.Helper()
	w.Await(fmt.Sprintf("%q on the screen of %s", words, name), func() bool {
		return strings.Contains(w.OK("peek", name).Stdout, words)
	})
}

// Agent returns a session's process.
func (w *World) Agent(name string) proc.Info {
	w.T.Helper()
	info, err := proc.Find(w.Session(name).PID)
	w.Must(err)
	return info
}

// Type puts a draft in the input box of a session in tmux, as a person would.
func (w *World) Type(name, draft string) {
	w.T.Helper()
	w.Mux.Tmux("send-keys", "-t", w.Session(name).Pane, "-l", draft)
}

// Enter presses Enter in a session's pane, after a line if one is given.
func (w *World) Enter(name, line string) {
	w.T.Helper()
	m := backend.New(w.Mux.Server)
	pane, err := m.Find(w.T.Context(), w.Session(name).Pane)
	w.Must(err)
	if line == "" {
		w.Must(m.Press(w.T.Context(), pane, sdk.KeyEnter))
	} else {
		w.Must(m.Submit(w.T.Context(), pane, line))
	}
}
