package scenario

import (
	"database/sql"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig"
)

// smallDisk mounts a disk of its own on a folder. fill takes all its space, and free gives that back.
func smallDisk(w *rig.World, folder string) (fill, free func()) {
	mount := exec.Command("mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "tmpfs", folder)
	if out, err := mount.CombinedOutput(); err != nil {
		const why = "a full disk needs the right to mount a tmpfs, which `unshare -Urm go test` gives on Linux"
		w.T.Skipf("%s: %v: %s", why, err, out)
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
	awaitStarted(w, id)
	return func() {
		w.T.Helper()
		w.Write("go", "")
		w.Run("job", "wait", id).Exits(0, "unharmed")
	}
}

func TestAFullRegistryDiskRefusesNewJobsEndsAWaitAndLosesNoReport(t *testing.T) {
	w := rig.OnTmux(t)
	fill, free := smallDisk(w, w.Mkdir(w.State))
	name := w.Create()
	running, queued := w.Submit(name, "@until go\n@say unharmed"), w.Submit(name, "@say room again")
	awaitStarted(w, running)
	decision := w.Submit("human", "decide")
	fill()
	waiter := w.Start("job", "wait", queued)
	w.Run("job", "submit", "--to", "human", "--prompt", strings.Repeat("long ", 20000)).Exits(1, "registry.db", "space")
	w.OK("report", ".mam/jobs/"+decision, "completed", "--detail", "while it was full")
	w.Write("go", "")
	waiter.Result().Exits(1, "no supervisor can move", "space", "nothing was cancelled", "mam job wait")
	free()
	w.Run("job", "wait", decision, running, queued).Exits(0, "while it was full", "unharmed", "room again")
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

func TestALinkOrAFIFOInAMailboxsPlaceIsRefusedWithAWayOut(t *testing.T) {
	w := rig.OnTmux(t)
	own := filepath.Join(w.Folder, ".mam")
	w.Must(os.Symlink(w.Mkdir(w.Dir, "elsewhere"), own))
	w.Do("human", "decide").Exits(1, ".mam", "is a link")
	w.Must(os.Remove(own))

	id := w.Submit("human", "decide")
	box := filepath.Join(w.Folder, job.Mailboxes, id)
	w.Must(syscall.Mkfifo(filepath.Join(box, job.ResultFile), 0o600))
	w.Run("report", box, "completed").Exits(1, job.ResultFile, "--file")
	w.OK("report", box, "completed", "--file", w.Write("answer", "the real one"))
	w.Run("job", "wait", id).Exits(0, "the real one")
}
