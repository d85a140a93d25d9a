package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

func TestARunningSupervisorRotatesItsLog(t *testing.T) {
	w := rig.OnTmux(t)
	w.Submit("human", "keep it running")
	w.Await("a supervisor", func() bool { return w.Supervisor().PID != 0 })
	first, log := w.Supervisor(), filepath.Join(w.State, supervisor.LogFile)
	// The second round shows that it has moved on to the new file.
	for _, mark := range []string{"a", "b"} {
		w.Must(os.WriteFile(log, []byte(strings.Repeat(mark, 5<<20)), 0o600))
		w.Await("a new log", func() bool {
			info, err := os.Stat(log)
			return err == nil && info.Size() < 1<<20 && strings.HasPrefix(w.Read(log+".old"), mark)
		})
	}
	if w.Supervisor() != first {
		t.Error("the supervisor was replaced")
	}
}

func TestAWaitForAnyReturnsWithTheFirstEndingAndPrintsNoControlCharacter(t *testing.T) {
	w := rig.OnTmux(t)
	slow, fast := w.Submit("human", "slow"), w.Submit("human", "fast")
	w.OK("report", ".mam/jobs/"+fast, "completed", "--file", w.Write("answer", "\u009b2J kept"))
	shown := w.Run("job", "wait", slow, fast, "--any", "--json").Exits(0, `\u009b2J kept`)
	outcomes := rig.Decode[[]view.Outcome](shown)
	if len(outcomes) != 2 || !outcomes[0].EndedAt.IsZero() || outcomes[1].Status != job.Completed {
		t.Errorf("got %+v", outcomes)
	}
	if strings.Contains(shown.Stdout, "\u009b") {
		t.Errorf("a control character is printed raw: %q", shown.Stdout)
	}
}
