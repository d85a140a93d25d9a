package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mam.local/mam/host/internal/supervisor"
	"mam.local/mam/host/test/rig"
)

func TestAWaitEndsWhenNoSupervisorCanRunAndTheJobIsKept(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	// A folder in the lock's place ends each supervisor as it starts, as a lack of descriptors or memory would.
	lock := w.Mkdir(w.State, "supervisor.lock")
	w.Do(name, "@say \u009b2J kept", "--timeout", "3").Exits(1, "no supervisor can move", "mam job wait")
	w.Must(os.Remove(lock))
	id := rig.JSON[[]struct {
		ID string `json:"job_id"`
	}](w, "job", "list")[0].ID
	if shown := w.Run("job", "wait", id, "--json").Exits(0, `\u009b2J kept`); strings.Contains(shown.Stdout, "\u009b") {
		t.Errorf("a control character is printed raw: %q", shown.Stdout)
	}
}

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
