package proc

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAProcessIsReadWholeWhileItBecomesAnotherProgram(t *testing.T) {
	// Each list is longer than a first read takes in.
	long := strings.Repeat("x", 9000)
	_, id := start(t, "/bin/sh", `export LONG=`+long+` AGAIN='exec /bin/sh -c "$AGAIN" "$LONG"'
		exec /bin/sh -c "echo; $AGAIN" "$LONG"`)
	// A wait on the simulated clock would end before the exec does, and lengthen whatever the caller is timing.
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		for i := range 3000 {
			if got := id.Environ(); !slices.Contains(got, "LONG="+long) || !slices.Contains(got, "MARK=a b") {
				t.Fatalf("read %d of the environment gave %.20q", i, got)
			}
			if got := id.Argv(); len(got) != 4 || got[3] != long {
				t.Fatalf("read %d of the command line gave %.20q", i, got)
			}
		}
		if took := time.Since(began); took != 0 {
			t.Errorf("the simulated clock has moved on by %s", took)
		}
	})
}

func TestAListThatIsEmptyForGoodIsNotWaitedFor(t *testing.T) {
	cmd, id := start(t, "/bin/sh", `exec env -i /bin/sh -c 'echo; while :; do :; done'`)
	if environment.coming(id.PID) || id.Environ() != nil {
		t.Errorf("an environment is expected of a busy process that has none: %q", id.Environ())
	}
	must(t, cmd.Process.Kill())
	becomes(t, id, Gone)
	if arguments.coming(id.PID) || id.Argv() != nil {
		t.Errorf("a command line is expected of a zombie: %q", id.Argv())
	}
}
