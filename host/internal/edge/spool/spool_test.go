package spool

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/sdk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func heard(t *testing.T) (s Spool, stop func()) {
	s = In(t.TempDir())
	must(t, s.Make())
	l, err := s.Listen()
	must(t, err)
	t.Cleanup(l.Close)
	return s, l.Close
}

func call(t *testing.T, s Spool, mode, payload string) string {
	var out strings.Builder
	s.Call(t.Context(), []string{mode}, strings.NewReader(payload), &out)
	return out.String()
}

// asked starts a spool's first hook, which waits, and returns what it will print.
func asked(t *testing.T, s Spool) <-chan string {
	printed := make(chan string, 1)
	go func() { printed <- call(t, s, ask, "may I?") }()
	if !proc.Poll(t.Context(), time.Minute, func() bool { return s.read().last == 1 && s.waiting(1) }) {
		t.Fatal("the hook does not wait")
	}
	return printed
}

func TestASpoolKeepsTheLatestAndThoseThatWait(t *testing.T) {
	s, _ := heard(t)
	printed := asked(t, s)
	var hooks sync.WaitGroup
	for range 4 {
		hooks.Go(func() {
			for range 10 {
				call(t, s, "tell", "\x00\xff")
			}
		})
	}
	hooks.Wait()
	got := s.Signals()
	if len(got) != 1+sdk.MaxSignals || !got[0].Waiting || got[1].ID != 26 || string(got[1].Payload) != "\x00\xff" {
		t.Fatalf("got %+v", got)
	}
	s.LetGo(1)
	if said := <-printed; said != "" {
		t.Errorf("a hook that was let go printed %q", said)
	}
	for range 3 {
		call(t, s, "tell", strings.Repeat("x", 3*sdk.MaxPayload))
	}
	if got := s.Signals(); len(got) != 2 || got[1].ID != 44 || len(got[1].Payload) != sdk.MaxPayload {
		t.Errorf("%d large signals are kept", len(got))
	}
	if files, _ := filepath.Glob(string(s) + "/*"); len(files) != 2 {
		t.Errorf("the spool holds %q", files)
	}
}

func TestOfManyRepliesExactlyOneIsTaken(t *testing.T) {
	s, _ := heard(t)
	printed := asked(t, s)
	var taken atomic.Int64
	var repliers sync.WaitGroup
	for n := range int64(8) {
		repliers.Go(func() {
			err := s.Reply(1, fmt.Append(nil, 100+n))
			if err == nil {
				taken.Add(100 + n)
			} else if !errors.Is(err, ErrNotWaiting) {
				t.Error(err)
			}
		})
	}
	repliers.Wait()
	if said := <-printed; said != fmt.Sprint(taken.Load()) || s.Signals()[0].Waiting {
		t.Errorf("the hook printed %q, and the replies that were taken add up to %d", said, taken.Load())
	}
}

func TestAHookNeverWaitsForNobody(t *testing.T) {
	s, stop := heard(t)
	synctest.Test(t, func(t *testing.T) {
		printed := asked(t, s)
		time.Sleep(2 * unheardWait)
		stop()
		time.Sleep(unheardWait / 2)
		if !s.waiting(1) {
			t.Error("the hook has not waited for a supervisor to come back")
		}
		<-printed
		began := time.Now()
		for _, unheard := range []Spool{s, "", s + "/absent"} {
			call(t, unheard, ask, "may I?")
		}
		if got := s.Signals(); time.Since(began) != 0 || len(got) != 2 || got[0].Waiting || got[1].Waiting {
			t.Errorf("after %s: %+v", time.Since(began), got)
		}
	})
}

func TestARemovedSpoolEndsItsHooksAndStaysRemoved(t *testing.T) {
	s, _ := heard(t)
	printed := asked(t, s)
	must(t, s.Remove())
	<-printed
	call(t, s, "tell", "late")
	must(t, s.Remove())
	if s.Attached() {
		t.Error("the spool is back")
	}
}

func TestForgettingLeavesNoTraceAndKeepsTheCount(t *testing.T) {
	s, _ := heard(t)
	printed := asked(t, s)
	must(t, s.Reply(1, []byte("secret")))
	<-printed
	call(t, s, "tell", "other")
	must(t, s.Forget(t.Context(), func(payload []byte) bool { return bytes.Contains(payload, []byte("may")) }))
	call(t, s, "tell", "next")
	if got := s.Signals(); len(got) != 2 || got[1].ID != 3 || exists(s.replyTo(1)) {
		t.Errorf("got %+v", got)
	}
}

func TestALogThatWasCutShortGivesWhatIsWhole(t *testing.T) {
	s, _ := heard(t)
	call(t, s, "tell", "one")
	call(t, s, "tell", "two")
	whole := s.read().encode()
	for size := range len(whole) {
		must(t, os.WriteFile(filepath.Join(string(s), logFile), whole[:size], 0o600))
		if got := s.Signals(); len(got) > 1 || len(got) == 1 && string(got[0].Payload) != "one" {
			t.Fatalf("%d bytes give %+v", size, got)
		}
	}
}
