package sim

import (
	"fmt"
	"slices"
	"strings"

	"mam.local/mam/host/internal/action/dispatch"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// Request returns a request for a job on the world's terms.
func (w *World) Request(to session.Name, prompt string) dispatch.Request {
	return dispatch.Request{Workspace: w.Workspace, Folder: w.Workspace, To: to, Prompt: []byte(prompt), Terms: w.Terms}
}

// Submit queues a job on the world's terms.
func (w *World) Submit(to session.Name, prompt string) job.ID {
	w.T.Helper()
	return w.Send(w.Request(to, prompt))
}

// Send queues a job and, like any command, leaves a supervisor behind if it can.
func (w *World) Send(req dispatch.Request) job.ID {
	w.T.Helper()
	j, err := w.Jobs.Submit(w.T.Context(), req)
	w.Must(err)
	_ = w.Supervisor.Ensure(w.T.Context()) // it fails only if the test has forbidden it
	return j.ID
}

// Job returns a job as it is stored now.
func (w *World) Job(id job.ID) job.Job {
	w.T.Helper()
	j, err := w.Registry.Job(w.T.Context(), id)
	w.Must(err)
	return j
}

// Text returns one of a job's texts, such as its result.
func (w *World) Text(id job.ID, kind registry.Text) string {
	w.T.Helper()
	text, err := w.Registry.Text(w.T.Context(), id, kind)
	w.Must(err)
	return string(text)
}

// Story returns a job's log, each event as "kind detail".
func (w *World) Story(id job.ID) (lines []string) {
	w.T.Helper()
	events, err := w.Registry.Events(w.T.Context(), id, 0)
	w.Must(err)
	for _, e := range events {
		lines = append(lines, string(e.Kind)+" "+e.Detail)
	}
	return lines
}

// Count counts the lines of a job's story that hold some words.
func (w *World) Count(id job.ID, words string) int {
	w.T.Helper()
	return len(slices.DeleteFunc(w.Story(id), func(line string) bool { return !strings.Contains(line, words) }))
}

// AwaitEvent waits for a line of a job's story that holds some words.
func (w *World) AwaitEvent(id job.ID, words string) {
	w.T.Helper()
	w.Await(fmt.Sprintf("%q in the log of %s", words, id), func() bool { return w.Count(id, words) > 0 })
}

// Ends waits for a job to end, and fails the test unless its status, label and detail hold each of the words.
func (w *World) Ends(id job.ID, words ...string) job.Job {
	w.T.Helper()
	w.Await("job "+string(id)+" to end", func() bool { return !w.Job(id).Open() })
	j := w.Job(id)
	ending := j.Status.With(j.Label) + ": " + j.Detail
	if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(ending, word) }) {
		w.T.Fatalf("job %s ended %q, want %q:\n%s", id, ending, words, strings.Join(w.Story(id), "\n"))
	}
	return j
}

// Session returns a session as it is stored now.
func (w *World) Session(name session.Name) session.Session {
	w.T.Helper()
	s, err := w.Registry.SessionNamed(w.T.Context(), w.Workspace, name)
	w.Must(err)
	return s
}
