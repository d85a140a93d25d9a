package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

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
		const file = "team: [{name: creator, agent: example, %s}, {name: reviewer, agent: example, roles: reviewer}]"
		w.Write("mam.yaml", fmt.Sprintf(file, ""))
		outsider := w.Create()
		wantTeam(w, teams.Created, sdk.PermissionsAsk, "up")
		w.Do("creator", "hello").Exits(0)
		before := w.Session("creator").ConversationID

		w.Write("mam.yaml", fmt.Sprintf(file, "model: other"))
		m := wantTeam(w, teams.AlreadyRunning, sdk.PermissionsAsk, "up", "--permissions", "auto")
		if len(m[0].Differences) != 2 || len(m[1].Differences) != 1 {
			t.Errorf("differences: %+v", m)
		}
		wantTeam(w, teams.Stopped, sdk.PermissionsAsk, "down")
		wantTeam(w, teams.NotRunning, sdk.PermissionsAsk, "down", "--yes")
		w.AwaitState(outsider, sdk.StateIdle)
		m = wantTeam(w, teams.Resumed, sdk.PermissionsAuto, "up", "--permissions", "auto")
		if m[0].Session.ConversationID != before {
			t.Errorf("resumed on %s, not %s", m[0].Session.ConversationID, before)
		}
	})
}

func TestInitPairsTwoInstalledAgentsAndWritesThroughNoLink(t *testing.T) {
	w := rig.OnTmux(t)
	w.Configure("agents: {codex: {command: /bin/sh}, opencode: {command: /bin/sh}, " +
		"claude: {command: /absent}, agy: {command: /absent}}")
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

func TestUpRetriesADeathAndSaysWhoHasFailedWhoIsAtADialogAndWhoIsNoMember(t *testing.T) {
	w := rig.OnTmux(t)
	script := w.Write(filepath.Join(w.Home, "flaky"),
		`mkdir "$HOME/tried" && exit 9; exec `+filepath.Join(rig.Bin, "mam-example-agent")+` "$@"`)
	w.Configure("agents:\n  flaky: {plugin: example, command: [/bin/sh, " + script + "]}\n" +
		"  wary: {plugin: example, args: --trust}")
	w.Write("mam.yaml", "team: [{name: lost, agent: absent}, {name: asks, agent: wary}, {name: twice, agent: flaky}]")
	m := rig.Decode[[]view.Member](w.Run("up", "--json").Exits(1, "lost: ", "mam attach asks"))
	if m[0].Error == "" || m[1].Session.State != sdk.StateBlocked || m[2].Action != teams.Created {
		t.Errorf("got %+v", m)
	}

	w.Write("mam.yaml", "team: [{name: asks, agent: wary}]")
	w.Run("up").Exits(1, "not ready", "mam attach asks")
	w.Run("down").Exits(0, "not in mam.yaml: twice")
}

func TestTheTeamThatInitWritesComesUpForSeveralCallersAtOnce(t *testing.T) {
	w := rig.OnTmux(t)
	w.Run("init").Exits(0, "No real agent", "written", "SKILL.md")
	edited := strings.Replace(w.Read("mam.yaml"), "# model: NAME", "model: other", 1)
	w.Write("mam.yaml", edited)
	w.OK("init")
	if w.Read("mam.yaml") != edited {
		t.Error("a second init changed the file")
	}
	for range 2 {
		for _, up := range []*rig.Command{w.Start("up"), w.Start("up"), w.Start("up")} {
			up.Result().Exits(0)
		}
		wantTeam(w, teams.Stopped, sdk.PermissionsAsk, "down")
	}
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
