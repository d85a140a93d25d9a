package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/edge/mux"
	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func TestResumeReopensTheSameConversationHomeAndArguments(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		home := w.Dir + "/second account"
		name := w.With("MAM_EXAMPLE_HOME="+home).Create("--model", "tiny-1")
		w.Do(name, "@say before").Exits(0)
		before := w.Session(name)
		w.OK("stop", name)

		w.With("MAM_EXAMPLE_HOME="+w.Dir+"/wrong").OK("resume", name)
		w.Run("resume", name).Exits(0, "already running")
		w.Do(name, "@say after").Exits(0)
		w.AwaitScreen(name, "tiny-1")
		after := w.Session(name)
		stored := w.Read(filepath.Join(home, "conversations", string(before.ConversationID)+".jsonl"))
		if after.ConversationID != before.ConversationID || after.PID == before.PID ||
			!strings.Contains(stored, "before") || !strings.Contains(stored, "/exit") {
			t.Errorf("before %+v\nafter %+v\nstored %s", before, after, stored)
		}
	})
}

func TestResumeNeverOpensABlankConversationOrASecondHolder(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.Do(name, "hello").Exits(0)
	id := string(w.Session(name).ConversationID)
	w.OK("stop", name)

	m := w.Mux.Start()
	other := w.Mux.Open(m, "/usr/bin/env", "HOME="+w.Home, rig.Bin+"/mam-example-agent", "--resume", id)
	var holder []string
	w.Await("the other holder", func() bool {
		holder, _ = filepath.Glob(w.Home + "/.mam-example/processes/*.json")
		return len(holder) == 1
	})
	w.Run("resume", name).Exits(4, "is in use", strings.TrimSuffix(filepath.Base(holder[0]), ".json"))

	info, err := proc.Find(other.PID)
	w.Must(err)
	proc.End(t.Context(), 0, info.ID)
	w.Must(os.Remove(filepath.Join(w.Home, ".mam-example/conversations", id+".jsonl")))
	w.Run("resume", name).Exits(1, "no longer stored")
	if s := w.Session(name); s.Status != session.Stopped || s.Drift != session.ConversationMissing {
		t.Errorf("got %+v", s)
	}
}

func TestRacingResumesStartOneAgent(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.OK("stop", name)
	racers := []*rig.Command{w.Start("resume", name), w.Start("resume", name), w.Start("resume", name)}
	said := ""
	for _, racer := range racers {
		said += racer.Result().Stderr
	}
	records, _ := filepath.Glob(w.Home + "/.mam-example/processes/*.json")
	if len(records) != 1 || strings.Count(said, "starts empty") != 1 {
		t.Errorf("agents: %v\n%s", records, said)
	}
}

func TestSessionsCreatedTogetherGetTheirOwnNames(t *testing.T) {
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
			t.Errorf("got %v", names)
		}
		elsewhere := w.In(w.Mkdir(w.Dir, "other"))
		if here, all := rig.JSON[[]view.Session](elsewhere, "status"), rig.JSON[[]view.Session](elsewhere, "status",
			"-A"); len(here) != 0 || len(all) != 3 {
			t.Errorf("another workspace lists %d, and %d with -A", len(here), len(all))
		}
		elsewhere.Run("stop", names[0]).Exits(1, "not found")
	})
}

func TestAnAgentThatDiesAtStartShowsItsLastWords(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		w.Run("create", "--agent", "example", "--", "--nonsense").Exits(1, "status 2", "not defined: -nonsense")
		if left := rig.JSON[[]view.Session](w, "status"); len(left) > 0 {
			t.Errorf("left %+v", left)
		}
	})
}

func TestATrustDialogWithoutATerminalKeepsThePane(t *testing.T) {
	rig.OnEach(t, func(_ *testing.T, w *rig.World) {
		w.Run("create", "new", "--agent", "example", "--", "--trust").Exits(1, "Trust this folder?", "mam attach new")
		w.Enter("new", "")
		w.Do("new", "hello").Exits(0)
	})
}

