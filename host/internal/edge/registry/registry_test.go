package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/cryptotest"
	"time"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/session"
)

// TestMain lets this binary be another process that opens a registry and adds a job.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "hold" {
		fmt.Println(hold(os.Args[2], os.Args[3]))
		return
	}
	if len(os.Args) != 3 || os.Args[1] != "add" {
		os.Exit(m.Run())
	}
	ctx := context.Background()
	r, err := Open(ctx, os.Args[2])
	if err == nil {
		err = errors.Join(r.Update(ctx, func(tx *Tx) error {
			_, err := tx.AddJob(ctx, job.Job{Session: 1}, nil)
			return err
		}), r.Close())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Registry {
	t.Helper()
	r, err := Open(t.Context(), dir)
	must(t, err)
	t.Cleanup(func() { r.Close() })
	return r
}

func add(t *testing.T, r *Registry, workspace string, to session.ID) job.ID {
	t.Helper()
	var j job.Job
	must(t, r.Update(t.Context(), func(tx *Tx) (err error) {
		j, err = tx.AddJob(t.Context(), job.Job{Workspace: workspace, Session: to}, []byte("\uFEFF할 일\r\n"))
		return err
	}))
	return j.ID
}

func cancel(t *testing.T, r *Registry, id job.ID) {
	t.Helper()
	_, err := r.ChangeJob(t.Context(), id, func(_ *Tx, c *job.Change) error {
		c.End(job.Cancellation(""))
		return nil
	})
	must(t, err)
}

func TestProcessesThatOpenFirstTogetherShareOnePrivateRegistry(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a b?c#%41 한글", "state")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "add", dir)
			cmd.Env = []string{"GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + t.TempDir()}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	wg.Wait()
	r := open(t, dir)
	must(t, r.Check(t.Context()))
	if queue, err := r.Queue(t.Context(), 1); len(queue) != 8 {
		t.Errorf("%d jobs, %v", len(queue), err)
	}
	for path, want := range map[string]os.FileMode{
		dir: 0o700, r.Path(): 0o600, r.Path() + "-wal": 0o600, r.Path() + "-shm": 0o600,
	} {
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestNewerOrDamagedRegistryIsRefusedAndLeftAlone(t *testing.T) {
	r := open(t, t.TempDir())
	_, err := r.run(t.Context(), "PRAGMA user_version = 999")
	must(t, errors.Join(err, r.Close()))
	newer, err := os.ReadFile(r.Path())
	must(t, err)
	for want, content := range map[string][]byte{"upgrade mam": newer, "damaged": bytes.Repeat([]byte("junk"), 2000)} {
		must(t, os.WriteFile(r.Path(), content, 0o600))
		_, err := Open(t.Context(), r.Dir())
		if after, _ := os.ReadFile(r.Path()); err == nil || !strings.Contains(err.Error(), want) ||
			!bytes.Equal(after, content) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestTakenIDIsDrawnAgain(t *testing.T) {
	r := open(t, t.TempDir())
	cryptotest.SetGlobalRandom(t, 1)
	drawn := []job.ID{drawID(), drawID()}
	for _, want := range drawn {
		cryptotest.SetGlobalRandom(t, 1)
		if got := add(t, r, "/w", 1); got != want {
			t.Errorf("got %s of %v", got, drawn)
		}
	}
}

func TestQueuesAndListingsKeepTheirOrder(t *testing.T) {
	r, ctx := open(t, t.TempDir()), t.Context()
	a, b, c, d, other := add(t, r, "/w", 1), add(t, r, "/w", 1), add(t, r, "/w", 1), add(t, r, "/w",
		1), add(t, r, "/x", 2)
	cancel(t, r, a)
	cancel(t, r, d)
	expect := func(want ...job.ID) func([]job.Job, error) {
		return func(jobs []job.Job, err error) {
			t.Helper()
			if err != nil || !slices.EqualFunc(jobs, want, func(j job.Job, id job.ID) bool { return j.ID == id }) {
				t.Errorf("want %v, got %+v, %v", want, jobs, err)
			}
		}
	}
	expect(b, c)(r.Queue(ctx, 1))
	expect(b, c, d)(r.Jobs(ctx, "/w", 1))
	expect(a, b, c, d, other)(r.Jobs(ctx, Everywhere, -1))
	if heads, err := r.Heads(ctx); len(heads) != 2 || !slices.Contains(heads, b) || !slices.Contains(heads, other) {
		t.Errorf("heads %v, %v", heads, err)
	}
	if events, err := r.Events(ctx, a, 1); len(events) != 1 || events[0].Kind != job.CalledOff {
		t.Errorf("events %+v, %v", events, err)
	}
	if prompt, err := r.Text(ctx, a, Prompt); string(prompt) != "\uFEFF할 일\r\n" {
		t.Errorf("prompt %q, %v", prompt, err)
	}
}

func TestFailedChangeStoresNothing(t *testing.T) {
	r, refused := open(t, t.TempDir()), errors.New("refused")
	id := add(t, r, "/w", 1)
	_, err := r.ChangeJob(t.Context(), id, func(tx *Tx, c *job.Change) error {
		c.End(job.Cancellation(""))
		return errors.Join(tx.SaveText(t.Context(), id, Result, []byte("x")), refused)
	})
	j, _ := r.Job(t.Context(), id)
	if result, _ := r.Text(t.Context(), id, Result); !errors.Is(err, refused) || !j.Open() || result != nil {
		t.Errorf("%v, %s, %q", err, j.Status, result)
	}
}

func TestNameIsUniqueInAWorkspaceAndAKeyIsNeverReused(t *testing.T) {
	r, ctx := open(t, t.TempDir()), t.Context()
	register := func(workspace string) (session.ID, error) {
		s := session.Session{Workspace: workspace, Name: "a", Conversations: []session.Conversation{{ID: "abc"}}}
		err := r.Update(ctx, func(tx *Tx) error { return tx.AddSession(ctx, &s) })
		return s.ID, err
	}
	_, err := register("/w")
	must(t, err)
	if _, err := register("/w"); err == nil {
		t.Error("a name was taken twice")
	}
	removed, err := register("/x")
	must(t, errors.Join(err, r.Update(ctx, func(tx *Tx) error { return tx.RemoveSession(ctx, removed) })))
	if _, err := r.SessionNamed(ctx, "/x", "a"); !errors.Is(err, ErrNotFound) {
		t.Errorf("once removed: %v", err)
	}
	if again, err := register("/x"); err != nil || again == removed {
		t.Errorf("key %d, %v", again, err)
	}
	if holders, err := r.SessionsThatHeld(ctx, "ABC"); len(holders) != 2 {
		t.Errorf("holders %+v, %v", holders, err)
	}
}

func TestBellsReachEveryListenerAndForgetTheDead(t *testing.T) {
	r := open(t, t.TempDir())
	id := add(t, r, "/w", 1)
	var listeners []Listener
	for _, bell := range []Bell{Work, Work, News} {
		l, err := r.Listen(bell)
		must(t, err)
		defer l.Close()
		listeners = append(listeners, l)
	}
	bells := fifos{r.Dir()}.dir(Work)
	dead, full := filepath.Join(bells, "0dead"), filepath.Join(bells, "0full")
	must(t, errors.Join(syscall.Mkfifo(dead, 0o600), syscall.Mkfifo(full, 0o600)))
	fd, err := syscall.Open(full, syscall.O_RDWR|syscall.O_NONBLOCK, 0)
	must(t, err)
	defer syscall.Close(fd)
	for err == nil {
		_, err = syscall.Write(fd, make([]byte, 512))
	}
	cancel(t, open(t, r.Dir()), id)
	for i, l := range listeners {
		select {
		case <-l.C:
		case <-time.After(20 * time.Second):
			t.Fatalf("listener %d heard nothing", i)
		}
	}
	if left, _ := os.ReadDir(bells); len(left) != 3 || left[0].Name() == "0dead" {
		t.Errorf("left %v", left)
	}
}
