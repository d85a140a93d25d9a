package dispatch_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/report"
	"mam.local/mam/host/test/rig/sim"
	"mam.local/mam/sdk"
)

var errNoSupervisor = errors.New("none can start")

func say(w *sim.World, id job.ID, note string) {
	w.T.Helper()
	_, err := w.Jobs.Say(w.T.Context(), w.Job(id), note)
	w.Must(err)
}

// shown reports as an agent does, and fails the test unless that shows it just these notes.
func shown(w *sim.World, id job.ID, kind job.Kind, want ...string) {
	w.T.Helper()
	receipt, err := report.Options{Mailbox: w.Job(id).Mailbox(), Event: string(kind)}.Run(w.T.Context())
	if withheld, ok := errors.AsType[*mailbox.WithheldError](err); ok {
		receipt.Notes, err = withheld.Notes, nil
	}
	if err != nil || !slices.Equal(receipt.Notes, want) {
		w.T.Errorf("%s showed %q, want %q (error: %v)", kind, receipt.Notes, want, err)
	}
}

func TestEachNoteIsShownOnceAndBeforeTheJobCanCompleteEvenWithNoSupervisor(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		agent := w.Start("a", sim.Obeys)
		w.Submit("a", "work 2s; completed")
		id := w.Submit("a", "work 1h")
		say(w, id, "while queued")
		w.AwaitEvent(id, "delivered")
		w.Supervisor.Forbid(errNoSupervisor)
		shown(w, id, job.Started, "while queued")
		shown(w, id, job.Progress)
		say(w, id, "one")
		say(w, id, "two")
		shown(w, id, job.Done, "one", "two")
		if j, err := w.Jobs.Collect(t.Context(), w.Job(id)); !j.Open() {
			t.Fatalf("it has completed: %+v, %v", j, err)
		}
		shown(w, id, job.Done)
		_, err := w.Jobs.Say(t.Context(), w.Job(id), "three")
		if err == nil || !strings.Contains(err.Error(), "too late") {
			t.Errorf("got %v", err)
		}
		w.Ends(id, "completed")
		logged(w, id, "was not given the last 1 of your 4 notes", 1)
		typed(w, agent, "note-", 0)
	})
}

func TestAnIdleAgentIsPointedAtItsNotesInOrderButNotAtADialogOrOverADraft(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		agent := w.Start("a", sim.Obeys)
		id := w.Submit("a", "started; ask rm x")
		w.AwaitEvent(id, "stalled:blocked")
		say(w, id, "!one")
		say(w, id, "/two")
		w.Pass(3 * time.Second)
		agent.Set(func(s *sim.State) {
			s.Close(sdk.Allow)
			s.Box.Text = "my own words"
		})
		w.Pass(3 * time.Second)
		typed(w, agent, "", 1)
		w.Must(os.RemoveAll(w.Job(id).Mailbox()))
		w.AwaitEvent(id, "made again")
		agent.Set(func(s *sim.State) { s.Box.Text = "" })
		w.Await("both pointers", func() bool { return len(agent.Typed("note-")) == 2 })
		note, err := os.ReadFile(filepath.Join(w.Job(id).Mailbox(), "note-2.md"))
		if string(note) != "/two" || !strings.Contains(agent.Typed("note-")[1], "note-2.md") {
			t.Errorf("the note is %q (error: %v), after %q", note, err, agent.Typed(""))
		}
		shown(w, id, job.Done)
		w.Ends(id, "completed")
		logged(w, id, "too late", 0)
	})
}

func TestThePersonIsToldOfANoteThatAFailingAgentNeverGot(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Start("a", sim.Obeys)
		id := w.Submit("a", "started; work 5s; error no luck")
		w.AwaitEvent(id, "started")
		say(w, id, "try the other way")
		w.Ends(id, "error: no luck")
		toldOnce(w, "came too late")
	})
}
