package scenario

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mam.local/mam/config"
	"mam.local/mam/host/internal/ui/view"
	teams "mam.local/mam/host/internal/workflow/team"
	"mam.local/mam/host/test/rig"
	"mam.local/mam/sdk"
)

func wantTeam(w *rig.World, action teams.Action, level sdk.Permissions, args ...string) []view.Member {
	w.T.Helper()
	members := rig.JSON[[]view.Member](w, args...)
	if len(members) != 2 || slices.ContainsFunc(members, func(m view.Member) bool {
		return m.Action != action || m.Session.Permissions != level
	}) {
		w.T.Fatalf("%v: got %+v, want two %s with %s", args, members, action, level)
	}
	return members
}

func TestATeamGoesUpAndDownOnItsOwnConversations(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, w *rig.World) {
		w.Run("up").Exits(1, "mam init")
		w.Run("init").Exits(0, "No real agent", "written", "SKILL.md")
		outsider := w.Create()
		wantTeam(w, teams.Created, sdk.PermissionsAsk, "up")
		w.Do("creator", "hello").Exits(0)
		before := w.Session("creator").ConversationID

		edited := strings.Replace(w.Read("mam.yaml"), "# model: NAME", "model: other", 1)
		w.Write("mam.yaml", edited)
		w.OK("init")
		if w.Read("mam.yaml") != edited {
			t.Error("a second init changed the file")
		}
		if m := wantTeam(w, teams.AlreadyRunning, sdk.PermissionsAsk, "up", "--permissions",
			"auto"); len(m[0].Differences) != 2 || len(m[1].Differences) != 1 {
			t.Errorf("differences: %+v", m)
		}
		wantTeam(w, teams.Stopped, sdk.PermissionsAsk, "down")
		wantTeam(w, teams.NotRunning, sdk.PermissionsAsk, "down", "--yes")
		w.AwaitState(outsider, sdk.StateIdle)
		if m := wantTeam(w, teams.Resumed, sdk.PermissionsAuto, "up", "--permissions",
			"auto"); m[0].Session.ConversationID != before {
			t.Errorf("resumed on %s, not %s", m[0].Session.ConversationID, before)
		}
	})
}

func TestInitPairsTwoInstalledAgentsAndWritesThroughNoLink(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("agents: {codex: {command: /bin/sh}, opencode: {command: /bin/sh}, claude: {command: /absent}, agy: " +
		"{command: /absent}}")
	link, target := filepath.Join(w.Folder, "mam.yaml"), filepath.Join(w.Home, "target")
	w.Must(os.Symlink(target, link))
	w.Run("init").Exits(1, "is a link")
	if w.Read(target) != "" {
		t.Error("init wrote through a link")
	}
	w.Must(os.Remove(link))
	w.OK("init")
	w.Run("config").Exits(0, "agent: codex, roles: creator", "agent: opencode, roles: reviewer")
}

func TestUpRetriesADeathAndOneFailureStopsNoOther(t *testing.T) {
	w := rig.OnTmux(t)
	script := w.Write(filepath.Join(w.Home, "flaky"),
		`mkdir "$HOME/tried" && exit 9; exec `+filepath.Join(rig.Bin, "mam-example-agent")+` "$@"`)
	w.Configure("agents: {flaky: {plugin: example, command: [/bin/sh, " + script +
		"]}, wary: {plugin: example, args: --trust}}")
	w.Write("mam.yaml", "team: [{name: lost, agent: absent}, {name: asks, agent: wary}, {name: twice, agent: flaky}]")
	m := rig.Decode[[]view.Member](w.Run("up", "--json").Exits(1, "lost: ", "mam attach asks"))
	if m[0].Error == "" || m[1].Session.State != sdk.StateBlocked || m[2].Action != teams.Created {
		t.Errorf("got %+v", m)
	}
}

func TestAWorkspacesTeamCannotChooseWhatRuns(t *testing.T) {
	w := rig.OnTmux(t)
	for field, words := range map[string]string{
		"args: [--x]": "may not set args", "Command: sh": "may not set command",
		"permissions: auto": "may not set permissions",
		"model: ' --yolo'":  "dash", "role: x": "did you mean roles?", "roles: [a b]": "cannot be a role",
	} {
		w.Write("mam.yaml", "team: [{name: a, agent: example}, {name: b, agent: example, "+field+"}]")
		w.Run("up").Exits(1, "member 2", words)
	}
	w.Write("mam.yaml", "team: nonsense")
	if sessions := rig.JSON[[]view.Session](w, "status"); len(sessions) > 0 {
		t.Errorf("started %+v", sessions)
	}
}

