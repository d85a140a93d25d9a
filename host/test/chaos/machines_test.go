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
	"syscall"
	"testing"
	"time"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/job"
	"mam.local/mam/host/internal/rule/task"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/host/test/rig/mqtttest"
)

// cluster is an origin and three workers. Each has its own home, clone, multiplexer, key and network namespace.
type cluster struct {
	*arena
	network *network
	broker  *mqtttest.Broker
	link    link
	workers []*machine
	// records holds the scripts and what they write down, and depot is the git remote's folder.
	records, depot string
	daemon         *rig.Command
}

type machine struct {
	*rig.World
	name string
	link link
}

// lease is short, so that a fault can outlast it.
const lease = 8 * time.Second

func TestEachTaskIsMergedOnceFromThreeWorkersWhileLinksAreCutAndMachinesAreKilled(t *testing.T) {
	seed, count := setting(t, "SEED", rand.Uint64N(1e9)), max(int(setting(t, "JOBS", 1000))/10, 15)
	t.Logf("SEED=%d, %d tasks", seed, count)
	c := newCluster(newVerdict(t, seed), newNetwork(t), seed)
	for i := 1; i <= count; i++ {
		add := []string{"task", "add", fmt.Sprint("Task ", i), "--goal", "@sh sh " + c.records + "/worker.sh"}
		if i%9 == 0 {
			add = append(add, "--after", fmt.Sprint(i-4))
		}
		c.OK(add...)
	}

	began := time.Now()
	service, endService := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer endService()
	for _, m := range c.workers {
		serving.Go(func() { c.keepServing(service, m) })
	}
	c.Await("the workers to serve", func() bool { return !strings.Contains(c.OK("doctor").Stdout, "does not answer") })
	c.OK("task", "run", "--agent", "remote:east,remote:north,remote:west", "--parallel", "6", "--permissions", "auto",
		"--validate", c.gate(), "--detach")
	c.rage(count)
	c.CommandLimit = hung
	c.Run("task", "wait").Exits(0, fmt.Sprint(count, " merged"))
	t.Logf("the work took %s\nfaults: %s", time.Since(began).Round(time.Second), &c.faults)

	c.checkHistory(count)
	c.checkNothingIsLeft()
	t.Logf("what came of them: %s", &c.incidents)
}

func newCluster(t testing.TB, n *network, seed uint64) *cluster {
	c := &cluster{network: n, broker: mqtttest.NewAt(t, hubAddress, n.hub.enter())}
	world := func() *rig.World {
		w := rig.New(t, mux.Tmux).With(c.broker.Environ()...).With("MAM_REMOTE_KEY=", "GOMAXPROCS=1",
			"MAM_GIT_REMOTE=git://"+hubAddress+"/depot.git", "MAM_RETRY_AFTER_S=1", "MAM_JOB_TIMEOUT_S=90",
			fmt.Sprint("MAM_IDLE_TIMEOUT_S=", lease.Seconds()))
		w.CommandLimit = time.Hour
		return w
	}
	c.arena = &arena{World: world(), seed: seed}
	c.link = n.attach(c.World)
	c.records, c.depot = c.Mkdir(c.Dir, "records"), filepath.Join(c.Dir, "depot.git")
	c.Must(os.CopyFS(c.records, os.DirFS("testdata")))
	c.Write("shared", "begin\n")
	c.sh("git init -qb main; git config user.name Tester; git config user.email tester@example.invalid; git add .; " +
		"git commit -qm begin; git clone -q --bare . " + c.depot)
	c.serveGit()
	for _, name := range []string{"east", "north", "west"} {
		key := strings.TrimSpace(c.OK("worker", "enrol", name).Stdout)
		m := &machine{World: world().With("MAM_WORKER_KEY="+key, "WHERE="+name), name: name}
		m.link = n.attach(m.World)
		m.Spawn("git", "clone", "-q", "--no-local", c.depot, ".").Result().Exits(0)
		c.workers = append(c.workers, m)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the tasks:\n%s", c.Run("task", "list").Stdout)
		}
	})
	return c
}

