//go:build chaos

package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/workflow/recovery"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk/example/store"
)

// unattendedDeck spares the watchdogs: a run that dies along with its own is meant to wait for a person.
var unattendedDeck = []fault{
	{agents, 0}, {agents, 0}, {agents, long}, {keepers, 0}, {tmuxServer, 0}, {tmuxServer, brief},
	{limits, long}, {logins, long}, {outages, long},
	{runs, 0}, {runs, long}, {supervisors, 0}, {supervisors, long}, {wardens, 0}, {plugins, 0}, {writers, 0},
}

// unaidedTraits need nobody.
var unaidedTraits = []trait{idle, red, sloppy, flaky, contested, contested, clashing, plain, plain, plain, plain, plain}

func TestEveryTaskIsMergedOnceWithNoCommandButOneRecover(t *testing.T) {
	t.Parallel()
	seed := setting(t, "SEED", rand.Uint64N(1e9))
	count := max(tasksFor(t), len(openers)+len(unaidedTraits))
	t.Logf("SEED=%d, %d tasks", seed, count)
	n := newNight(newVerdict(t, seed), seed, count, unaidedTraits)
	n.World = n.With("MAM_RETRY_AFTER_S=1", "MAM_LIMIT_RESUME_S=1", "MAM_JOB_TIMEOUT_S=120")
	n.openAccounts("a", "b")
	u := newUser(n)
	n.OK(append(n.runCommand("a,b"), "--detach")...)
	n.setTraps()

	began := time.Now()
	storm, calm := context.WithCancel(t.Context())
	var weather sync.WaitGroup
	defer weather.Wait()
	defer calm()
	weather.Go(func() { n.injectFaults(storm, unattendedDeck) })
	u.sleepUntil(func() bool { return u.ended >= count/2 })
	n.reboot()
	u.sleepUntil(func() bool { return len(n.Running(proc.BacklogCommand))+len(n.Running(proc.WatchdogCommand)) == 0 })
	calm()
	weather.Wait()
	n.clearTraps()
	t.Logf("the work took %s", time.Since(began).Round(time.Second))
	t.Logf("faults: %s", &n.faults)

	a := newAudit(n, u)
	for _, c := range n.chores {
		if status := a.tasks[c.name].Status; status != task.Merged && status != task.Waiting {
			a.blame(c, "it was not merged")
		}
	}
	n.checkLosses()
	n.check(a)
}

// openAccounts configures an agent of each name, with a home of its own.
func (n *night) openAccounts(names ...string) {
	config := settings + "agents:\n"
	for _, name := range names {
		home := n.Mkdir(n.Home, ".mam-example-"+name)
		config += fmt.Sprintf("  %s: {plugin: example, env: {MAM_EXAMPLE_HOME: %q}}\n", name, home)
		n.accounts = append(n.accounts, filepath.Join(home, store.Account))
	}
	n.Configure(config)
}

// spoil has an account refuse its agents for a time.
func (a *arena) spoil(ctx context.Context, account string, how store.Kind, lasting time.Duration) {
	until := time.Now().Add(lasting).Format(time.RFC3339)
	a.Must(os.Rename(a.Write(fmt.Sprint(account, rand.Int()), fmt.Sprint(how, " ", until)), account))
	a.faults.add("account: " + string(how))
	pause(ctx, lasting)
	os.Remove(account) // another fault's end may have come first
}

// sleepUntil goes by the agents' own records, and runs no mam. All that the user does is to commit on the base.
func (u *user) sleepUntil(done func() bool) {
	passed := map[string]bool{}
	for moved := time.Now(); !u.T.Failed() && !done(); pause(u.T.Context(), 200*time.Millisecond) {
		steps := u.recorded("steps")
		for _, line := range steps {
			if strings.HasSuffix(line, " passed") {
				passed[strings.Fields(line)[0]] = true
			}
		}
		for ; u.heard < len(steps)+len(passed); u.heard++ {
			moved = time.Now()
			u.step()
		}
		for ; u.ended < len(passed); u.ended++ {
			u.setATrap(u.ended)
			if u.ended%10 == 1 {
				u.commit("notes", fmt.Sprint("user-", u.ended))
			}
		}
		if time.Since(moved) > hung {
			u.T.Errorf("no task has moved for %s: %s", hung, u.Run("task", "list"))
		}
	}
}

// reboot kills everything at once, and types the night's one command.
func (n *night) reboot() {
	n.lull.Lock()
	defer n.lull.Unlock()
	n.KillAll()
	items := rig.JSON[[]recovery.Item](n.In(n.Home), "recover")
	if len(items) != 1 || items[0].Kind != recovery.OfRun || items[0].Outcome != recovery.Recovered {
		n.T.Errorf("mam recover says %+v", items)
	}
	n.faults.add("kill everything")
}

// checkLosses fails a night, of a size at which chance is no excuse, whose faults have all missed.
func (n *night) checkLosses() {
	var met tally
	for _, j := range n.allJobs() {
		met.add(strings.TrimSpace(fmt.Sprint(j.Status, " ", j.Label)))
	}
	transcripts := n.transcripts()
	for _, how := range setbacks {
		if slices.ContainsFunc(transcripts, func(s string) bool { return strings.Contains(s, `"`+string(how)+`"`) }) {
			met.add(string(how))
		}
	}
	n.T.Logf("jobs' endings, and what agents were refused for: %s", &met)
	losses := []string{"error agent_exited", "error deadline_timeout", "limited", "needs_login", "api_error"}
	for _, loss := range losses {
		if met.counts[loss] == 0 && len(n.chores) >= 100 {
			n.T.Errorf("this never came up: %s", loss)
		}
	}
}
