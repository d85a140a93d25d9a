package scenario

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func TestAPromptArrivesByteForByte(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create()
		prompt := "\uFEFF!touch pwned\r\n/exit\n\x1b[201~ $(id) '한글' 😀\n"
		prompt += strings.Repeat("x", job.MaxPrompt-len(prompt))
		w.Run("job", "submit", "--to", name, "--wait", "--prompt-file", w.Write("task", prompt)).
			Exits(0, fmt.Sprintf("%x", sha256.Sum256([]byte(prompt))))
		if typed := transcript(w); strings.Count(typed, `"kind":"prompt"`) != 1 {
			t.Errorf("more than the pointer was typed:\n%s", typed)
		}
		w.Run("job", "submit", "--to", name, "--prompt-file", w.Write("task", prompt+"x")).
			Exits(1, "over the limit of 4 MiB")
		w.Run("job", "submit", "--to", name, "--prompt-file", w.Write("task", "\xff\xfeh\x00i\x00")).
			Exits(1, "not UTF-8")
	})
}

func TestJobsToOneSessionRunInOrder(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create()
		ids := []string{w.Submit(name, "@until go\n@sh echo 0 >> order")}
		for i := 1; i < 4; i++ {
			ids = append(ids, w.Submit(name, fmt.Sprintf("@sh echo %d >> order", i)))
		}
		w.AwaitEvent(ids[0], "started")
		if s := w.Session(name); string(s.JobID) != ids[0] || s.Queued != 3 || s.State != sdk.StateWorking {
			t.Errorf("status shows %+v", s)
		}
		w.Run("job", "wait", ids[3], "--for", "50ms").Exits(7, "still pending")
		w.Write("go", "")
		w.OK(append([]string{"job", "wait"}, ids...)...)
		if order := w.Read("order"); order != "0\n1\n2\n3\n" {
			t.Errorf("the jobs ran as %q", order)
		}
	})
}

func TestADraftIsNeverDamaged(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.Type(name, "Job half a thought")
	w.AwaitScreen(name, "Job half a thought")
	w.Do(name, "first", "--queue-timeout", "500ms").Exits(1, "session_busy", "holds a draft")

	id := w.Submit(name, "second")
	w.AwaitEvent(id, "holds a draft")
	w.Enter(name, "")
	w.OK("job", "wait", id)
	if typed := transcript(w); !strings.Contains(typed, `"text":"Job half a thought"`) {
		t.Errorf("the draft did not arrive whole:\n%s", typed)
	}
}

func TestALostEnterIsRepeatedAndTheLineIsNot(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		id := w.Submit(w.Create("--lose-enter", "2"), "hello")
		w.OK("job", "wait", id)
		if n := pointersTyped(w, id); n != 1 {
			t.Errorf("the pointer was typed %d times", n)
		}
	})
}

func TestCancelInterruptsAndClearsOnlyMamsOwnLine(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create("--put-back")
		first, second := w.Submit(name, "@sleep 1h"), w.Submit(name, "next")
		w.AwaitEvent(first, "started")
		w.OK("job", "cancel", first)
		w.Run("job", "wait", first).Exits(1, "cancelled")
		w.OK("job", "wait", second)
		if pointersTyped(w, first) != 1 || pointersTyped(w, second) != 1 {
			t.Errorf("typed:\n%s", transcript(w))
		}
	})
}

func TestAPermissionPromptIsShownWhileTheWaitGoesOn(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create()
		waiter := w.Start("job", "submit", "--to", name, "--wait", "--prompt", "@ask 파일을 지울까요?\n@say went on")
		waiter.AwaitStderr("파일을 지울까요?")
		waiter.AwaitStderr("mam attach " + name)
		w.Enter(name, "")
		if r := waiter.Result().Exits(0, "went on"); strings.Count(r.Stderr, "stalled:blocked") != 1 {
			t.Errorf("want one notice: %s", r)
		}
	})
}

func TestAJobIsNotTypedAtADialog(t *testing.T) {
	w := rig.OnTmux(t)
	w.Run("create", "wary", "--agent", "example", "--", "--trust").Exits(1)
	w.Do("wary", "hello", "--queue-timeout", "500ms").Exits(1, "agent_blocked", "mam attach wary")
	if s := w.Session("wary"); s.State != sdk.StateBlocked {
		t.Errorf("the dialog was answered: %+v", s)
	}
}

