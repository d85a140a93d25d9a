package scenario

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/edge/mailbox"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig"
)

// smallDisk mounts a disk of its own on a folder. fill takes all its space, and free gives that back.
func smallDisk(w *rig.World, folder string) (fill, free func()) {
	if out, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", folder).
		CombinedOutput(); err != nil {
		w.T.Skipf("a full disk needs the right to mount a tmpfs, which `unshare -Urm go test` gives on Linux: %v: %s",
			err, out)
	}
	w.T.Cleanup(func() { w.Must(exec.Command("umount", "--lazy", folder).Run()) })
	ballast := filepath.Join(folder, "ballast")
	fill = func() {
		if os.WriteFile(ballast, make([]byte, 5<<20), 0o600) == nil {
			w.T.Fatal("the disk did not fill")
		}
	}
	return fill, func() { w.Must(os.Remove(ballast)) }
}

// bystander starts a job that a fault must not harm, and returns the check that it then completes.
func bystander(w *rig.World) (unharmed func()) {
	id := w.Submit(w.Create(), "@until go\n@say unharmed")
	w.AwaitEvent(id, "started")
	return func() {
		w.T.Helper()
		w.Write("go", "")
		w.Run("job", "wait", id).Exits(0, "unharmed")
	}
}

func TestAFullRegistryDiskRefusesNewJobsAndLosesNoReport(t *testing.T) {
	w := rig.OnTmux(t)
	fill, free := smallDisk(w, w.Mkdir(w.State))
	unharmed := bystander(w)
	id := w.Submit("human", "decide")
	fill()
	w.Run("job", "submit", "--to", "human", "--prompt", strings.Repeat("long ", 20000)).Exits(1, "registry.db", "space")
	w.OK("report", ".mam/jobs/"+id, "completed", "--detail", "while it was full")
	free()
	w.Run("job", "wait", id).Exits(0, "while it was full")
	unharmed()
	if jobs := w.OK("job", "list").Stdout; strings.Contains(jobs, "long") {
		t.Errorf("the refused job is listed:\n%s", jobs)
	}
}

func TestAFullWorkspaceRefusesReportsAndJobsStillEnd(t *testing.T) {
	w := rig.OnTmux(t)
	full := w.In(w.Mkdir(w.Dir, "small"))
	fill, free := smallDisk(w, full.Folder)
	unharmed, name := bystander(w), full.Create()
	retried, cancelled := full.Submit("human", "decide"), full.Submit("human", "decide")
	fill()
	full.Run("report", ".mam/jobs/"+retried, "completed", "--detail", "lost").Exits(1, "no space left")
	full.Do(name, "hello").Exits(1, "no space left")
	full.OK("job", "cancel", cancelled)
	if status := full.Job(cancelled).Status; status != job.Cancelled {
		t.Errorf("the cancelled job is %s", status)
	}
	unharmed()
	free()
	full.OK("report", ".mam/jobs/"+retried, "completed", "--detail", "second try")
	full.Run("job", "wait", retried).Exits(0, "second try")
	full.Do(name, "@say room again").Exits(0, "room again")
}

func TestACorruptOrNewerRegistryIsRefusedAndLeftAsItIs(t *testing.T) {
	w := rig.OnTmux(t)
	w.OK("job", "list")
	path := filepath.Join(w.State, "registry.db")
	good := w.Read(path)
	db, err := sql.Open("sqlite3", path)
	w.Must(err)
	_, err = db.Exec("PRAGMA user_version = 9999")
	w.Must(err)
	w.Must(db.Close())
	const page = 4096
	for _, c := range []struct{ content, advice string }{
		{w.Read(path), "upgrade mam"},
		{strings.Repeat("junk", page), "damaged"},
		{good[:page] + strings.Repeat("x", len(good)-page), "damaged"},
		{good[:len(good)/2], "damaged"},
	} {
		w.Write(path, c.content)
		w.Run("job", "list").Exits(1, path, c.advice)
		w.Run("job", "submit", "--to", "human", "--prompt", "x").Exits(1, path, c.advice)
		w.Run("create", "--agent", "example").Exits(1, path, c.advice)
		w.Run("doctor").Exits(1, "fix: ", c.advice)
		if w.Read(path) != c.content {
			t.Errorf("the registry was changed, though mam said %q", c.advice)
		}
	}
	w.Write(path, good)
	w.Submit("human", "restored")
}