func TestConfigSaysWhereEachValueCameFromAndHidesSecrets(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("job_timeout: 5\nmqtt_password: hunter2\nidle_timout: 3\nagents: {x: {env: {KEY: hunter2}, args: " +
		"--key hunter2}}")
	file, dotenv := w.Write("mam.yaml", "job_timeout: 7\nwait_grace: 1"), w.Write(".env", "MAM_REMOTE_KEY=hunter2")
	r := w.With("MAM_WAIT_GRACE_S=9", "MAM_STALL_IDLE_S=x", "MAM_ENV_FILE="+dotenv).Run("config", "--json").
		Exits(0, "did you mean idle_timeout?")
	got := rig.Decode[struct{ Settings []config.Entry }](r).Settings
	for _, want := range []config.Entry{
		{Key: "job_timeout", Value: "7", Origin: config.Origin{File: file}},
		{Key: "wait_grace", Value: "9", Origin: config.Origin{Variable: "MAM_WAIT_GRACE_S"}},
		{Key: "remote_key", Value: "********", Origin: config.Origin{File: dotenv, Variable: "MAM_REMOTE_KEY"}},
		{Key: "stall_idle", Value: "600"},
	} {
		if !slices.Contains(got, want) || strings.Contains(r.Stdout, "hunter2") {
			t.Fatalf("want %#v and no secret in %s", want, r.Stdout)
		}
	}
}

func TestEachUpSaysWhoIsStillAtADialogAndWhoIsNoMember(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("agents: {wary: {plugin: example, args: --trust}}")
	w.Write("mam.yaml", "team: [{name: asks, agent: wary}]")
	w.OK("create", "former", "--agent", "example")
	for range 2 {
		w.Run("up").Exits(1, "not ready", "mam attach asks")
	}
	w.Run("down").Exits(0, "not in mam.yaml: former")
}

func TestTwoUpsAtOnceBothSucceed(t *testing.T) {
	w := rig.OnTmux(t)
	w.OK("init")
	for range 2 {
		for _, up := range []*rig.Command{w.Start("up"), w.Start("up"), w.Start("up")} {
			up.Result().Exits(0)
		}
		w.OK("down")
	}
}

func TestALoopWarnsOfChangesThatWereThereBeforeIt(t *testing.T) {
	w := rig.OnTmux(t)
	tm := newTeam(w, `c:*) echo two >> tracked;; *) echo '[VERDICT: PASS]';;`, "r")
	const warning = "uncommitted changes"
	if r := w.OK("loop", "--task", tm.task); strings.Contains(r.Stderr, warning) {
		t.Errorf("a clean checkout got %s", r.Stderr)
	}
	tm.git("commit", "-qam", "the first task")
	w.Write("notes", "mine")
	w.Run("loop", "--task", tm.task).Exits(0, warning)
}

func TestUpDoesNotCallAMemberCreatedWhoseDialogCameLate(t *testing.T) {
	w := rig.OnTmux(t)
	late := w.Write(w.Dir+"/late", `echo 'ready>'; read x; printf '\033[2J\033[HTrust?\n'; read x`)
	slow := w.Write(w.Dir+"/slow", `until [ -e go ]; do sleep 0.02; done; echo 'ready>'; read x`)
	w.Configure("agents: {late: {command: [/bin/sh, " + late + "], idle: 'ready>', blocked: 'Trust'}," +
		" slow: {command: [/bin/sh, " + slow + "], idle: 'ready>'}}")
	w.Write("mam.yaml", "team: [{name: late, agent: late}, {name: slow, agent: slow}]")
	up := w.Start("up")
	w.Await("the first member", func() bool { return strings.Contains(w.OK("status").Stdout, "idle") })
	w.Enter("late", "")
	w.AwaitState("late", sdk.StateBlocked)
	w.Write("go", "")
	up.Result().Exits(1, "blocked  not ready", "mam attach late")
}
