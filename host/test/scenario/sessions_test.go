package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/edge/registry"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func TestOnlyTheAgentGetsItsCallersVariablesAndAResumeKeepsItsConversationHomeAndArguments(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		const secret = "sk-hunter2"
		home := w.Dir + "/second account"
		caller := w.With("MAM_EXAMPLE_HOME="+home, "API_KEY="+secret, "MAM_JOB_TIMEOUT_S=77",
			"EXAMPLE_AGENT_CONVERSATION=outer", "CLAUDECODE=1", "MAM_SESSION=outer")
		name := caller.Create("--model", "tiny-1")
		id := caller.Submit(name, "@until go\n@say before")
		caller.AwaitEvent(id, "started")
		before := onRecord(w, name)
		for variable, want := range map[string]bool{
			"API_KEY=" + secret: true, "MAM_SESSION=" + name: true,
			"EXAMPLE_AGENT_CONVERSATION=outer": false, "CLAUDECODE=1": false, "MAM_SESSION=outer": false,
		} {
			if slices.Contains(before.Run.Agent.Environ(), variable) != want {
				t.Errorf("the agent has %s: %t", variable, !want)
			}
		}
		leak := regexp.MustCompile(secret + "|outer|MAM_JOB")
		for _, p := range append(w.Processes(), w.Mux.Process()) {
			if p != before.Run.Agent && slices.ContainsFunc(slices.Concat(p.Argv(), p.Environ()), leak.MatchString) {
				t.Errorf("leaked into %v", p.Argv())
			}
		}
		w.Spawn("grep", "-rl", "--devices=skip", secret, w.State).Result().Exits(1)
		w.Write("go", "")
		w.OK("job", "wait", id)
		w.OK("stop", name)

		w.With("MAM_EXAMPLE_HOME="+w.Dir+"/wrong").OK("resume", name)
		w.Run("resume", name).Exits(0, "already running")
		w.Do(name, "@say after").Exits(0)
		after := onRecord(w, name)
		w.Mux.AwaitScreen(after.Run.Pane, "tiny-1")
		stored := w.Read(filepath.Join(home, "conversations", string(before.Conversation().ID)+".jsonl"))
		reopened := after.Conversation().ID == before.Conversation().ID && after.Run.Agent != before.Run.Agent
		if !reopened || !regexp.MustCompile(`(?s)before.*/exit.*after`).MatchString(stored) {
			t.Errorf("before %+v\nafter %+v\nstored %s", before, after, stored)
		}
	})
}

func TestResumeOpensTheLastConversationButNeverOneThatIsHeldOrABlankOne(t *testing.T) {
	w := rig.OnTmux(t)
	name, first := usedSession(w)
	leaveUnwatched(w)
	beginAnother(w, name, "more")
	drifted := rig.JSON[[]view.Session](w, "reconcile", "--dry-run")
	if len(drifted) != 1 || drifted[0].Drift != session.ConversationChanged {
		t.Errorf("got %+v", drifted)
	}
	stopped := rig.JSON[view.Session](w, "stop", name)
	id := stopped.ConversationID
	if id == first || len(stopped.Conversations) != 2 || !stopped.Conversations[1].BeganHere {
		t.Errorf("got %+v", stopped)
	}

	holder, err := proc.Find(holdElsewhere(w, id).PID)
	w.Must(err)
	w.Run("resume", name).Exits(4, "is in use", fmt.Sprint("pid ", holder.PID))
	proc.End(t.Context(), 0, holder.ID)

	purger, err := proc.Find(w.Spawn("sleep", "600").Process.Pid)
	w.Must(err)
	r, err := registry.Open(t.Context(), w.State)
	w.Must(err)
	defer r.Close()
	fence := registry.Fence{Owner: purger.ID, Purpose: "mam is purging it"}
	w.Must(r.Update(t.Context(), func(tx *registry.Tx) error {
		return tx.Raise(t.Context(), registry.ConversationFence("example", id), fence)
	}))
	w.Run("resume", name).Exits(4, "is purging", fmt.Sprint(purger.PID))
	w.Run("conversation", "purge", strings.ToUpper(string(id)), "--agent=example", "--yes").Exits(4, "is purging")
	proc.End(t.Context(), 0, purger.ID)
	w.Run("resume", name).Exits(0, string(id))

	w.OK("stop", name)
	w.Must(os.Remove(storedAt(w, id)))
	w.Run("resume", name).Exits(1, "no longer stored")
	if s := w.Session(name); s.Status != session.Stopped || s.Drift != session.ConversationMissing {
		t.Errorf("got %+v", s)
	}
}

func TestRacingResumesStartOneEmptyAgentForASessionWhoseOnlyJobNeverArrived(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create("--lose-enter", "99")
	w.Do(name, "hello", "--idle-timeout", "0.5").Exits(2)
	// It would miss the Enter of its exit command too, and keep the stop waiting.
	proc.End(t.Context(), rig.Patience, onRecord(w, name).Run.Agent)
	w.OK("stop", name)
	racers := []*rig.Command{w.Start("resume", name), w.Start("resume", name), w.Start("resume", name)}
	said := ""
	for _, racer := range racers {
		r := racer.Result()
		if strings.Contains(r.Stderr, "starts empty") {
			r.Exits(0)
		}
		said += r.Stderr
	}
	agents := slices.DeleteFunc(w.Processes(), func(p proc.ID) bool {
		return !slices.Contains(p.Argv(), "--lose-enter")
	})
	if len(agents) != 1 || strings.Count(said, "starts empty") != 1 {
		t.Errorf("agents: %v\n%s", agents, said)
	}
}