func TestATrustDialogOnATerminalIsAnsweredThereAndTheRunGoesOn(t *testing.T) {
	w := rig.OnTmux(t)
	person := rig.New(t, mux.Tmux).Mux
	m := person.Start()
	script := "cd " + text.Quote(w.Folder) +
		`; "$@" run --agent example '@say carried on' -- --trust; echo "exit $?"; exec cat`
	terminal := person.Open(m, slices.Concat([]string{"/bin/sh", "-c", script, "sh", "env", "-i"}, w.Environ,
		[]string{w.Mam})...)
	person.AwaitScreen(terminal, "Attach now")
	w.Must(m.Press(t.Context(), terminal, sdk.KeyEnter))
	w.Await("the client", func() bool { return w.Mux.Tmux("list-clients") != "" })
	w.Must(m.Press(t.Context(), terminal, sdk.KeyEnter))
	if screen := person.AwaitScreen(terminal, "exit 0").Screen; !strings.Contains(screen, "carried on") {
		t.Errorf("the terminal shows:\n%s", screen)
	}
}

func TestStopEndsAStubbornAgentWithItsWholeTree(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		name := w.Create("--stubborn")
		w.Do(name, "@sh (trap '' HUP TERM; exec sleep 600) >/dev/null 2>&1 & echo $! > daemon").Exits(0)
		pid, _ := strconv.Atoi(strings.TrimSpace(w.Read("daemon")))
		daemon, err := proc.Find(pid)
		w.Must(err)
		agent := w.Agent(name)
		running, queued := w.Submit(name, "@ask may I?"), w.Submit(name, "never")
		w.AwaitEvent(running, "stalled:blocked")

		w.Run("stop", name).Exits(0, running, queued)
		if left := proc.Await(t.Context(), 0, agent.ID, daemon.ID); len(left) > 0 {
			t.Errorf("still running: %v", left)
		}
		w.Run("job", "wait", running).Exits(1, "cancelled", "was stopped")
		w.Run("job", "wait", queued).Exits(1, "target_not_found")
		if n := w.Logged(running, "completed"); n > 0 {
			t.Error("the stop answered the dialog")
		}
	})
}

func TestStopPinsTheConversationThatFollowedAClear(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.Do(name, "hello").Exits(0)
	first := w.Session(name).ConversationID
	w.Type(name, "/clear\rmore\r")
	w.Await("the second conversation", func() bool { return strings.Contains(transcript(w), `"text":"more"`) })
	if drifted := rig.JSON[[]view.Session](w, "reconcile", "--dry-run"); len(drifted) != 1 ||
		drifted[0].Drift != session.ConversationChanged {
		t.Errorf("got %+v", drifted)
	}
	stopped := rig.JSON[view.Session](w, "stop", name)
	if stopped.ConversationID == first || len(stopped.Conversations) != 2 || !stopped.Conversations[1].BeganHere {
		t.Errorf("got %+v", stopped)
	}
	w.Run("resume", name).Exits(0, string(stopped.ConversationID))
}