func TestAnAgentsDeathEndsItsJob(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create()
		first := w.Submit(name, "@until go\n@exit 3")
		w.Write("go", "")
		w.Run("job", "wait", first).Exits(1, "agent_exited", "status 3")
		if screen := w.Job(first).Screen; !strings.Contains(screen, "exiting with 3") {
			t.Errorf("the screen was not kept: %q", screen)
		}
	})
}

func TestKillingTheSupervisorOrAWaiterLosesNothing(t *testing.T) {
	w := rig.OnTmux(t)
	id := w.Submit(w.Create(), "@until go\n@say survived")
	waiter := w.Start("job", "wait", id)
	waiter.AwaitStderr("started")
	w.Must(waiter.Process.Signal(syscall.SIGINT))
	waiter.Result().Exits(1, "nothing was cancelled")

	proc.End(t.Context(), 0, w.Supervisor())
	w.Write("go", "")
	w.Run("job", "wait", id).Exits(0, "survived")
	if n := pointersTyped(w, id); n != 1 {
		t.Errorf("the pointer was typed %d times", n)
	}
	w.Await("the supervisor to leave", func() bool { return w.Supervisor().PID == 0 })
}

func TestAnyCommandRestartsTheSupervisor(t *testing.T) {
	w := rig.OnTmux(t)
	w.AwaitEvent(w.Submit(w.Create(), "@sleep 1h"), "started")
	old := w.Supervisor()
	old.Signal(syscall.SIGKILL)
	proc.Await(t.Context(), rig.Patience, old)
	w.OK("job", "list")
	w.Await("a new supervisor", func() bool { return w.Supervisor().PID != 0 })
}

func TestTheSupervisorYieldsToANewerMam(t *testing.T) {
	w := rig.OnTmux(t)
	id := w.Submit(w.Create(), "@until go")
	w.AwaitEvent(id, "started")
	old := w.Supervisor()

	newer := *w
	newer.Mam = w.Mkdir(w.Dir, "newer") + "/mam"
	w.Spawn("cp", w.Mam, rig.Bin+"/mam-plugin-example", w.Dir+"/newer").Result().Exits(0)
	newer.OK("job", "list")
	w.Await("the newer supervisor", func() bool {
		argv := w.Supervisor().Argv()
		return len(argv) > 0 && argv[0] == newer.Mam
	})
	if old.Life() != proc.Gone {
		t.Error("the old supervisor still runs")
	}
	w.Write("go", "")
	w.OK("job", "wait", id)
}

func TestADeletedMailboxIsMadeAgain(t *testing.T) {
	w := rig.OnTmux(t)
	id := w.Submit(w.Create(), "@until go")
	w.AwaitEvent(id, "started")
	w.Must(os.Rename(w.Folder+"/.mam", w.Dir+"/cleaned"))
	w.Await("the mailbox", func() bool { return w.Read(".mam/jobs/"+id+"/job.json") != "" })
	w.Write("go", "")
	w.OK("job", "wait", id)
}

func TestNothingIsWrittenThroughALinkInTheWorkspace(t *testing.T) {
	w := rig.OnTmux(t)
	name, elsewhere := w.Create(), w.Mkdir(w.Dir, "elsewhere")
	w.Must(os.RemoveAll(w.Folder + "/.mam"))
	w.Must(os.Symlink(elsewhere, w.Folder+"/.mam"))
	w.Do(name, "hello").Exits(1, ".mam", "is a link")
	if entries, _ := os.ReadDir(elsewhere); len(entries) > 0 {
		t.Errorf("written through the link: %v", entries)
	}
}

func TestWaitAnyReturnsWithTheFirstEnding(t *testing.T) {
	w := rig.OnTmux(t)
	slow, fast := w.Submit(w.Create(), "@sleep 1h"), w.Submit(w.Create(), "quick")
	outcomes := rig.JSON[[]view.Outcome](w, "job", "wait", slow, fast, "--any")
	if len(outcomes) != 2 || !outcomes[0].EndedAt.IsZero() || outcomes[1].Status != job.Completed {
		t.Errorf("got %+v", outcomes)
	}
}

func TestManyJobsAtOnceRaceWithNothing(t *testing.T) {
	w := rig.OnTmux(t)
	names := []string{w.Create(), w.Create(), w.Create()}
	w.DetectRaces()
	var waiters []*rig.Command
	for i := range 9 {
		waiters = append(waiters, w.Start("job", "submit", "--wait", "--to", names[i%3], "--prompt",
			fmt.Sprintf("@progress half\n@say answer %d", i)))
	}
	for i, waiter := range waiters {
		waiter.Result().Exits(0, fmt.Sprintf("answer %d", i))
	}
	w.OK("status")
}