func TestStopEndsAStubbornAgentWithItsWholeTree(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create("--stubborn")
		w.Do(name, "@sh (trap '' HUP TERM; exec sleep 600) >/dev/null 2>&1 & echo $! > daemon").Exits(0)
		pid, _ := strconv.Atoi(strings.TrimSpace(w.Read("daemon")))
		daemon, err := proc.Find(pid)
		w.Must(err)
		run := onRecord(w, name).Run
		running, queued := w.Submit(name, "@ask may I?"), w.Submit(name, "never")
		w.Mux.AwaitScreen(run.Pane, "y or enter")

		w.Run("stop", name).Exits(0, running, queued)
		if left := proc.Await(t.Context(), 0, run.Agent, daemon.ID); len(left) > 0 {
			t.Errorf("still running: %v", left)
		}
		w.Run("job", "wait", running).Exits(1, "cancelled", "was stopped")
		w.Run("job", "wait", queued).Exits(1, "target_not_found")
		if w.Logged(running, "completed") > 0 {
			t.Error("the stop answered the dialog")
		}
	})
}

func TestAnAgentCanStopItsOwnSessionWhichSparesWhatItStartedForOthers(t *testing.T) {
	w := rig.OnTmux(t)
	boss, worker := w.Create(), w.Create()
	id := w.Submit(boss, `@until go
@sh "$REPORT_MAM" job list
@until stop
@sh "$REPORT_MAM" stop `+boss+`
@sleep 1h`)
	long := w.Submit(worker, "@until end")
	w.AwaitEvent(id, "started")
	w.AwaitEvent(long, "started")
	w.EndForGood(w.Supervisor())
	w.Write("go", "")
	w.Await("the agent's supervisor", func() bool { return w.Supervisor().PID != 0 })
	started, keeper := w.Supervisor(), onRecord(w, boss).Run.Keeper
	watchdog := watchdogOf(w, started)
	w.Write("stop", "")
	proc.Await(t.Context(), rig.Patience, keeper)
	w.Await("the stop", func() bool { return onRecord(w, boss).Status == session.Stopped })
	if started.Life() != proc.Alive || watchdog.Life() != proc.Alive {
		t.Error("the supervisor or its watchdog was ended with the session that started it")
	}
}

func TestARunWhoseReaderHasGoneStillStopsItsSession(t *testing.T) {
	w := rig.OnTmux(t)
	w.Spawn("sh", "-c", `"$0" run --agent example hello 2>&1 | true`, w.Mam).Result().Exits(0)
	if s := w.Session("creator-example-01"); s.Status != session.Stopped {
		t.Errorf("got %+v", s)
	}
}

func TestSessionsCreatedTogetherGetTheirOwnNamesAndAreEachReconciledOnlyWhenSeen(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		var commands []*rig.Command
		for range 3 {
			commands = append(commands, w.Start("create", "--agent", "example", "--role", "reviewer"))
		}
		var names []string
		for _, c := range commands {
			names = append(names, strings.TrimSpace(c.Result().Exits(0).Stdout))
		}
		slices.Sort(names)
		if !slices.Equal(names, []string{"reviewer-example-01", "reviewer-example-02", "reviewer-example-03"}) {
			t.Fatalf("got %v", names)
		}
		elsewhere := w.In(w.Mkdir(w.Dir, "other"))
		here := rig.JSON[[]view.Session](elsewhere, "status")
		all := rig.JSON[[]view.Session](elsewhere, "status", "-A")
		if len(here) != 0 || len(all) != 3 {
			t.Errorf("another workspace lists %d, and %d with -A", len(here), len(all))
		}
		elsewhere.Run("stop", names[0]).Exits(1, "not found")

		killed, closed, healthy := names[0], names[1], names[2]
		agent, keeper := onRecord(w, killed).Run.Agent, onRecord(w, closed).Run.Keeper
		agent.Signal(syscall.SIGKILL)
		keeper.Signal(syscall.SIGHUP)
		proc.Await(t.Context(), rig.Patience, agent, keeper)
		w.Await("the drift", func() bool {
			drift := map[string]session.Drift{}
			for _, s := range rig.JSON[[]view.Session](w, "status") {
				drift[string(s.Name)] = s.Drift
			}
			return drift[killed] == session.AgentExited && drift[closed] == session.PaneGone
		})

		socket := w.Mux.Server.Socket
		w.Must(os.Rename(socket, socket+".away"))
		w.Run("reconcile").Exits(3, "nothing was concluded")
		if s := w.Session(killed); s.Status != session.Running || s.State != sdk.StateUnknown {
			t.Errorf("concluded %+v", s)
		}
		w.Must(os.Rename(socket+".away", socket))

		w.OK("reconcile")
		for name, want := range map[string]session.Status{
			killed: session.Exited, closed: session.Exited, healthy: session.Running,
		} {
			if got := onRecord(w, name).Status; got != want {
				t.Errorf("%s is %s, want %s", name, got, want)
			}
		}
		w.OK("resume", "--all")
		w.Do(killed, "hello").Exits(0)
	})
}

func TestAShellInARestartedPaneIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := rig.New(t, mux.Herdr)
	name, _ := usedSession(w)
	run := onRecord(w, name).Run
	w.Mux.Stop()
	proc.Await(t.Context(), rig.Patience, run.Agent)
	m := w.Mux.Start()
	if s := w.Session(name); s.Drift != session.AnotherProcess {
		t.Errorf("got %+v", s)
	}
	w.Do(name, "hello").Exits(1, "has exited")
	w.OK("resume", name)
	w.Do(name, "hello").Exits(0)
	shell, err := m.Find(t.Context(), run.Pane.ID)
	if err != nil || strings.Contains(w.Mux.Look(shell).Screen, "from mam") {
		t.Errorf("the shell was closed or typed into: %v", err)
	}
}