func TestReconcileRecordsDriftAndConcludesNothingUnseen(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		killed, closed, healthy := w.Create(), w.Create(), w.Create()
		w.Agent(killed).Signal(syscall.SIGKILL)
		keeper, err := proc.Find(w.Agent(closed).Parent)
		w.Must(err)
		keeper.Signal(syscall.SIGHUP)
		w.Await("the drift", func() bool {
			return w.Session(killed).Drift == session.AgentExited && w.Session(closed).Drift == session.PaneGone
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
			if got := w.Session(name).Status; got != want {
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
	name := w.Create()
	w.Do(name, "hello").Exits(0)
	agent, id := w.Agent(name), w.Session(name).Pane
	w.Mux.Stop()
	proc.Await(t.Context(), rig.Patience, agent.ID)
	m := w.Mux.Start()
	if s := w.Session(name); s.Drift != session.AnotherProcess {
		t.Errorf("got %+v", s)
	}
	w.Do(name, "hello").Exits(1, "has exited")
	w.OK("resume", name)
	w.Do(name, "hello").Exits(0)
	shell, err := m.Find(t.Context(), id)
	if err != nil || strings.Contains(w.Mux.Look(shell).Screen, "from mam") {
		t.Errorf("the shell was closed or typed into: %v", err)
	}
}

func TestVariablesReachTheAgentAndNothingElse(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		const secret = "sk-hunter2"
		caller := w.With("API_KEY="+secret, "EXAMPLE_AGENT_CONVERSATION=outer", "CLAUDECODE=1", "MAM_SESSION=outer",
			"MAM_JOB_TIMEOUT_S=77")
		name := caller.Create()
		caller.AwaitEvent(caller.Submit(name, "@sleep 1h"), "started")

		agent := w.Agent(name)
		for variable, want := range map[string]bool{
			"API_KEY=" + secret: true, "MAM_SESSION=" + name: true,
			"EXAMPLE_AGENT_CONVERSATION=outer": false, "CLAUDECODE=1": false, "MAM_SESSION=outer": false,
		} {
			if slices.Contains(agent.Environ(), variable) != want {
				t.Errorf("the agent has %s: %t", variable, !want)
			}
		}
		for _, p := range append(w.Processes(), w.Mux.Process()) {
			all := strings.Join(slices.Concat(p.Argv(), p.Environ()), " ")
			if p != agent.ID &&
				(strings.Contains(all, secret) || strings.Contains(all, "outer") || strings.Contains(all, "MAM_JOB")) {
				t.Errorf("leaked into %v", p.Argv())
			}
		}
		w.Spawn("grep", "-rl", "--devices=skip", secret, w.State).Result().Exits(1)
	})
}

func TestStoppingASessionSparesWhatItsAgentStartedForOthers(t *testing.T) {
	w := rig.OnTmux(t)
	boss, worker := w.Create(), w.Create()
	id := w.Submit(boss, "@until go\n@sh $REPORT_MAM job list\n@sh touch listed")
	long := w.Submit(worker, "@until end")
	w.AwaitEvent(id, "started")
	w.AwaitEvent(long, "started")
	proc.End(t.Context(), 0, w.Supervisor())
	w.Write("go", "")
	w.Await("the agent's supervisor", func() bool { return w.Supervisor().PID != 0 })
	started := w.Supervisor()
	w.OK("stop", boss)
	if started.Life() != proc.Alive {
		t.Error("the supervisor was ended with the session that started it")
	}
}

func TestAnAgentCanStopItsOwnSession(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create()
	w.Submit(name, `@sh "$REPORT_MAM" stop `+name+"\n@sleep 1h")
	w.Await("the stop", func() bool { return w.Session(name).Status == session.Stopped })
}

func TestARunWhoseReaderHasGoneStillStopsItsSession(t *testing.T) {
	w := rig.OnTmux(t)
	w.Spawn("sh", "-c", `"$0" run --agent example hello 2>&1 | true`, w.Mam).Result().Exits(0)
	if s := w.Session("creator-example-01"); s.Status != session.Stopped {
		t.Errorf("got %+v", s)
	}
}

func TestASuggestedCommandNamesTheWorkspaceThatWasGiven(t *testing.T) {
	w := rig.OnTmux(t)
	other := w.Mkdir(w.Dir, "other")
	w.Run("create", "new", "--workspace", other, "--agent", "example", "--", "--trust").
		Exits(1, "mam --workspace "+other+" attach new")
	w.Run("status", "-A").Exits(0, "mam attach new --workspace "+other)
}

func TestAVisitFromInsideTheSameTmuxComesBack(t *testing.T) {
	w := rig.OnTmux(t)
	script := "cd " + text.Quote(w.Folder) + `; read go; "$@" run --agent example '@until go' -- --trust; exec cat`
	environ := slices.DeleteFunc(slices.Clone(w.Environ), func(entry string) bool { return entry == "TMUX=" })
	m := w.Mux.Start()
	own := w.Mux.Open(m, slices.Concat([]string{"/bin/sh", "-c", script, "sh", "env"}, environ, []string{w.Mam})...)
	person := rig.New(t, mux.Tmux).Mux
	attach, err := m.Attach(t.Context(), own, w.Environ)
	w.Must(err)
	desk := person.Start()
	terminal := person.Open(desk, slices.Concat([]string{"env", "-i"}, attach.Environ, attach.Argv)...)
	for _, shown := range []string{"[mam-", "Attach now", "Scripted example agent"} {
		person.AwaitScreen(terminal, shown)
		w.Must(desk.Press(t.Context(), terminal, sdk.KeyEnter))
	}
	person.AwaitScreen(terminal, "delivered to")
}

func TestASessionWhoseOnlyJobNeverArrivedCanBeResumed(t *testing.T) {
	w := rig.OnTmux(t)
	name := w.Create("--lose-enter", "99")
	w.Do(name, "hello", "--idle-timeout", "0.5").Exits(2)
	w.OK("stop", name)
	w.Run("resume", name).Exits(0, "starts empty")
}
