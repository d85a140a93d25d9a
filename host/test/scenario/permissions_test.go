package scenario

import (
	"strings"
	"testing"

	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func TestFullIsGivenOnlyWhereItIsOfferedAndThenStays(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure(described())
	w.Run("create", "--agent", "plain", "--permissions", "full").Exits(1, "no full_args", "use auto")
	w.Write("mam.yaml", "team:\n  - {name: one, agent: plain}\n")
	w.OK("up")
	w.OK("down")
	w.Run("up", "--permissions", "full").Exits(1, "no full_args")
	if level := w.Session("one").Permissions; level != sdk.PermissionsAsk {
		t.Fatalf("the refusal left the session at %s", level)
	}

	w.Configure(described() + "    full_args: --model unguarded\n")
	w.OK("up", "--permissions", "FULL")
	for _, restart := range [][]string{{"resume", "one"}, {"reset", "one", "--keep-conversation", "--yes"}} {
		w.OK("stop", "one")
		w.OK(restart...)
		const task = `@sh ps -o args= -p $PPID; cat "$REPORT_BOX/brief.md"`
		w.Do("one", task).Exits(0, "unguarded", "state your assumption")
	}
	if status := w.OK("status", "--json").Stdout; !strings.Contains(status, `"full"`) {
		t.Errorf("the level is not shown: %s", status)
	}
}
