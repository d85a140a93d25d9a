package mailbox_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/ground/nofollow"
	"mam.local/mam/host/internal/rule/job"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T) (path string, host *mailbox.Box) {
	t.Helper()
	j := job.Job{ID: "0a1b2c3d", Folder: t.TempDir()}
	must(t, mailbox.Create(j, []byte("brief")))
	host, err := mailbox.Open(j)
	must(t, err)
	t.Cleanup(func() { host.Close() })
	return j.Mailbox(), host
}

func report(path string, r mailbox.Report) error {
	box, err := mailbox.OpenPath(path)
	if err != nil {
		return err
	}
	defer box.Close()
	_, err = box.Report(r)
	return err
}

func read(t *testing.T, host *mailbox.Box, heard int) mailbox.Mail {
	t.Helper()
	mail, err := host.Read(heard, true)
	must(t, err)
	return mail
}

func TestReportsArriveInOrderWithTheResultFile(t *testing.T) {
	path, host := create(t)
	must(t, errors.Join(report(path, mailbox.Report{Kind: job.Started}),
		report(path, mailbox.Report{Kind: job.Progress, Detail: "\x1b[2J절반"}),
		os.WriteFile(path+"/result.md", []byte("답\r\n"), 0o600), report(path, mailbox.Report{Kind: job.Done})))
	mail := read(t, host, 1)
	if len(mail.Letters) != 1 || mail.Letters[0].Event.Detail != "절반" || mail.Ending.Seq != 3 ||
		mail.Ending.Data.Result != "답\r\n" {
		t.Errorf("%+v, ending %+v", mail, mail.Ending)
	}
	if ignore, _ := os.ReadFile(path + "/../../.gitignore"); string(ignore) != "*\n" {
		t.Errorf(".gitignore holds %q", ignore)
	}
}

func TestOneOfRacingEndingsWinsAndLosersAreToldAndKept(t *testing.T) {
	for round := range 15 {
		path, host := create(t)
		if round%3 > 0 {
			// Each racer has to set this aside, and none may take the winner's ending for it.
			must(t, os.WriteFile(path+"/ending.json", []byte(`{"detail":"`+strings.Repeat("x", 100<<10)), 0o600))
		}
		errs := make([]error, 6)
		var claimed error
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() {
				errs[i] = report(path, mailbox.Report{
					Kind: job.Done, Detail: fmt.Sprint(i), Result: fmt.Append(nil, i),
				})
			})
		}
		wg.Go(func() { claimed = host.Claim(job.Cancellation("host")) })
		wg.Wait()
		must(t, claimed)
		mail := read(t, host, 0)
		if mail.Ending == nil {
			t.Fatalf("round %d: the ending is lost", round)
		}
		first := mail.Ending.AsEnding()
		for i, err := range errs {
			name := fmt.Sprint(i)
			if name == first.Detail {
				must(t, err)
				continue
			}
			at := slices.IndexFunc(mail.Letters, func(l mailbox.Letter) bool {
				return l.Event.Detail == name && l.Event.Data.Refused
			})
			if ended, ok := errors.AsType[*mailbox.EndedError](err); !ok || ended.First != first || at < 0 {
				t.Fatalf("round %d: %s won, and %d was told %v", round, first.Detail, i, err)
			}
			if kept, _ := os.ReadFile(filepath.Join(path, mail.Letters[at].Event.Data.File)); string(kept) != name {
				t.Fatalf("the result of %d was kept as %q", i, kept)
			}
		}
	}
}

func TestHostsEndingIsToldToALateReporter(t *testing.T) {
	path, host := create(t)
	ending := job.Because(job.WallClockTimeout, "spent")
	must(t, host.Claim(ending))
	err := report(path, mailbox.Report{Kind: job.Progress})
	if mail := read(t, host, 0); err == nil || !strings.Contains(err.Error(), "wall_clock_timeout") ||
		mail.Ending.AsEnding() != ending || len(mail.Letters) != 1 {
		t.Errorf("%v, %+v", err, mail)
	}
}

func TestJunkIsNamedAndBlocksNothing(t *testing.T) {
	const valid = `{"schema_version":1,"job_id":"0a1b2c3d","event":"completed"}`
	file := func(content string) func(string) error {
		return func(path string) error { return os.WriteFile(path, []byte(content), 0o600) }
	}
	outside := filepath.Join(t.TempDir(), "event")
	must(t, file(valid)(outside))
	for name, plant := range map[string]func(string) error{
		"link":         func(path string) error { return os.Symlink(outside, path) },
		"FIFO":         func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"folder":       func(path string) error { return os.Mkdir(path, 0o700) },
		"huge":         func(path string) error { return errors.Join(file(valid)(path), os.Truncate(path, 1<<30)) },
		"cut short":    file(valid[:20]),
		"another job":  file(strings.Replace(valid, "0a", "ff", 1)),
		"newer schema": file(strings.Replace(valid, ":1", ":2", 1)),
		"host's kind":  file(strings.Replace(valid, "completed", "delivered", 1)),
	} {
		path, host := create(t)
		must(t, errors.Join(plant(path+"/event-0001.json"), plant(path+"/ending.json")))
		if mail := read(t, host, 0); mail.Ending != nil || len(mail.Faults) != 1 || len(mail.Letters) != 1 ||
			mail.Letters[0].Fault == "" {
			t.Errorf("%s: %+v", name, mail)
		}
		must(t, errors.Join(report(path, mailbox.Report{Kind: job.Progress}),
			report(path, mailbox.Report{Kind: job.Failed})))
		if mail := read(t, host, 1); len(mail.Letters) != 1 || mail.Ending == nil || mail.Ending.Kind != job.Failed {
			t.Errorf("%s, afterwards: %+v", name, mail)
		}
	}
}

func TestLimitsRefuseAReportAndLeaveTheJobOpen(t *testing.T) {
	path, host := create(t)
	detail := strings.Repeat("<", job.MaxDetail)
	for _, r := range []mailbox.Report{
		{Kind: job.Done, Detail: detail + "x"}, {Kind: job.Done, Result: make([]byte, job.MaxResult+1)},
	} {
		if err := report(path, r); err == nil || !strings.Contains(err.Error(), "is over") {
			t.Errorf("past a limit: %v", err)
		}
	}
	must(t, errors.Join(report(path, mailbox.Report{Kind: job.Progress, Detail: detail}),
		report(path, mailbox.Report{Kind: job.Done})))
	if mail := read(t, host, 0); mail.Letters[0].Event.Detail != detail {
		t.Errorf("at the limit: %s", mail.Letters[0].Fault)
	}
}

func TestMailboxIsNotMadeThroughALink(t *testing.T) {
	for _, link := range []string{".mam", ".mam/jobs", ".mam/jobs/0a1b2c3d"} {
		j, outside := job.Job{ID: "0a1b2c3d", Folder: t.TempDir()}, t.TempDir()
		path := filepath.Join(j.Folder, link)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(outside, path)))
		err := mailbox.Create(j, nil)
		if written, _ := os.ReadDir(outside); !errors.Is(err, nofollow.ErrNotFolder) || len(written) > 0 {
			t.Errorf("%s: %v, wrote %v", link, err, written)
		}
	}
}

func TestFolderWithSomeOtherJobFileIsNoMailbox(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/job.json", []byte(`{"name":"nightly build"}`), 0o600))
	if err := report(dir, mailbox.Report{Kind: job.Done}); err == nil ||
		!strings.Contains(err.Error(), "not a job's mailbox") {
		t.Errorf("got %v", err)
	}
}
