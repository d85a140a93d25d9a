package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/ground/text"
	"mam.local/mam/host/internal/rule/session"
	"mam.local/mam/host/internal/ui/cli"
	"mam.local/mam/host/internal/ui/view"
	"mam.local/mam/host/test/rig/sim"
)

func TestConfigSaysWhereEachValueCameFromAndHidesSecrets(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.configure("job_timeout: 5\nmqtt_password: hunter2\nidle_timout: 3\n" +
			"agents: {x: {env: {KEY: hunter2}, args: --key hunter2}}")
		file := sh.write("mam.yaml", "job_timeout: 7\nwait_grace: 1")
		dotenv := sh.write(".env", "MAM_REMOTE_KEY=hunter2")
		sh = sh.with("MAM_WAIT_GRACE_S=9", "MAM_STALL_IDLE_S=x", "MAM_ENV_FILE="+dotenv)
		r := sh.ok("config", "--json").says("did you mean idle_timeout?").omits("hunter2")
		got := decode[struct{ Settings []config.Entry }](r).Settings
		for _, want := range []config.Entry{
			{Key: "job_timeout", Value: "7", Origin: config.Origin{File: file}},
			{Key: "wait_grace", Value: "9", Origin: config.Origin{Variable: "MAM_WAIT_GRACE_S"}},
			{Key: "remote_key", Value: "********", Origin: config.Origin{File: dotenv, Variable: "MAM_REMOTE_KEY"}},
			{Key: "stall_idle", Value: "600"},
		} {
			if !slices.Contains(got, want) {
				t.Errorf("want %#v: %s", want, r)
			}
		}
		sh.ok("config").prints("job_timeout", file).omits("hunter2")
	})
}

func TestAWorkspacesTeamCannotChooseWhatRuns(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.run("up").exits(cli.Failed, "mam init")
		for field, words := range map[string]string{
			"args: [--x]":       "may not set args",
			"Command: sh":       "may not set command",
			"permissions: auto": "may not set permissions",
			"permissions: full": "may not set permissions",
			"model: ' --yolo'":  "dash",
			"role: x":           "did you mean roles?",
			"roles: [a b]":      "cannot be a role",
		} {
			sh.write("mam.yaml", "team: [{name: a, agent: example}, {name: b, agent: example, "+field+"}]")
			sh.run("up").exits(cli.Failed, "member 2", words)
		}
		sh.write("mam.yaml", "team: nonsense")
		if sessions := decode[[]view.Session](sh.ok("status", "--json")); len(sessions) > 0 {
			t.Errorf("started %+v", sessions)
		}
	})
}

func TestABrokenWorkspaceFileStopsNewWorkAndNoRescue(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.Start("one", sim.Obeys)
		id := sh.submit("one", "question which?")
		sh.run("job", "wait", id).exits(cli.StillOpen)
		sh.write("mam.yaml", "job_timeout: 1 h")
		const refusal, warning = "mam: /", "mam: warning: /"

		for _, call := range []string{
			"job submit --to one --prompt x", "job verify " + id, "job prune", "run --agent a x", "loop --task x",
			"loop resume", "loop land", "create --agent a", "resume one", "reset one", "adopt %1", "import", "init",
			"up", "down", "config", "worker --name w", "conversation purge x", "plugin verify",
		} {
			sh.run(strings.Fields(call)...).exits(cli.Failed).says(refusal, "job_timeout")
		}
		tools := sh.connectTools(sh.Workspace)
		tools.refuses("submit", `{"to": "human", "prompt": "x"}`, "job_timeout")
		tools.refuses("loop", `{"task": "x"}`, "job_timeout")
		useTool[view.Team](tools, "status", `{}`)

		sh.run("doctor").exits(cli.Failed).prints("fail  settings", "ok    registry")
		sh.ok("status").says("job_timeout", "mam job reply "+id)
		for _, call := range []string{
			"top", "log", "peek one", "reconcile", "job list", "loop list", "plugin list", "job show " + id,
			"job logs " + id, "job extend " + id, "job reply " + id + " that", "job cancel " + id, "stop one",
		} {
			sh.ok(strings.Fields(call)...).says(warning)
		}
		if status := sh.Session("one").Status; status != session.Stopped {
			t.Errorf("the session is %s", status)
		}
	})
}

func TestWorkCanBeEndedInAWorkspaceWhoseFolderIsGone(t *testing.T) {
	inShell(t, func(t *testing.T, sh shell) {
		sh.Start("one", sim.Obeys)
		t.Chdir(sh.home)
		sh.Must(os.Remove(sh.Workspace))
		flag := "--workspace=" + sh.Workspace
		sh.ok(flag, "status").says("mam --workspace " + text.Quote(sh.Workspace) + " stop one")
		sh.run(flag, "resume", "one").exits(cli.Failed, "no such file")
		sh.run(flag+"-mistyped", "status").exits(cli.Failed, "no such file")
		sh.ok(flag, "stop", "one").says("one is stopped")
	})
}

func TestDoctorWarnsOfBadSettingsAndAnOldGitAndFailsOnABadTeam(t *testing.T) {
	inShell(t, func(_ *testing.T, sh shell) {
		bin := filepath.Dir(sh.write(filepath.Join(sh.home, "bin/git"), "#!/bin/sh\necho git version 2.30.9\n"))
		sh.configure("job_timout: 5")
		sh.write("mam.yaml", "team: [{name: a, agent: example, role: x}]")
		sh.with("PATH="+bin).run("doctor").exits(cli.Failed).inOrder(
			"warn  settings", "did you mean job_timeout?",
			"warn  git", "2.30.9 is too old",
			"ok    registry",
			"fail  plugins", "none is installed",
			"fail  team", "did you mean roles?",
		)
	})
}