func (c *cluster) sh(script string) string {
	return strings.TrimSpace(c.Spawn("sh", "-ec", script).Result().Exits(0).Stdout)
}

func (c *cluster) gate() string { return "sh " + text.Quote(c.records+"/workergate.sh") }

// serveGit has a home of its own, so that it is no process of the origin's.
func (c *cluster) serveGit() {
	hub := c.With("HOME=" + c.records)
	daemon := filepath.Join(c.sh("git --exec-path"), "git-daemon")
	c.daemon = hub.Spawn(append(c.network.hub.enter(), daemon, "--verbose", "--reuseaddr", "--export-all",
		"--enable=receive-pack", "--timeout=20", "--listen="+hubAddress, "--base-path="+c.Dir)...)
	c.daemon.AwaitStderr("Ready to rumble")
	c.T.Cleanup(c.stopGit)
}

func (c *cluster) stopGit() {
	table, err := proc.Scan()
	c.Must(err)
	// On this signal git removes its lock files, as on a server that is shut down.
	proc.End(context.Background(), time.Second, table.Bearing("HOME="+c.records)...)
	c.daemon.Result()
}

// keepServing starts a worker again whenever it has ended, as a service manager would.
func (c *cluster) keepServing(ctx context.Context, m *machine) {
	dice := c.dice("worker " + m.name)
	for ctx.Err() == nil {
		run := m.Start("worker", "--name", m.name, "--agent", "example", "--slots", "2", "--permissions", "auto",
			"--validate", c.gate())
		stop := context.AfterFunc(ctx, func() { _ = run.Process.Signal(syscall.SIGTERM) }) // it may have ended
		r := run.Result()
		stop()
		if r.Code != killed && r.Code != brokerDown && ctx.Err() == nil {
			c.incidents.add("a worker ended: " + text.End(r.Stderr, 150))
		}
		if strings.Contains(r.Stderr, "panic:") {
			c.T.Error(r)
		}
		pause(ctx, upTo(dice, 2*time.Second))
	}
}

// strike is a fault. It returns once that is over.
type strike struct {
	name string
	deal func(*machine, *rand.Rand)
}

func (c *cluster) strikes() []strike {
	const short, long = lease / 2, lease * 2
	rest := func(d time.Duration) { pause(c.T.Context(), d) }
	during := func(l link, fault func(link), d time.Duration) {
		fault(l)
		rest(d)
		l.mend()
	}
	return []strike{
		{"cut a worker's link for longer than a lease", func(m *machine, _ *rand.Rand) {
			during(m.link, link.cut, long)
		}},
		{"cut a worker's link briefly", func(m *machine, d *rand.Rand) { during(m.link, link.cut, upTo(d, short)) }},
		{"slow a worker's link", func(m *machine, _ *rand.Rand) { during(m.link, link.slow, lease) }},
		{"cut the origin's link", func(_ *machine, d *rand.Rand) { during(c.link, link.cut, upTo(d, long)) }},
		{"slow the origin's link", func(*machine, *rand.Rand) { during(c.link, link.slow, short) }},
		{"kill a worker's process", func(m *machine, _ *rand.Rand) { c.kill(m.Running("worker")) }},
		{"kill all on a worker's machine", func(m *machine, _ *rand.Rand) { c.kill(m.Processes()) }},
		{"kill the broker", func(_ *machine, d *rand.Rand) {
			c.broker.Stop()
			rest(upTo(d, short))
			c.broker.Start()
		}},
		{"stop the git remote", func(_ *machine, d *rand.Rand) {
			c.stopGit()
			rest(upTo(d, short))
			c.serveGit()
		}},
		{"kill the origin's run", func(*machine, *rand.Rand) { c.kill(c.Running(proc.BacklogCommand)) }},
		{"kill the origin's supervisor", func(*machine, *rand.Rand) { c.kill(c.Running(proc.SupervisorCommand)) }},
		{"kill all on the origin", func(_ *machine, d *rand.Rand) {
			c.KillAll()
			rest(upTo(d, long))
			c.OK("recover")
		}},
	}
}