func TestADeletedWorkspaceEndsItsJobsAndIsNotMadeAgain(t *testing.T) {
	w := rig.OnTmux(t)
	doomed := w.In(w.Mkdir(w.Dir, "doomed"))
	unharmed, name := bystander(w), doomed.Create()
	id := doomed.Submit(name, "@until "+filepath.Join(w.Folder, "go"), "--idle-timeout", "2")
	queued := doomed.Submit(name, "next")
	doomed.AwaitEvent(id, "started")
	w.Must(os.Rename(doomed.Folder, doomed.Folder+".trash"))
	w.Must(os.RemoveAll(doomed.Folder + ".trash"))
	w.Run("job", "wait", id).Exits(2, "mailbox cannot be read", doomed.Folder)
	unharmed()
	w.Run("job", "wait", queued).Exits(1, "mailbox cannot be made", doomed.Folder)
	if _, err := os.Stat(doomed.Folder); err == nil {
		t.Error("the workspace is back")
	}
}

func TestJunkLinksAndFIFOsInAMailboxAreNamedAndPassedOver(t *testing.T) {
	w := rig.OnTmux(t)
	unharmed, id := bystander(w), w.Submit("human", "decide")
	box := filepath.Join(w.Folder, job.Mailboxes, id)
	ending := fmt.Sprintf(`{"schema_version":1,"job_id":%q,"event":"completed","detail":"through a link"}`, id)
	outside := w.Write(filepath.Join(w.Dir, "outside"), ending)
	// Each appears whole, as the supervisor is reading.
	file := func(content string) func(string) error {
		return func(path string) error { return os.Rename(w.Write("draft", content), path) }
	}
	for i, plant := range []func(path string) error{
		file("\x00\x1b[2Jjunk"),
		file(strings.Replace(ending, id, "00000000", 1)),
		func(path string) error { return os.Symlink(outside, path) },
		func(path string) error { return syscall.Mkfifo(path, 0o600) },
		func(path string) error { return os.Mkdir(path, 0o700) },
	} {
		name := fmt.Sprintf("event-%04d.json", i+1)
		w.Must(plant(filepath.Join(box, name)))
		w.Must(plant(filepath.Join(box, "ending.json")))
		w.AwaitEvent(id, name+" was ignored")
		w.Await("the false ending to be named", func() bool { return w.Logged(id, "ending.json was ignored") == i+1 })
	}
	unharmed()
	w.Must(syscall.Mkfifo(filepath.Join(box, job.ResultFile), 0o600))
	w.Run("report", box, "completed").Exits(1, job.ResultFile, "--file")
	w.OK("report", box, "completed", "--file", w.Write("answer", "the real one"))
	if r := w.Run("job", "wait", id).Exits(0, "the real one"); strings.Contains(r.Stderr, "through a link") ||
		w.Read(outside) != ending {
		t.Errorf("a link was followed: %s", r)
	}
}

func TestAFloodedMailboxIsCutOffAndItsJobCanStillEnd(t *testing.T) {
	w := rig.OnTmux(t)
	unharmed, id := bystander(w), w.Submit("human", "decide")
	box := filepath.Join(w.Folder, job.Mailboxes, id)
	event := w.Write("event", fmt.Sprintf(`{"schema_version":1,"job_id":%q,"event":"progress","detail":"flood"}`, id))
	for i := range 3 * mailbox.MaxEvents {
		w.Must(os.Link(event, filepath.Join(box, fmt.Sprintf("event-%04d.json", i+1))))
	}
	unharmed()
	w.Run("report", box, "progress").Exits(1, "limit of 1000 events")
	w.OK("report", box, "completed", "--detail", "still afloat")
	w.OK("job", "wait", id)
	if heard := w.Logged(id, "flood"); heard != mailbox.MaxEvents || w.Job(id).Detail != "still afloat" {
		t.Errorf("%d events were logged for %+v", heard, w.Job(id).Job)
	}
}
