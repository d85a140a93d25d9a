package scenario

import (
	"encoding/json"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"mam.local/mam/host/internal/ground/proc"
	"mam.local/mam/host/internal/ui/doctor"
	"mam.local/mam/host/test/rig"
)

// untouched returns a check that the world has the files that it has now, and that nothing of a trial runs.
func untouched(w *rig.World) func() {
	list := func() (paths []string) {
		w.Must(filepath.WalkDir(w.Dir, func(path string, _ fs.DirEntry, err error) error {
			paths = append(paths, path)
			return err
		}))
		return paths
	}
	before := list()
	return func() {
		w.T.Helper()
		if after := list(); !slices.Equal(before, after) {
			w.T.Errorf("there were %q\nand are %q", before, after)
		}
		expectNoTrial(w)
	}
}

func expectNoTrial(w *rig.World) {
	w.T.Helper()
	table, err := proc.Scan()
	w.Must(err)
	for _, p := range table.All {
		if strings.Contains(strings.Join(p.Environ(), " "), w.Temp+"/mam-try") {
			w.T.Errorf("%q is left", p.Argv())
		}
	}
}

// withProgram puts a script first on the PATH, from the user's home.
func withProgram(w *rig.World, name, script string) *rig.World {
	syscall.ForkLock.RLock() // a process forked by another test would hold the file open
	path := w.Write(filepath.Join(w.Home, "bin", name), "#!/bin/sh\n"+script+"\n")
	syscall.ForkLock.RUnlock()
	w.Must(os.Chmod(path, 0o700))
	return w.With("PATH=" + filepath.Dir(path) + ":" + w.Mux.BinDir + ":/usr/bin:/bin")
}

func TestATrialRunsASessionsLifeAndLeavesNothing(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		w.Write(".mam/config.yaml", "{broken")
		w.Configure("agents: {example: {command: /absent}}\nnotify_command: touch " + w.Dir + "/notified")
		check := untouched(w)
		var steps []string
		for _, c := range rig.JSON[[]doctor.Check](w, "doctor", "--try") {
			steps = append(steps, c.Name)
			if c.Name == "create" && !strings.Contains(c.Detail, string(w.Mux.Server.Kind)) {
				t.Errorf("another multiplexer was tried: %s", c.Detail)
			}
		}
		if got := strings.Join(steps, " "); got != "system git sandbox create job hooks stop resume purge clean-up" {
			t.Errorf("the steps are %s", got)
		}
		check()
	})
}

func TestAFailedTrialSaysWhyAndNothingPrivate(t *testing.T) {
	w := rig.OnTmux(t).With("USER=hana", "MAM_REMOTE_KEY=a-secret-key", "ANTHROPIC_API_KEY=a-secret-too")
	w = withProgram(w, "tmux", `
echo "no luck for hana with $0 in $HOME on $(uname -n) $MAM_REMOTE_KEY$ANTHROPIC_API_KEY" >&2
exit 1`)
	check := untouched(w)
	r := w.Run("doctor", "--try").Exits(1, "fail  create", "ok    clean-up",
		"no luck for <user> with <path>/tmux in <scratch>/home on <host>")
	for _, private := range []string{"a-secret", w.Mux.Dir, rig.Bin} {
		if strings.Contains(r.Stdout+r.Stderr, private) {
			t.Errorf("%s is in %s", private, r)
		}
	}
	check()
}

func TestAnInterruptedTrialClearsUp(t *testing.T) {
	w := rig.OnTmux(t)
	// Once the agent runs, this tmux hangs.
	held := filepath.Join(w.Mux.Dir, "held")
	w = withProgram(w, "tmux", `if test -f "$MAM_HOME/state/supervisor.lock"; then touch `+held+`; sleep 600; fi
exec `+w.Mux.Server.Program+` "$@"`)
	check := untouched(w)
	trial := w.Start("doctor", "--try")
	w.Await("the trial's job", func() bool { _, err := os.Stat(held); return err == nil })
	w.Must(trial.Process.Signal(os.Interrupt))
	trial.Result().Exits(1, "ok    create", "interrupt", "ok    clean-up")
	check()
}

func TestOutsideTheSandboxItsProbeFindsEveryBreach(t *testing.T) {
	w := rig.OnTmux(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.Must(err)
	defer listener.Close()
	host, err := proc.Self()
	w.Must(err)
	targets, err := json.Marshal(struct {
		Granted, Withheld, Address string
		Host                       proc.ID
	}{w.Write("granted", ""), w.Write("withheld", ""), listener.Addr().String(), host})
	w.Must(err)
	w.With("MAM_SANDBOX_PROBE="+string(targets)).Run().
		Exits(0, "outside", "delete", "network", "start", "signal", "environment")
}

func TestDoctorFailsOnAFullDiskAndOnlyWarnsOfAnOldGit(t *testing.T) {
	w := rig.OnTmux(t)
	home := w.Mkdir(w.Dir, "small")
	w = withProgram(w, "git", "echo git version 2.30.9").With("MAM_HOME=" + home)
	fill, free := smallDisk(w, home)
	// The supervisor keeps the registry open, so that opening it takes no space.
	w.Submit("human", "decide")
	fill()
	w.Run("doctor").Exits(1, "fail  registry", "space")
	free()
	w.Run("doctor").Exits(0, "ok    registry", "warn  git")
}

func TestDoctorChecksTheUsersAgentsAndTheTeam(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("agents: {example: {command: /absent/wrapper}, mine: {command: absent-too, idle: '>'}}\njob_timout: 5")
	w.Run("doctor").Exits(0, "/absent/wrapper", "absent-too", "warn  settings")

	w.Write("mam.yaml", "team: [{name: a, agent: exmaple}, {name: b, agent: example}]")
	failures := map[string]string{}
	for _, c := range rig.Decode[[]doctor.Check](w.Run("doctor", "--json").Exits(1)) {
		if c.Result == doctor.Fail {
			failures[c.Name] = c.Detail
		}
	}
	if !strings.Contains(failures["team a"], "exmaple") || !strings.Contains(failures["team b"], "/absent/wrapper") {
		t.Errorf("the failures are %q", failures)
	}
}