// kill freezes them first, so that none acts on another's death.
func (c *cluster) kill(processes []proc.ID) {
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, id := range processes {
			id.Signal(signal)
		}
	}
}

// rage deals every kind of fault in each round, in a new order, until all tasks have ended.
func (c *cluster) rage(count int) {
	dice, strikes := c.dice("machines"), c.strikes()
	moved, ended := time.Now(), 0
	for {
		for _, i := range dice.Perm(len(strikes)) {
			pause(c.T.Context(), time.Second+upTo(dice, 2*time.Second))
			open := len(slices.DeleteFunc(rig.JSON[[]view.Task](c.World, "task", "list"), func(t view.Task) bool {
				return !t.Status.Pending() && !t.Status.UnderWay()
			}))
			if count-open > ended {
				moved, ended = time.Now(), count-open
			}
			if time.Since(moved) > hung {
				c.T.Fatalf("no task has ended for %s", hung)
			}
			if open == 0 || c.T.Failed() {
				return
			}
			strikes[i].deal(c.workers[dice.IntN(len(c.workers))], dice)
			c.faults.add(strikes[i].name)
		}
	}
}

// checkHistory goes by git alone, and runs the gate again on every commit.
func (c *cluster) checkHistory(count int) {
	commits := lines(c.sh("git rev-list --reverse main..mam/next"))
	if len(commits) != count {
		c.T.Errorf("%d tasks have made %d commits", count, len(commits))
	}
	reviewed, seen := lines(c.Read(c.records+"/reviewed")), map[string]bool{}
	lab := c.Dir + "/audit"
	c.sh("git worktree add -q --detach " + lab + " main")
	for _, commit := range commits {
		id := c.sh("git log -1 --format='%(trailers:key=Mam-Task,valueonly)' " + commit)
		changed := lines(c.sh("git diff-tree -r --no-commit-id --name-only " + commit))
		work := c.sh("git show " + commit + ":done/" + id)
		switch {
		case seen[id]:
			c.T.Errorf("%s is merged twice", id)
		case slices.ContainsFunc(changed, func(path string) bool { return path != "done/"+id && path != "shared" }):
			c.T.Errorf("the commit of %s changes %q", id, changed)
		// Each creator signs its work, so that of a lease which ran out cannot pass for the one that was reviewed.
		case !slices.Contains(reviewed, id+" "+work):
			c.T.Errorf("%s is merged as %q, which no reviewer has seen", id, work)
		}
		seen[id] = true
		c.incidents.add("merged from " + strings.Fields(work)[0])
		if r := c.In(lab).Spawn("sh", "-ec", "git checkout -q "+commit+"; "+c.gate()).Result(); r.Code != 0 {
			c.T.Errorf("the gate is red on the commit of %s: %s", id, r)
		}
	}
	var want []string
	for i := 5; i <= count; i += 5 {
		want = append(want, task.ID(i).String())
	}
	got := lines(c.sh("git show mam/next:shared"))[1:]
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		c.T.Errorf("the file that every fifth task changes has %q", got)
	}
	for _, j := range c.allJobs() {
		if j.Label == job.DeadlineTimeout {
			c.incidents.add("a lease ran out")
		}
		if j.Remote.Lease.Errand == job.Gate && j.Status == job.Completed {
			c.incidents.add("a gate passed on a worker")
		}
	}
}

func (c *cluster) checkNothingIsLeft() {
	if refs := c.sh("git -C " + c.depot + " for-each-ref --format='%(refname)'"); refs != "refs/heads/main" {
		c.T.Errorf("the git remote has %s", refs)
	}
	c.checkIntegrity()
	for _, m := range c.workers {
		m.Await("the agents of "+m.name+" to be stopped", func() bool {
			sessions := rig.JSON[[]view.Session](m.World, "status")
			return !slices.ContainsFunc(sessions, func(s view.Session) bool { return s.PID != 0 })
		})
		(&arena{World: m.World}).checkIntegrity()
	}
}
