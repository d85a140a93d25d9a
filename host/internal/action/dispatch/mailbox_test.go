package dispatch_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/test/rig/sim"
)

// bystander starts a job that a fault must not harm, and returns the check that it then completes.
func bystander(w *sim.World) (unharmed func()) {
	w.Start("bystander", sim.Obeys)
	id := w.Submit("bystander", "started; work 1h")
	w.AwaitEvent(id, "started")
	return func() {
		w.T.Helper()
		w.Must(sim.Report(w.Job(id), job.Done, "unharmed"))
		w.Ends(id, "completed: unharmed")
	}
}

func eventFile(number int) string { return fmt.Sprintf("event-%04d.json", number) }

func event(id job.ID, kind job.Kind, detail string) []byte {
	return fmt.Appendf(nil, `{"schema_version":1,"job_id":%q,"event":%q,"detail":%q}`, id, kind, detail)
}

func TestADeletedMailboxIsMadeAgain(t *testing.T) {
	sim.Run(t, func(_ *testing.T, w *sim.World) {
		w.Start("a", sim.Obeys)
		id := w.Submit("a", "started; work 3s; progress afterwards; completed")
		w.AwaitEvent(id, "started")
		w.Must(os.RemoveAll(filepath.Join(w.Workspace, ".mam")))
		w.Ends(id, "completed")
		logged(w, id, "has been made again", 1)
		logged(w, id, "progress afterwards", 1)
	})
}

func TestNothingIsWrittenThroughALinkInTheWorkspace(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		w.Start("a", sim.Obeys)
		elsewhere := t.TempDir()
		w.Must(os.Symlink(elsewhere, filepath.Join(w.Workspace, ".mam")))
		_, err := w.Jobs.Submit(t.Context(), w.Request("a", "completed"))
		if said := fmt.Sprint(err); !strings.Contains(said, ".mam") || !strings.Contains(said, "is a link") {
			t.Errorf("got %v", err)
		}
		if entries, _ := os.ReadDir(elsewhere); len(entries) > 0 {
			t.Errorf("written through the link: %v", entries)
		}
	})
}

func TestADeletedFolderEndsItsJobsAndIsNotMadeAgain(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		unharmed, doomed := bystander(w), filepath.Join(w.Workspace, "doomed")
		w.Must(os.Mkdir(doomed, 0o700))
		w.Start("a", sim.Obeys)
		moveIn := func(_ *registry.Tx, s *session.Session) error {
			s.Spec.Folder = doomed
			return nil
		}
		_, err := w.Registry.ChangeSession(t.Context(), w.Session("a").ID, moveIn)
		w.Must(err)
		w.Terms.Idle = 2 * time.Second
		running, queued := w.Submit("a", "started; work 5s"), w.Submit("a", "completed")
		w.AwaitEvent(running, "started")
		w.Must(os.RemoveAll(doomed))
		w.Ends(running, "deadline_timeout", "mailbox cannot be read", doomed)
		unharmed()
		w.Ends(queued, "target_not_found", "mailbox cannot be made", doomed)
		if _, err := os.Stat(doomed); err == nil {
			t.Error("the folder is back")
		}
	})
}

func TestJunkLinksAndFIFOsInAMailboxAreNamedAndPassedOver(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		unharmed, j := bystander(w), w.Job(w.Submit(job.Human, "decide"))
		outside, ending := filepath.Join(t.TempDir(), "outside"), event(j.ID, job.Done, "through a link")
		w.Must(os.WriteFile(outside, ending, 0o600))
		for i, plant := range []func(path string) error{
			func(path string) error { return os.WriteFile(path, []byte("\x00\x1b[2Jjunk"), 0o600) },
			func(path string) error { return os.WriteFile(path, event("00000000", job.Done, "another's"), 0o600) },
			func(path string) error { return os.Symlink(outside, path) },
			func(path string) error { return syscall.Mkfifo(path, 0o600) },
			func(path string) error { return os.Mkdir(path, 0o700) },
		} {
			// With the supervisor at rest, each appears whole.
			w.Pass(0)
			w.Must(plant(filepath.Join(j.Mailbox(), eventFile(i+1))))
			w.Must(plant(filepath.Join(j.Mailbox(), "ending.json")))
			w.AwaitEvent(j.ID, eventFile(i+1)+" was ignored")
			logged(w, j.ID, "ending.json was ignored", i+1)
		}
		unharmed()
		w.Must(sim.Report(j, job.Done, "the real one"))
		w.Ends(j.ID, "completed: the real one")
		logged(w, j.ID, "through a link", 0)
		if now, _ := os.ReadFile(outside); string(now) != string(ending) {
			t.Errorf("written through the link: %q", now)
		}
	})
}

func TestAFloodedMailboxIsCutOffAndItsJobCanStillEnd(t *testing.T) {
	sim.Run(t, func(t *testing.T, w *sim.World) {
		unharmed, j := bystander(w), w.Job(w.Submit(job.Human, "decide"))
		flood := filepath.Join(w.Workspace, "flood")
		w.Must(os.WriteFile(flood, event(j.ID, job.Progress, "flood"), 0o600))
		for i := range 3 * mailbox.MaxEvents {
			w.Must(os.Link(flood, filepath.Join(j.Mailbox(), eventFile(i+1))))
		}
		unharmed()
		if err := sim.Report(j, job.Progress, ""); !strings.Contains(fmt.Sprint(err), "limit of 1000 events") {
			t.Errorf("got %v", err)
		}
		w.Must(sim.Report(j, job.Done, "still afloat"))
		w.Ends(j.ID, "completed: still afloat")
		logged(w, j.ID, "flood", mailbox.MaxEvents)
	})
}
