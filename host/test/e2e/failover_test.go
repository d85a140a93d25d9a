//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/model"
	"mam.local/mam/host/test/rig"
)

// halves has a creator sign a file and then wait to be let go, unless another has signed it before.
const halves = `case $MAM_SESSION in
*reviewer*) echo '[VERDICT: PASS]'; exit;; esac
file=${MAM_SESSION%%-*}.txt
echo "$MAM_SESSION" >>"$file"
grep 'take this step over\|usage limit\|has crashed' -h .mam/jobs/*/brief.md >>"$file" 2>/dev/null && exit
until test -f go.local; do sleep 0.1; done
`

func TestClaudeFinishesWhatCodexBeganBeforeItsLimitAndAKilledAgentIsReplaced(t *testing.T) {
	w := onTmux(t)
	accounts["claude"](w)
	accounts["codex"](w)
	w.Write("halves.sh", halves)
	w.useModule()
	for _, title := range []string{"Limited", "Killed"} {
		w.OK("task", "add", title, "--goal", "@sh sh halves.sh")
	}
	awaitHalf := func(id string) (folder string) {
		w.Await(id+" to be half done", func() bool {
			sessions := rig.JSON[[]view.Session](w.World, "status")
			i := slices.IndexFunc(sessions, func(s view.Session) bool { return string(s.Name) == id+"-creator" })
			if i >= 0 {
				folder = sessions[i].Folder
			}
			return i >= 0 && w.Read(filepath.Join(folder, id+".txt")) != ""
		})
		return folder
	}
	w.OK("task", "run", "--agent", "codex", "--agent", "claude", "--max-loop", "1", "--no-gate",
		"--permissions", "auto", "--detach")

	folder := awaitHalf("t1")
	reset := time.Now().Add(4 * time.Hour).Truncate(time.Second)
	w.model.Fail(outage, model.UsageLimit(model.Responses, reset))
	release := w.Write(filepath.Join(folder, "go.local"), "")
	w.Await("claude to take over", func() bool {
		return rig.JSON[[]view.Task](w.World, "task", "list", "--all")[0].Agent == "claude"
	})
	w.Must(os.Remove(release))

	awaitHalf("t2")
	outages := rig.JSON[struct{ Run view.Run }](w.World, "top").Run.Outages
	if len(outages) != 1 || outages[0].Agent != "codex" || !outages[0].Until.Equal(reset) {
		t.Errorf("the outages are %+v", outages)
	}
	w.Agent("t2-creator").Signal(syscall.SIGKILL)
	w.Run("task", "wait").Exits(0, "2 merged")

	w.expect("git show mam/next:t1.txt mam/next:t2.txt | cut -c1-25", strings.Join([]string{
		"t1-creator", "t1-creator-2", "You take this step over f", "> codex is at its usage l",
		"t2-creator", "t2-creator-2", "You take this step over f", "> claude has crashed (the",
	}, "\n"))
	for i, want := range [][]string{{"codex", "claude"}, {"claude"}} {
		got := rig.JSON[[]view.Task](w.World, "task", "list", "--all")[i]
		if !slices.Equal(got.Creators, want) || got.Reviewers[0] != "claude" || !got.SameMake {
			t.Errorf("it is %+v", got)
		}
	}
	w.expectNoAgents()
}
