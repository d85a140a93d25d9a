package scenario

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

// awkwardPrompt would do harm if it were typed, or read by a shell.
const awkwardPrompt = "\uFEFF!touch pwned\r\n/exit\n\x1b[201~ $(id) '한글' 😀\n"

// prompted finds each prompt in a transcript, with the id of its job if it is a pointer.
var prompted = regexp.MustCompile(`"kind":"prompt".*?"text":"(?:Job (\w+) from mam: read)?`)

// awaitStarted waits for an agent's first report. It reads the mailbox, since each look at the log costs a process.
func awaitStarted(w *rig.World, id string) {
	w.T.Helper()
	first := filepath.Join(job.Mailboxes, id, "event-0001.json")
	w.Await("job "+id+" to start", func() bool { return strings.Contains(w.Read(first), `"event":"started"`) })
}

// digest is what the example agent answers to a prompt with no directives.
func digest(prompt string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(prompt))) }

func TestAQueueGetsPastLostEntersACancelAndADialogUntilItsAgentDies(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := createUnder(w, "077", "--lose-enter", "2", "--put-back")
		cancelled, awkward := w.Submit(name, "@sleep 1h"), w.Submit(name, awkwardPrompt)
		asking := w.Submit(name, "@ask 파일을 지울까요?\n@say went on")
		fatal := w.Submit(name, "@sh umask > masks\n@exit 3")
		first, waiter := w.Start("job", "wait", cancelled), w.Start("job", "wait", awkward, asking)
		first.AwaitStderr("started")
		if s := w.Session(name); string(s.JobID) != cancelled || s.Queued != 3 || s.State != sdk.StateWorking {
			t.Errorf("status shows %+v", s)
		}
		w.Run("job", "wait", fatal, "--for", "50ms").Exits(7, "still pending")

		// The agent puts the interrupted pointer back in its box, where the next would run into it.
		w.OK("job", "cancel", cancelled)
		first.Result().Exits(1, "cancelled")

		waiter.AwaitStderr("파일을 지울까요?")
		waiter.AwaitStderr("mam attach " + name)
		w.Enter(name, "")
		r := waiter.Result().Exits(0, digest(awkwardPrompt), "went on")
		if strings.Count(r.Stderr, "stalled:blocked") != 1 {
			t.Errorf("want one notice: %s", r)
		}

		w.Run("job", "wait", fatal).Exits(1, "agent_exited", "status 3")
		if screen := w.Job(fatal).Screen; !strings.Contains(screen, "exiting with 3") {
			t.Errorf("the screen was not kept: %q", screen)
		}
		var typed []string
		for _, found := range prompted.FindAllStringSubmatch(transcript(w), -1) {
			typed = append(typed, found[1])
		}
		ids := []string{cancelled, awkward, asking, fatal}
		if !slices.Equal(typed, ids) || strings.Count(transcript(w), " from mam: read") != len(ids) {
			t.Errorf("want each pointer once, in order, and nothing else:\n%s", transcript(w))
		}

		// The next agent does not inherit from whoever started the multiplexer for the first.
		w.Do(createUnder(w, "002"), "@sh umask >> masks").Exits(0)
		if masks := w.Read("masks"); masks != "0077\n0002\n" {
			t.Errorf("the agents had the umasks %q", masks)
		}
	})
}

func TestNothingIsTypedAtADialogOrOverADraftAndThenThePromptArrivesByteForByte(t *testing.T) {
	w := rig.OnTmux(t)
	w.Run("create", "wary", "--agent", "example", "--", "--trust").Exits(1)
	w.Do("wary", "hello", "--queue-timeout", "500ms").Exits(1, "agent_blocked", "mam attach wary")
	if s := w.Session("wary"); s.State != sdk.StateBlocked {
		t.Fatalf("the dialog was answered: %+v", s)
	}
	w.Enter("wary", "")
	w.Type("wary", "Job half a thought")
	w.AwaitScreen("wary", "Job half a thought")
	w.Do("wary", "hello", "--queue-timeout", "500ms").Exits(1, "session_busy", "holds a draft")

	longest := awkwardPrompt + strings.Repeat("x", job.MaxPrompt-len(awkwardPrompt))
	submit := func(prompt string) *rig.Command {
		return w.Start("job", "submit", "--to", "wary", "--wait", "--prompt-file", w.Write("task", prompt))
	}
	submit(longest+"x").Result().Exits(1, "over the limit of 4 MiB")
	submit("\xff\xfeh\x00i\x00").Result().Exits(1, "not UTF-8")
	waiter := submit(longest)
	waiter.AwaitStderr("holds a draft")
	w.Enter("wary", "")
	waiter.Result().Exits(0, digest(longest))
	typed := transcript(w)
	if !strings.Contains(typed, `"text":"Job half a thought"`) || strings.Count(typed, `"kind":"prompt"`) != 2 {
		t.Errorf("want the draft whole, and one pointer:\n%s", typed)
	}
}

func TestManyJobsAtOnceRaceWithNothing(t *testing.T) {
	w := rig.OnTmux(t)
	names := []string{w.Create(), w.Create(), w.Create()}
	// The detector sees into one process, so it is in the supervisor and in one command of each kind.
	watched := w.With()
	watched.DetectRaces()
	submit := func(from *rig.World, i int) *rig.Command {
		prompt := fmt.Sprintf("@until go\n@progress half\n@say answer %d", i)
		return from.Start("job", "submit", "--wait", "--to", names[i%3], "--prompt", prompt)
	}
	waiters := []*rig.Command{submit(watched, 0)}
	waiters[0].AwaitStderr("started")
	for i := 1; i < 9; i++ {
		waiters = append(waiters, submit(w, i))
	}
	for _, waiter := range waiters {
		waiter.AwaitStderr("registered")
	}
	if argv := w.Supervisor().Argv(); len(argv) == 0 || argv[0] != watched.Mam {
		t.Errorf("the supervisor is %q", argv)
	}
	w.Write("go", "")
	for i, waiter := range waiters {
		waiter.Result().Exits(0, fmt.Sprintf("answer %d", i))
	}
	watched.OK("status")
}
