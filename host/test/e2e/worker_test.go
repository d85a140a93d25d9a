//go:build e2e

package e2e

import (
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/mqtttest"
)

func TestClaudeOnAWorkerCreatesAndAsksTheOriginWhereCodexReviews(t *testing.T) {
	laptop := onTmux(t)
	big := newWorld(t, mux.Tmux)
	depot := laptop.Dir + "/depot.git"
	shared := append(mqtttest.New(t).Environ(), "MAM_REMOTE_KEY=", "MAM_GIT_REMOTE="+depot)
	laptop.World = laptop.With(shared...)
	laptop.useCodex(laptop.Folder)
	laptop.useModule()
	laptop.expect("git clone -q --bare . "+depot, "")
	big.World = big.With(shared...).With("MAM_WORKER_KEY="+laptop.OK("worker", "enrol", "big").Stdout, "WHERE=big")
	big.expect("git clone -q "+depot+" .", "")
	big.useClaude(big.Folder)

	// With no --permissions the worker's agent asks, whatever the origin's level is.
	const gate = "grep -q big where || ! test -e where"
	big.Start("worker", "--name", "big", "--agent", "claude", "--validate", gate).AwaitStderr("Serving")
	laptop.OK("task", "add", "Say where", "--goal", "@sh sh where.sh")
	laptop.Write("where.sh", `if test -n "$WHERE"; then echo "$WHERE" > where; else echo '[VERDICT: PASS]'; fi`)
	laptop.expect("git add .; git commit -qm script", "")
	laptop.OK("task", "run", "--agent", "remote:big", "--reviewer", "codex", "--validate", gate,
		"--permissions", "auto", "--detach")
	asked := 0
	laptop.Await("the task to be created", func() bool {
		for _, n := range rig.JSON[[]view.Need](laptop.World, "answer") {
			laptop.OK("answer", n.ID.String(), "allow")
			asked++
		}
		return laptop.Spawn("git", "cat-file", "-e", "mam/next:where").Result().Code == 0
	})
	laptop.Run("task", "wait").Exits(0, "1 merged", "remote:big/codex")
	if asked == 0 {
		t.Error("the worker's agent has run a command without asking")
	}
	laptop.expect("git show mam/next:where; git -C "+depot+" for-each-ref --format='%(refname)'",
		"big\nrefs/heads/main")
	big.expectNoAgents()
}
