package browser

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
)

// site is a repository on the branch main, with `mam web` serving it.
type site struct {
	*rig.World
	// url is the board's, and ends in a slash.
	url    string
	server *rig.Command
}

// newSite takes the cases of a shell `case` on "task:step:round", by which all agents act. By default a creator writes
// a file named after its task, and a reviewer passes. `hold NAME` waits for [site.let].
func newSite(t *testing.T, cases string) *site {
	w := rig.OnTmux(t)
	w.CommandLimit, w.AwaitLimit = 10*time.Minute, patience
	play := w.Write(w.Dir+"/play.sh", `brief=$REPORT_BOX/brief.md task=${MAM_SESSION%%-*} dir=`+w.Dir+`
step=$task:$(sed -n 's/^Step: \([a-z]*\), round \([0-9]*\).*/\1:\2/p' "$brief")
cp "$brief" "$dir/$step.md"
hold() { until test -f "$dir/$1"; do sleep 0.2; done; }
case $step in `+cases+`
*:review:*) echo '[VERDICT: PASS]';;
*) echo done >> $task;;
esac`)
	s := &site{World: w.With("PLAY=" + play).In(w.Mkdir(w.Dir, "storefront"))}
	s.sh("git init -qb main && git config user.name Tester && git config user.email tester@example.invalid && " +
		"git commit -q --allow-empty -m begin")
	s.serve()
	return s
}

func (s *site) serve(flags ...string) {
	s.T.Helper()
	s.server = s.Start(append([]string{"web"}, flags...)...)
	s.server.AwaitStderr("Open that in your browser")
	s.url = s.server.AwaitLine()
}

func (s *site) stopServing() {
	s.T.Helper()
	s.Must(s.server.Process.Signal(syscall.SIGTERM))
	s.server.Result().Exits(0)
}

func (s *site) sh(script string) string {
	s.T.Helper()
	return strings.TrimSpace(s.Spawn("sh", "-ec", script).Result().Exits(0).Stdout)
}

// add adds a task whose agents act by the site's cases. A goal, if one is given, comes before that directive.
func (s *site) add(title, goal string, flags ...string) {
	s.T.Helper()
	goal = strings.TrimSpace(goal + "\n\n@sh exec sh \"$PLAY\"")
	s.OK(append([]string{"task", "add", title, "--goal", goal}, flags...)...)
}

// run has a gate that fails if the tree has a file named red.
func (s *site) run(flags ...string) rig.Result {
	s.T.Helper()
	return s.Run(append([]string{
		"task", "run", "--agent", "example", "--permissions", "auto", "--validate", "! test -e red",
	}, flags...)...)
}

func (s *site) task(id task.ID) view.Task {
	s.T.Helper()
	return rig.JSON[[]view.Task](s.World, "task", "list", "--all")[id-1]
}

func (s *site) awaitStatus(id task.ID, status task.Status) {
	s.T.Helper()
	s.Await(fmt.Sprintf("%s to be %s", id, status), func() bool { return s.task(id).Status == status })
}

func (s *site) let(name string) { s.Write(filepath.Join(s.Dir, name), "") }

// brief returns the last that was given for a step, such as "t1:implement:1".
func (s *site) brief(step string) string { return s.Read(filepath.Join(s.Dir, step+".md")) }
